#include "lib/symbols/symtab.h"

#include "lib/elf/demangle.h"

void symtab_add(struct symtab *table, struct symbol symbol, struct bytes name)
{
	if (symbol.end <= symbol.start || buffer_size(&table->names) > UINT32_MAX)
		return;
	symbol.name = buffer_size(&table->names);
	buffer_add(&table->names, name.data, name.size);
	buffer_add(&table->names, "", 1);
	*MEM_PUSH(table->symbols, table->count) = symbol;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->rank != b->rank)
		return a->rank - b->rank;
	return (a->name > b->name) - (a->name < b->name);
}

static bool is_sorted(const struct symtab *table)
{
	for (size_t i = 1; i < table->count; i++)
		if (compare_symbols(&table->symbols[i - 1], &table->symbols[i]) > 0)
			return false;
	return true;
}

/* Whether @symbol is an alias of @last, or a label or second entry point inside it. */
static bool is_part_of(const struct symbol *symbol, const struct symbol *last)
{
	if (symbol->start == last->start)
		return true;
	if (last->rank & SYMBOL_UNSIZED)
		return false;
	return symbol->rank & SYMBOL_UNSIZED ? symbol->start < last->end : symbol->end < last->end;
}

void symtab_finish(struct symtab *table)
{
	size_t kept = 0;

	if (!is_sorted(table))
		qsort(table->symbols, table->count, sizeof(*table->symbols), compare_symbols);
	for (size_t i = 0; i < table->count; i++) {
		const struct symbol *symbol = &table->symbols[i];
		struct symbol *last = kept ? &table->symbols[kept - 1] : NULL;

		/*
		 * A symbol without a size may be in both .dynsym and .symtab. Keep the further end.
		 */
		if (!last || !is_part_of(symbol, last))
			table->symbols[kept++] = *symbol;
		else if (last->rank & SYMBOL_UNSIZED)
			last->end = max_u64(last->end, symbol->end);
	}
	table->count = kept;
}

void symtab_free(struct symtab *table)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->symbols[i].demangled) /* few are, and kallsyms has 100,000 symbols */
			free(table->symbols[i].demangled);
	free(table->symbols);
	buffer_free(&table->names);
	*table = (struct symtab){ 0 };
}

struct symbol *symtab_find(const struct symtab *table, u64 position)
{
	struct symbol *symbol = table->symbols;

	if (!table->count || position < symbol->start)
		return NULL;
	for (size_t left = table->count; left > 1; left -= left / 2)
		if (symbol[left / 2].start <= position)
			symbol += left / 2;
	return position < symbol->end ? symbol : NULL;
}

const char *symtab_readable(const struct symtab *table, struct symbol *symbol)
{
	const char *name = symtab_name(table, symbol);

	if (!symbol->demangled)
		symbol->demangled = symbol_demangle(name);
	return symbol->demangled ?: name;
}
