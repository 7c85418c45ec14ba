/* Finding a file's symbols by name or glob, and suggestions for a name that matches nothing. */
#pragma once

#include "lib/elf/binary.h"

struct matches {
	struct binary_symbol *items; /* each owns its ->name */
	size_t count;
	char *nearest;	       /* with no items, the most similar name, or null */
	struct strings others; /* with no items, the name's versions or overloads */
	bool by_glob;	       /* the pattern matched as a glob, not as a name like "operator*" */
	bool imported;	       /* the file uses the name, but another defines it */
	bool data;	       /* the file defines the name, but not as code */
};

enum search_scope {
	SEARCH_CODE,
	SEARCH_ANY,
};

bool search_is_glob(const char *pattern);

/*
 * Whether @name is a fragment: code that the compiler moved out of a function, such as main.cold.
 */
bool symbol_is_fragment(const char *name);

/*
 * Finds the definitions whose mangled or demangled name matches @pattern, a name or a glob. A name
 * may have its @VERSION or its C++ parameters, and an exact match excludes all others. The matches
 * are sorted by name, without repeats. An old version is left out if the name has a default
 * version, and fragments are left out unless @pattern names one. @pid is as for binary_symbols().
 */
struct error *search_symbols(const struct binary *binary, int pid, const char *pattern,
			     enum search_scope scope, struct matches *matches);

/* Whether @pattern, as a name and not as a glob, means the function with the mangled @name. */
bool search_name_fits(const char *pattern, const char *name);

void matches_free(struct matches *matches);

#define AUTO_MATCHES AUTO(matches_free)

/* Gives @err the code ENOENT, which tells callers that a name matched nothing. */
struct error *search_failed(struct error *err);
