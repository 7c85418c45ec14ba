#include "lib/symbols/kernel_table.h"

#include "lib/host/kallsyms.h"

#define PAGE_MIN 4096

/* The names of a small kernel. To grow to this size by steps would copy them again and again. */
#define NAMES_SIZE (2 << 20)

static bool is_named(struct bytes text, const char *name)
{
	return text.size == strlen(name) && !memcmp(text.data, name, text.size);
}

/*
 * The index of the module @name, which is added if new. kallsyms lists a module's symbols together,
 * so only the last module need be compared.
 */
static u16 module_number(struct kernel_table *kallsyms, struct bytes name)
{
	size_t count = kallsyms->module_count;

	if (!count || (count < UINT16_MAX && !is_named(name, kallsyms->modules[count - 1].name))) {
		struct kernel_module *module = MEM_PUSH(kallsyms->modules, kallsyms->module_count);

		module->name = mem_strndup((const char *)name.data, name.size);
	}
	return kallsyms->module_count - 1;
}

static bool add_entry(const struct kallsyms_entry *entry, void *context)
{
	struct kernel_table *kallsyms = context;
	struct symbol symbol = { entry->address, ~0ULL, .rank = SYMBOL_UNSIZED };

	/* The value of an absolute symbol is not an address. */
	if (!entry->address || entry->type == 'a' || entry->type == 'A')
		return true;
	if (entry->module.size)
		symbol.module = module_number(kallsyms, entry->module);
	else if (is_named(entry->name, "_text"))
		kallsyms->text = entry->address;
	else if (is_named(entry->name, "_stext"))
		kallsyms->stext = entry->address;
	symtab_add(&kallsyms->table, symbol, entry->name);
	return true;
}

/*
 * kallsyms gives no sizes, so a symbol ends where the next starts. If the next is far away or in
 * another module, unlisted code may lie between them, and the symbol ends with its page.
 */
static void set_ends(struct kernel_table *kallsyms)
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

struct error *kernel_table_read(const char *root, struct kernel_table *kallsyms)
{
	module_number(kallsyms, bytes_of(KERNEL_DSO));
	buffer_reserve(&kallsyms->table.names, NAMES_SIZE);

	struct error *err = kallsyms_visit(root, add_entry, kallsyms);

	symtab_finish(&kallsyms->table);
	set_ends(kallsyms);
	if (err || kallsyms->table.count)
		return err;
	return error_hint(error_new(ERROR_SYSTEM, "%s/kallsyms hides the kernel's addresses", root),
			  "run as root or with CAP_SYSLOG, and with kernel.kptr_restrict below 2");
}

void kernel_table_free(struct kernel_table *kallsyms)
{
	for (size_t i = 0; i < kallsyms->module_count; i++)
		free(kallsyms->modules[i].name);
	free(kallsyms->modules);
	symtab_free(&kallsyms->table);
	*kallsyms = (struct kernel_table){ 0 };
}

static void list_module(const char *name, u64 start, u64 size, void *list)
{
	(void)size;
	mem_append(list, "%s %llx\n", name, start);
}

char *kernel_table_list_modules(const char *root)
{
	char *list = mem_strdup("");

	kallsyms_visit_modules(root, list_module, &list);
	return list;
}
