#include "lib/elf/search.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/base/pattern.h"
#include "lib/base/suggest.h"
#include "lib/elf/demangle.h"

#define OTHERS_MAX 16

struct error *search_failed(struct error *err)
{
	error_set_errno(err, ENOENT);
	return err;
}

bool search_is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

bool symbol_is_fragment(const char *name)
{
	return strstr(name, ".cold") && pattern_matches("*.cold{,.[0-9]*}", name);
}

/* How well a name fits the pattern. Only the names that fit best are kept. */
enum fit {
	FIT_NONE,
	FIT_GLOB,
	FIT_SHORT,
	FIT_EXACT,
};

struct search {
	const char *pattern;
	enum fit best;
	bool glob, demangle;
	enum search_scope scope;
	struct matches *matches;
	struct suggestion suggestion;
};

/* What follows the template arguments or ABI tag that @name starts with; else null. */
static const char *skip_decoration(const char *name)
{
	if (!strncmp(name, "[abi:", strlen("[abi:"))) {
		name = strchr(name, ']');
		return name ? name + 1 : NULL;
	}
	if (*name != '<')
		return NULL;
	for (size_t depth = 0; *name; name++) {
		depth += (*name == '<') - (*name == '>');
		if (!depth)
			return name + 1;
	}
	return NULL;
}

/* "Box::get" also stands for "Box<int>::get[abi:cxx11]". */
static bool is_short_for(const char *pattern, const char *name)
{
	while (name && (*name || *pattern)) {
		if (*name == *pattern) {
			name++;
			pattern++;
		} else {
			name = skip_decoration(name);
		}
	}
	return name;
}

static bool equal_but_for_spaces(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, " ");
		b += strspn(b, " ");
		if (*a != *b || !*a)
			return *a == *b;
	}
}

/* What follows the "@" or "@@" of @pattern, if @name comes before that; else null. */
static const char *version_asked(const char *pattern, const char *name)
{
	const char *at = strchr(pattern, '@');

	if (!at || strncmp(pattern, name, at - pattern) || name[at - pattern])
		return NULL;
	return at + strspn(at, "@");
}

/* @name is the symbol's own, or its demangled form. */
static enum fit fit_of(const struct search *search, const struct binary_symbol *symbol,
		       const char *name)
{
	const char *pattern = search->pattern, *version = version_asked(pattern, name);
	bool demangled = name != symbol->name;

	if (!strcmp(pattern, name) ||
	    (version && symbol->version && !strcmp(version, symbol->version)))
		return FIT_EXACT;
	if (demangled && strchr(pattern, '(')) {
		AUTO_FREE char *signature = symbol_demangle_signature(symbol->name);

		if (signature && equal_but_for_spaces(signature, pattern))
			return FIT_EXACT;
	}
	if (demangled && is_short_for(pattern, name))
		return FIT_SHORT;
	return search->glob && !fnmatch(pattern, name, 0) ? FIT_GLOB : FIT_NONE;
}

bool search_name_fits(const char *pattern, const char *name)
{
	AUTO_FREE char *readable = symbol_demangle(name);

	return !strcmp(pattern, name) ||
	       (readable && fit_of(&(struct search){ pattern },
				   &(struct binary_symbol){ .name = name }, readable));
}

/*
 * Considers @symbol, which does not match, as a suggestion. Another version or overload of the
 * right name goes in ->others, and the closest spelling in ->nearest.
 */
static void offer(struct search *search, const struct binary_symbol *symbol, const char *name)
{
	const char *pattern = search->pattern;
	bool has_versions = version_asked(pattern, name);
	bool has_overloads = name != symbol->name && !strncmp(pattern, name, strlen(name)) &&
			     pattern[strlen(name)] == '(';
	AUTO_FREE char *spelling = has_overloads ? symbol_demangle_signature(symbol->name)
				   : has_versions && symbol->version
					   ? mem_printf("%s@%s", name, symbol->version)
					   : NULL;
	struct strings *others = &search->matches->others;

	for (size_t i = 0; spelling && i < others->count; i++)
		if (!strcmp(others->items[i], spelling))
			return;
	if (spelling && others->count < OTHERS_MAX)
		strings_add(others, TAKE(spelling));
	if (search->glob)
		return;
	suggest_offer(&search->suggestion, name);
	if (search->suggestion.best == name) {
		free(search->matches->nearest);
		search->suggestion.best = search->matches->nearest = mem_strdup(name);
	}
}

