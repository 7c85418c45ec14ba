/*
 * Symbols by position. Add them in any order, finish the table, then search it.
 * Once finished, no two symbols start at the same place.
 */
#pragma once

#include "lib/base/buffer.h"

struct symbol {
	u64 start, end;
	char *demangled; /* null until it is first needed, and if it is not mangled */
	u32 name;	 /* where it starts in the table's names */
	u16 rank;	 /* of symbols with one start, the lowest rank is kept */
	u16 module;	 /* for the table's owner to use */
};

/* Set in ->rank if ->end is only an upper limit. Such a symbol also ends where the next starts. */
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

/* The name, demangled. */
const char *symtab_readable(const struct symtab *table, struct symbol *symbol);

/* What a lookup found at one address. The strings are valid until the next lookup. */
struct location {
	const char *name; /* null if unknown */
	const char *dso;  /* null if unknown */
	u64 offset;	  /* from the symbol's start, or else within the dso */
	bool cacheable;	  /* valid until the address space's version changes */
};
