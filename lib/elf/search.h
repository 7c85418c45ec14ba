/* What the probe_find_*() functions share: finding a file by its name, and symbols by theirs. */
#pragma once

#include "lib/elf/binary.h"

struct matches {
	struct binary_symbol *items; /* with names of their own */
	size_t count;
	char *nearest;	       /* if there are none, the most similar name, or null */
	struct strings others; /* and the versions or overloads that the name does have */
	bool by_glob;	       /* the pattern is no symbol's own name, as "operator*" may be */
	bool imported;	       /* the file uses the name, but another defines it */
	bool data;	       /* it names something, but not code */
};

enum search_scope {
	SEARCH_CODE,
	SEARCH_ANY,
};

bool search_is_glob(const char *pattern);

/* Whether it names a part that the compiler has moved out of a function, as main.cold does. */
bool symbol_is_fragment(const char *name);

/*
 * The definitions that match @pattern, a name or glob, as written or demangled.
 * A name may have its @VERSION or its C++ parameters, and an exact one matches nothing else.
 * They are sorted by name, without repeats, and an old version of a name is left
 * out if there is a default one. So are fragments, unless @pattern names one.
 * @pid is as for binary_symbols().
 */
struct error *search_symbols(const struct binary *binary, int pid, const char *pattern,
			     enum search_scope scope, struct matches *matches);

void matches_free(struct matches *matches);

#define AUTO_MATCHES AUTO(matches_free)

/* Gives @err the code that says that a name matched nothing. */
struct error *search_failed(struct error *err);
