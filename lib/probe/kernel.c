#include "lib/probe/kernel.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/utsname.h>

#include "lib/base/idmap.h"
#include "lib/btf/kernel_types.h"
#include "lib/elf/search.h"
#include "lib/host/kallsyms.h"
#include "lib/host/procfs.h"
#include "lib/probe/function_copies.h"

#define OFFERED_MAX 64

void kernel_functions_free(struct kernel_functions *functions)
{
	for (size_t i = 0; i < functions->count; i++) {
		free(functions->items[i].name);
		free(functions->items[i].module);
	}
	free(functions->items);
}

static bool starts_with(struct bytes text, const char *prefix)
{
	return text.size >= strlen(prefix) && !memcmp(text.data, prefix, strlen(prefix));
}

static char *module_of(const struct kallsyms_entry *entry)
{
	struct bytes module = entry->module;

	return module.size > 2 ? mem_strndup((const char *)module.data + 1, module.size - 2)
			       : mem_strdup("");
}

static bool add_if_named(const struct kallsyms_entry *entry, void *context)
{
	struct kernel_functions *found = context;

	if (!starts_with(entry->name, found->name) || !strchr("tTwW", entry->type))
		return true;

	AUTO_FREE char *symbol = mem_strndup((const char *)entry->name.data, entry->name.size);
	const char *suffix = symbol + strlen(found->name);

	if (!*suffix || (*suffix == '.' && !symbol_is_fragment(symbol)))
		*MEM_PUSH(found->items, found->count) =
			(struct kernel_function){ entry->address, TAKE(symbol), module_of(entry) };
	return true;
}

/* The kernel's symbols __pfx_f and __cfi_f mark the padding before f. */
static bool add_if_matching(const struct kallsyms_entry *entry, void *context)
{
	struct kernel_functions *found = context;
	size_t fixed = strcspn(found->name, "*?[\\");

	if (!strchr("tTwW", entry->type) || entry->name.size < fixed ||
	    memcmp(entry->name.data, found->name, fixed) != 0 ||
	    starts_with(entry->name, "__pfx_") || starts_with(entry->name, "__cfi_"))
		return true;

	AUTO_FREE char *symbol = mem_strndup((const char *)entry->name.data, entry->name.size);
	AUTO_FREE char *function = mem_strndup(symbol, function_name_length(symbol));

	if ((!fnmatch(found->name, symbol, 0) || !fnmatch(found->name, function, 0)) &&
	    (!symbol_is_fragment(symbol) || symbol_is_fragment(found->name)))
		*MEM_PUSH(found->items, found->count) =
			(struct kernel_function){ entry->address, TAKE(symbol), module_of(entry) };
	return true;
}

static int compare_functions(const void *left, const void *right)
{
	const struct kernel_function *a = left, *b = right;

	return strcmp(a->name, b->name) ?: (a->address > b->address) - (a->address < b->address);
}

void probe_kernel_match(const char *module, const char *pattern, struct kernel_functions *found)
{
	struct idmap addresses = { 0 };
	size_t kept = 0;

	found->name = pattern;
	error_free(kallsyms_visit(PROCFS, add_if_matching, found));
	if (!found->count)
		return;
	qsort(found->items, found->count, sizeof(*found->items), compare_functions);

	struct kernel_function *const end = found->items + found->count;

	for (struct kernel_function *at = found->items; at < end; at++)
		at->is_unique = (at == found->items || strcmp(at->name, at[-1].name)) &&
				(at + 1 == end || strcmp(at->name, at[1].name));
	for (struct kernel_function *at = found->items; at < end; at++) {
		if ((!module || !strcmp(module, *at->module ? at->module : "vmlinux")) &&
		    (!at->address || !idmap_put(&addresses, at->address, at))) {
			found->items[kept++] = *at;
		} else {
			free(at->name);
			free(at->module);
		}
	}
	found->count = kept;
	idmap_clear(&addresses, NULL);
}

/* Finds the functions called @name, and the compiler's copies of them, such as NAME.isra.0. */
static void find_functions(const char *name, struct kernel_functions *found)
{
	found->name = name;
	error_free(kallsyms_visit(PROCFS, add_if_named, found));
}

