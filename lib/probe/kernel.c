#include "lib/probe/kernel.h"

#include <stdio.h>
#include <string.h>

#include "lib/elf/search.h"
#include "lib/host/procfs.h"

#define OFFERED_MAX 64

struct function {
	u64 address;
	char *name, *module; /* the module is "" for the kernel */
};

struct functions {
	struct function *items;
	size_t count;
};

static void functions_free(struct functions *functions)
{
	for (size_t i = 0; i < functions->count; i++) {
		free(functions->items[i].name);
		free(functions->items[i].module);
	}
	free(functions->items);
}

/* Finds the functions called @name, and the compiler's copies of them, such as NAME.isra.0. */
static void find_functions(const char *name, struct functions *found)
{
	FILE *file = fopen(PROCFS "/kallsyms", "re");
	size_t size = 0, length = strlen(name);
	AUTO_FREE char *line = NULL;

	while (file && getline(&line, &size, file) > 0) {
		char *rest = line;
		const char *address = strsep(&rest, " "), *type = strsep(&rest, " ");
		const char *symbol = strsep(&rest, "\t\n");

		if (!rest || !strchr("tTwW", *type) || strncmp(symbol, name, length) ||
		    (symbol[length] && (symbol[length] != '.' || symbol_is_fragment(symbol))))
			continue;
		rest += *rest == '[';
		*MEM_PUSH(found->items, found->count) = (struct function){
			strtoull(address, NULL, 16),
			mem_strdup(symbol),
			mem_strndup(rest, strcspn(rest, "]\n")),
		};
	}
	if (file)
		fclose(file);
}

static size_t count_named(const struct functions *functions, const char *name)
{
	size_t count = 0;

	for (size_t i = 0; i < functions->count; i++)
		count += !strcmp(functions->items[i].name, name);
	return count;
}

/* Offers each function in the shortest spelling that reaches it alone. */
static struct error *offer(struct error *err, const struct functions *found, const char *name)
{
	AUTO_FREE char *list = NULL;

	for (size_t i = 0; i < found->count && i < OFFERED_MAX; i++) {
		const struct function *function = &found->items[i];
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
	AUTO(functions_free) struct functions found = { 0 };

	if (err)
		find_functions(function, &found);
	return count_named(&found, function) == 1 ? err : offer(err, &found, function);
}

size_t probe_kernel_count(const char *function)
{
	AUTO(functions_free) struct functions found = { 0 };

	find_functions(function, &found);
	return count_named(&found, function);
}

struct error *probe_kernel_address(const char *module, const char *function, u64 *address)
{
	AUTO(functions_free) struct functions found = { 0 };
	size_t count = 0;

	find_functions(function, &found);
	for (size_t i = 0; i < found.count; i++) {
		const struct function *candidate = &found.items[i];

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
	return offer(count ? err : search_failed(err), &found, function);
}

char *probe_kernel_module(const char *function)
{
	AUTO(functions_free) struct functions found = { 0 };

	find_functions(function, &found);
	for (size_t i = 0; i < found.count; i++)
		if (*found.items[i].module && !strcmp(found.items[i].name, function))
			return mem_strdup(found.items[i].module);
	return NULL;
}

bool probe_kernel_lacks(const char *symbol)
{
	FILE *file = fopen(PROCFS "/kallsyms", "re");
	AUTO_FREE char *line = NULL;
	bool found = false;
	size_t size = 0;

	if (!file)
		return false;
	while (!found && getline(&line, &size, file) > 0) {
		char *rest = strrchr(line, ' ');

		found = rest && !strcmp(strsep(&rest, "\t\n") + 1, symbol);
	}
	fclose(file);
	return !found;
}