static void keep(struct search *search, const struct binary_symbol *symbol, enum fit fit)
{
	struct matches *matches = search->matches;

	if (fit < search->best)
		return;
	while (fit > search->best && matches->count)
		free((char *)matches->items[--matches->count].name);
	search->best = fit;

	struct binary_symbol *match = MEM_PUSH(matches->items, matches->count);

	*match = *symbol;
	match->name = mem_strdup(symbol->name);
	match->version = NULL;
}

static void consider(const struct binary_symbol *symbol, void *context)
{
	struct search *search = context;
	AUTO_FREE char *readable = search->demangle ? symbol_demangle(symbol->name) : NULL;
	const char *name = readable ? readable : symbol->name;
	bool wanted = search->scope == SEARCH_CODE ? symbol->code : symbol->defined;

	/* A .cold fragment demangles to its function's name, but is jumped to and never called. */
	if (symbol_is_fragment(symbol->name) && !symbol_is_fragment(search->pattern))
		return;

	enum fit fit = fit_of(search, symbol, name);

	if (!fit && search->demangle && wanted) {
		offer(search, symbol, name);
	} else if (fit && wanted) {
		keep(search, symbol, fit);
	} else if (fit > FIT_GLOB) {
		search->matches->imported |= !symbol->defined;
		search->matches->data |= symbol->defined;
	}
}

static int compare_matches(const void *left, const void *right)
{
	const struct binary_symbol *a = left, *b = right;
	int order = strcmp(a->name, b->name);

	if (order)
		return order;
	if (a->superseded != b->superseded)
		return a->superseded - b->superseded;
	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return a->local - b->local;
}

static int compare_addresses(const void *left, const void *right)
{
	const struct binary_symbol *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return compare_matches(a, b);
}

/*
 * Keeps one match for each address. A C++ constructor has several mangled names for the same code.
 */
static void drop_aliases(struct matches *matches)
{
	size_t kept = 1;

	qsort(matches->items, matches->count, sizeof(*matches->items), compare_addresses);
	for (size_t i = 1; i < matches->count; i++) {
		if (matches->items[i].address == matches->items[kept - 1].address)
			free((char *)matches->items[i].name);
		else
			matches->items[kept++] = matches->items[i];
	}
	matches->count = kept;
}

static void drop_repeats(struct matches *matches)
{
	size_t kept = 1;

	qsort(matches->items, matches->count, sizeof(*matches->items), compare_matches);
	for (size_t i = 1; i < matches->count; i++) {
		const struct binary_symbol *match = &matches->items[i];
		const struct binary_symbol *last = &matches->items[kept - 1];

		if (!strcmp(match->name, last->name) &&
		    (match->address == last->address || match->superseded > last->superseded))
			free((char *)match->name);
		else
			matches->items[kept++] = *match;
	}
	matches->count = kept;
}

struct error *search_symbols(const struct binary *binary, int pid, const char *pattern,
			     enum search_scope scope, struct matches *matches)
{
	struct search search = { .pattern = pattern,
				 .glob = search_is_glob(pattern),
				 .scope = scope,
				 .matches = matches,
				 .suggestion.typed = pattern };
	struct error *err = binary_symbols(binary, pid, consider, &search);

	/* Demangling every name is slow, so do it only if no mangled name matches. */
	if (!err && !matches->count) {
		search.demangle = true;
		err = binary_symbols(binary, pid, consider, &search);
	}
	matches->by_glob = search.best == FIT_GLOB;
	if (matches->count && search.demangle)
		drop_aliases(matches);
	if (matches->count)
		drop_repeats(matches);
	return err;
}

void matches_free(struct matches *matches)
{
	for (size_t i = 0; i < matches->count; i++)
		free((char *)matches->items[i].name);
	free(matches->items);
	free(matches->nearest);
	strings_free(&matches->others);
	*matches = (struct matches){ 0 };
}