static size_t count_named(const struct kernel_functions *functions, const char *name)
{
	size_t count = 0;

	for (size_t i = 0; i < functions->count; i++)
		count += !strcmp(functions->items[i].name, name);
	return count;
}

/*
 * Lists the @found functions in the hint of @err: by name if that is unique, and otherwise by
 * address.
 */
static struct error *offer(struct error *err, const struct kernel_functions *found,
			   const char *name)
{
	AUTO_FREE char *list = NULL;

	for (size_t i = 0; i < found->count && i < OFFERED_MAX; i++) {
		const struct kernel_function *function = &found->items[i];
		const char *module = function->module;

		mem_append(&list, "%s", i ? ", " : "");
		if (count_named(found, function->name) == 1)
			mem_append(&list, "%s", function->name);
		else if (function->address)
			mem_append(&list, "0x%llx", function->address);
		else
			mem_append(&list, "%s at an address that kptr_restrict hides",
				   function->name);
		if (*module)
			mem_append(&list, " (in %s)", module);
	}
	if (!list)
		return err;
	return error_hint(err, "%s; in place of the name, write %s%s%s",
			  count_named(found, name) > 1 ? "the name alone cannot choose"
			  : count_named(found, name)   ? "the function is not in that module"
						       : "the compiler has renamed the function",
			  found->count > 1 ? "one of " : "", list,
			  found->count > OFFERED_MAX ? ", ..." : "");
}

struct error *probe_hint_kernel_function(struct error *err, const char *function)
{
	AUTO(kernel_functions_free) struct kernel_functions found = { 0 };

	if (err)
		find_functions(function, &found);
	return count_named(&found, function) == 1 ? err : offer(err, &found, function);
}

size_t probe_kernel_count(const char *function)
{
	AUTO(kernel_functions_free) struct kernel_functions found = { 0 };

	find_functions(function, &found);
	return count_named(&found, function);
}

struct error *probe_kernel_address(const char *module, const char *function, u64 *address)
{
	AUTO(kernel_functions_free) struct kernel_functions found = { 0 };
	size_t count = 0;

	find_functions(function, &found);
	for (size_t i = 0; i < found.count; i++) {
		const struct kernel_function *candidate = &found.items[i];

		if (strcmp(candidate->name, function) ||
		    strcmp(*candidate->module ? candidate->module : "vmlinux", module))
			continue;
		*address = candidate->address;
		count++;
	}
	if (count == 1)
		return NULL;

	struct error *err = error_new(ERROR_REQUEST, "module %s has %s function \"%s\"", module,
				      count ? "more than one" : "no", function);

	error_hint(err, "/proc/kallsyms lists the functions of the modules that are loaded");
	return offer(count ? err : error_kernel_lacks(search_failed(err)), &found, function);
}

char *probe_kernel_module(const char *function)
{
	AUTO(kernel_functions_free) struct kernel_functions found = { 0 };

	find_functions(function, &found);
	for (size_t i = 0; i < found.count; i++)
		if (*found.items[i].module && !strcmp(found.items[i].name, function))
			return mem_strdup(found.items[i].module);
	return NULL;
}

/* Sets *@context, the name that is looked for, to null once it is found. */
static bool find_name(const struct kallsyms_entry *entry, void *context)
{
	const char **name = context;

	if (entry->name.size == strlen(*name) && starts_with(entry->name, *name))
		*name = NULL;
	return *name;
}

bool probe_kernel_lacks(const char *symbol)
{
	AUTO_ERROR struct error *err = kallsyms_visit(PROCFS, find_name, &symbol);

	return !err && symbol;
}

bool probe_kernel_is_before(const char *release)
{
	struct utsname host;

	return !uname(&host) && strverscmp(host.release, release) < 0;
}

/*
 * Linux 6.12 has the fix. It needs the member dsize, which came in 6.10, so an older kernel has
 * that member only because the fix was backported.
 */
bool probe_kernel_bounds_strings(void)
{
	return !probe_kernel_is_before("6.12") ||
	       (probe_kernel_is_before("6.10") &&
		kernel_types_has_member("uprobe_cpu_buffer", "dsize"));
}
