#include "lib/elf/search.h"

#include <errno.h>
#include <fnmatch.h>

#include "lib/base/cursor.h"
#include "lib/base/file.h"
#include "lib/base/suggest.h"
#include "lib/elf/demangle.h"
#include "lib/host/workload.h"

#define LOADER_CACHE "/etc/ld.so.cache"
#define LOADER_CACHE_MAGIC "glibc-ld.so.cache1.1"
#define LOADER_CACHE_LIMIT (64 << 20)
#define LIBRARY_PATH "/lib64:/usr/lib64:/lib:/usr/lib:/usr/local/lib"

struct error *search_failed(struct error *err)
{
	error_set_errno(err, ENOENT);
	return err;
}

static void add_directories(struct strings *paths, const char *directories, const char *name)
{
	AUTO_FREE char *copy = mem_strdup(directories ? directories : "");

	for (char *rest = copy, *directory; (directory = strsep(&rest, ":"));)
		if (*directory)
			strings_add(paths, mem_printf("%s/%s", directory, name));
}

/* "libc.so.6" also answers to "libc.so" and "libc". */
static bool answers_to(const char *library, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(library, name, length) && (!library[length] || library[length] == '.') &&
	       (strstr(name, ".so") || !strncmp(library + length, ".so", 3));
}

/* The cache is a 48-byte header, 24-byte entries, and strings placed from the header's start. */
static void add_cached(struct strings *paths, const char *name)
{
	AUTO_FREE char *file = NULL;
	size_t size = 0;

	error_free(file_read(AT_FDCWD, LOADER_CACHE, LOADER_CACHE_LIMIT, &file, &size));

	const char *cache =
		file ? memmem(file, size, LOADER_CACHE_MAGIC, strlen(LOADER_CACHE_MAGIC)) : NULL;

	if (!cache)
		return;
	size -= cache - file;

	struct cursor c = cursor_over((struct bytes){ (const u8 *)cache, size });

	cursor_bytes(&c, strlen(LOADER_CACHE_MAGIC));

	u32 count = cursor_u32(&c);

	cursor_bytes(&c, 24);
	for (struct bytes entry; count-- && (entry = cursor_bytes(&c, 24)).size;) {
		u32 library = load_u32(entry.data + 4), path = load_u32(entry.data + 8);

		if (library < size && path < size && answers_to(cache + library, name))
			strings_add(paths, mem_strdup(cache + path));
	}
}

/* The first library of this name and our word size, in the order of the dynamic loader. */
static char *find_library(const char *name)
{
	AUTO_STRINGS struct strings paths = { 0 };

	add_directories(&paths, getenv("LD_LIBRARY_PATH"), name);
	add_cached(&paths, name);
	add_directories(&paths, LIBRARY_PATH, name);
	for (size_t i = 0; i < paths.count; i++) {
		AUTO_BINARY struct binary *binary = NULL;

		error_free(binary_open(paths.items[i], -1, &binary));
		if (binary && (gelf_getclass(binary->elf) == ELFCLASS64) == (sizeof(long) == 8))
			return mem_strdup(paths.items[i]);
	}
	return NULL;
}

struct error *search_file(const char *name, struct binary **binary)
{
	AUTO_FREE char *found = strchr(name, '/') ? mem_strdup(name) : workload_find_program(name);

	if (!found)
		found = find_library(name);
	if (!found)
		return error_hint(search_failed(error_new(
					  ERROR_REQUEST,
					  "there is no program or library called \"%s\"", name)),
				  "give its path, such as ./%s", name);

	AUTO_FREE char *path = realpath(found, NULL);
	struct error *err = binary_open(path ? path : found, -1, binary);

	if (err && !err->code)
		error_hint(err,
			   "name a compiled program or library; for a script, its interpreter");
	return err;
}

bool search_is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

bool symbol_is_fragment(const char *name)
{
	return strstr(name, ".cold") && !fnmatch("*.cold?(.[0-9]*)", name, FNM_EXTMATCH);
}

struct search {
	const char *pattern;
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

static bool is_match(const struct search *search, const char *name, bool demangled)
{
	if (demangled ? is_short_for(search->pattern, name) : !strcmp(search->pattern, name))
		return true;
	return search->glob && !fnmatch(search->pattern, name, 0);
}

static void consider(const struct binary_symbol *symbol, void *context)
{
	struct search *search = context;
	struct matches *matches = search->matches;
	AUTO_FREE char *readable = search->demangle ? symbol_demangle(symbol->name) : NULL;
	const char *name = readable ? readable : symbol->name;
	bool wanted = search->scope == SEARCH_CODE ? symbol->code : symbol->defined;

	/* A function's unlikely branches are jumped to, not called, and demangle to its name. */
	if (symbol_is_fragment(symbol->name) && !symbol_is_fragment(search->pattern))
		return;
	if (!is_match(search, name, readable)) {
		if (!search->demangle || search->glob || !wanted)
			return;
		suggest_offer(&search->suggestion, name);
		if (search->suggestion.best == name) {
			free(matches->nearest);
			search->suggestion.best = matches->nearest = mem_strdup(name);
		}
	} else if (wanted) {
		struct binary_symbol *match = MEM_PUSH(matches->items, matches->count);

		*match = *symbol;
		match->name = mem_strdup(symbol->name);
	} else if (!search->glob) {
		matches->imported |= !symbol->defined;
		matches->data |= symbol->defined;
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

/* A constructor has several mangled names, which are usually one piece of code. */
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

	/* Demangling every name is slow, so it is the second resort. */
	if (!err && !matches->count) {
		search.demangle = true;
		err = binary_symbols(binary, pid, consider, &search);
	}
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
	*matches = (struct matches){ 0 };
}
