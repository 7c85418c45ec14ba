/*
 * Symbols by position. Add them in any order, finish the table, then search it.
 * Once finished, no two symbols start at the same place.
 */
#pragma once

#include "lib/json/jsonw.h"

/* JSON that is made once and then copied. */
struct snippet {
	size_t size;
	char text[];
};

/* The member "@key": @text, with its comma. The caller frees it. */
struct snippet *snippet_new(const char *key, const char *text);

struct symbol {
	u64 start, end;
	struct snippet *json; /* null until it is first printed */
	u32 name;	      /* where it starts in the table's names */
	u16 rank;	      /* of several at one place, the lowest stays, then the first */
	u16 module;	      /* for the table's owner to use */
};

/* A rank for symbols whose end is only a limit: each also stops at the next symbol. */
#define SYMBOL_UNSIZED 0x8000

struct symtab {
	struct symbol *symbols;
	size_t count;
	struct buffer names;
};

/* Adds @symbol under a copy of @name. */
void symtab_add(struct symtab *table, struct symbol symbol, struct bytes name);
void symtab_finish(struct symtab *table);
void symtab_free(struct symtab *table);

/* The symbol that covers @position, or null. */
struct symbol *symtab_find(const struct symtab *table, u64 position);

static inline const char *symtab_name(const struct symtab *table, const struct symbol *symbol)
{
	return table->names.start + symbol->name;
}

/* The member "name", demangled. */
const struct snippet *symtab_json(const struct symtab *table, struct symbol *symbol);

/* The answer for one address. Its snippets last until the next question. */
struct location {
	const struct snippet *name; /* null if unknown */
	const struct snippet *dso;  /* the same */
	u64 offset;		    /* from the symbol's start, or else within the dso */
	bool lasting;		    /* it holds until the address space gets a new version */
};
