#include "lib/symbols/symtab.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

/* Back references let a short name stand for a text of exponential size. */
#define DEMANGLED_MAX 16384

struct snippet *snippet_new(const char *key, const char *text)
{
	AUTO_JSONW struct jsonw w = { 0 };

	jsonw_text(&w, key, bytes_of(text));

	struct snippet *snippet = mem_alloc(sizeof(*snippet) + jsonw_size(&w));

	snippet->size = jsonw_size(&w);
	memcpy(snippet->text, w.start, snippet->size);
	return snippet;
}

void symtab_add(struct symtab *table, struct symbol symbol, struct bytes name)
{
	if (symbol.end <= symbol.start || jsonw_size(&table->names) > UINT32_MAX)
		return;
	symbol.name = jsonw_size(&table->names);
	jsonw_raw(&table->names, name.data, name.size);
	jsonw_raw(&table->names, "", 1);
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
	for (size_t i = 0; i < table->count; i++)
		if (!kept || !is_part_of(&table->symbols[i], &table->symbols[kept - 1]))
			table->symbols[kept++] = table->symbols[i];
	table->count = kept;
}

void symtab_free(struct symtab *table)
{
	for (size_t i = 0; i < table->count; i++)
		free(table->symbols[i].json);
	free(table->symbols);
	jsonw_free(&table->names);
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

const struct snippet *symtab_json(const struct symtab *table, struct symbol *symbol)
{
	if (unlikely(!symbol->json)) {
		const char *name = symtab_name(table, symbol);
		AUTO_FREE char *readable = symbol_demangle(name);

		symbol->json = snippet_new("name", readable ? readable : name);
	}
	return symbol->json;
}

struct demangling {
	jmp_buf too_long;
	size_t size;
	char text[DEMANGLED_MAX];
};

static void collect(const char *text, size_t size, void *context)
{
	struct demangling *out = context;

	if (size > sizeof(out->text) - out->size)
		longjmp(out->too_long, 1);
	if (size)
		memcpy(out->text + out->size, text, size);
	out->size += size;
}

static char *demangle_with(int (*demangler)(const char *, int, demangle_callbackref, void *),
			   const char *name)
{
	struct demangling out;

	out.size = 0;
	if (setjmp(out.too_long))
		return NULL;
	if (!demangler(name, DMGL_NO_OPTS, collect, &out) || !out.size)
		return NULL;
	return mem_strndup(out.text, out.size);
}

char *symbol_demangle(const char *name)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;

	/* Rust first, since its older names are valid C++ names too. */
	char *readable = demangle_with(rust_demangle_callback, name);

	return readable ? readable : demangle_with(cplus_demangle_v3_callback, name);
}
