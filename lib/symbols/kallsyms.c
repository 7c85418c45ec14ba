#include "lib/symbols/kallsyms.h"

#include <errno.h>
#include <stdio.h>

#include "lib/base/file.h"

#define MODULES_LIMIT (16 << 20)
#define PAGE_MIN 4096

static bool is_named(struct bytes text, const char *name)
{
	return text.size == strlen(name) && !memcmp(text.data, name, text.size);
}

/* A module's symbols come together, so only the last can be the same one. */
static u16 module_number(struct kallsyms *kallsyms, struct bytes name)
{
	size_t count = kallsyms->module_count;

	if (!count || (count < UINT16_MAX && !is_named(name, kallsyms->modules[count - 1].name))) {
		struct kallsyms_module *module =
			MEM_PUSH(kallsyms->modules, kallsyms->module_count);

		module->name = mem_strndup((const char *)name.data, name.size);
	}
	return kallsyms->module_count - 1;
}

/* "ADDRESS TYPE NAME", then perhaps a tab and "[MODULE]". This runs 100,000 times, so no scanf. */
static void add_line(struct kallsyms *kallsyms, const u8 *line, const u8 *end)
{
	struct symbol symbol = { .end = ~0ULL, .rank = SYMBOL_UNSIZED };

	for (; line < end && *line != ' '; line++)
		symbol.start = symbol.start << 4 | ((*line & 15) + 9 * (*line >> 6));
	if (end - line < 4 || !symbol.start || line[1] == 'a' || line[1] == 'A')
		return;
	line += 3;

	const u8 *tab = memchr(line, '\t', end - line);
	struct bytes name = { line, (tab ? tab : end) - line };

	if (tab)
		symbol.module = module_number(kallsyms, (struct bytes){ tab + 1, end - tab - 1 });
	else if (is_named(name, "_text"))
		kallsyms->text = symbol.start;
	else if (is_named(name, "_stext"))
		kallsyms->stext = symbol.start;
	symtab_add(&kallsyms->table, symbol, name);
}

static struct error *add_lines(struct kallsyms *kallsyms, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	u8 block[1 << 16];
	size_t held = 0;
	ssize_t got = -1;

	while (fd >= 0 &&
	       (got = TEMP_FAILURE_RETRY(read(fd, block + held, sizeof(block) - held))) > 0) {
		const u8 *line = block, *end = block + held + got, *newline;

		for (; (newline = memchr(line, '\n', end - line)); line = newline + 1)
			add_line(kallsyms, line, newline);
		held = end - line;
		memmove(block, line, held);
	}
	return got < 0 ? error_errno(ERROR_SYSTEM, errno, "cannot read %s", path) : NULL;
}

/*
 * The list has no sizes. A symbol reaches to the next, unless that is so far off
 * or so unrelated that unlisted code may lie between: then only its page is sure.
 */
static void set_ends(struct kallsyms *kallsyms)
{
	struct symtab *table = &kallsyms->table;

	for (size_t i = 0; i < table->count; i++) {
		struct symbol *symbol = &table->symbols[i];
		const struct symbol *next = i + 1 < table->count ? symbol + 1 : NULL;
		u64 reach = symbol->module ? 1 << 16 : 1 << 24;

		if (next && next->module == symbol->module && next->start - symbol->start <= reach)
			symbol->end = next->start;
		else
			symbol->end = (symbol->start | (PAGE_MIN - 1)) + 1;
	}
}

struct error *kallsyms_read(const char *root, struct kallsyms *kallsyms)
{
	AUTO_FREE char *path = mem_printf("%s/kallsyms", root);

	module_number(kallsyms, bytes_of(KERNEL_DSO));

	struct error *err = add_lines(kallsyms, path);

	symtab_finish(&kallsyms->table);
	set_ends(kallsyms);
	if (err || kallsyms->table.count)
		return err;
	return error_hint(error_new(ERROR_SYSTEM, "%s hides the kernel's addresses", path),
			  "run as root or with CAP_SYSLOG, and with kernel.kptr_restrict below 2");
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	for (size_t i = 0; i < kallsyms->module_count; i++) {
		free(kallsyms->modules[i].name);
	}
	free(kallsyms->modules);
	symtab_free(&kallsyms->table);
	*kallsyms = (struct kallsyms){ 0 };
}

char *kallsyms_list_modules(const char *root)
{
	AUTO_FREE char *path = mem_printf("%s/modules", root);
	AUTO_FREE char *text = NULL;
	char *list = mem_strdup("");
	char name[64];
	u64 address;

	error_free(file_read(AT_FDCWD, path, MODULES_LIMIT, &text, NULL));
	for (char *rest = text; rest;)
		if (sscanf(strsep(&rest, "\n"), "%63s %*s %*s %*s %*s %llx", name, &address) == 2)
			mem_append(&list, "[%s] %llx\n", name, address);
	return list;
}
