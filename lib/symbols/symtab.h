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
	u16 rank;	 /* of several at one place, the lowest stays, then the first */
	u16 module;	 /* for the table's owner to use */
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

/* The name, demangled. */
const char *symtab_readable(const struct symtab *table, struct symbol *symbol);

/* The answer for one address. Its strings last until the next question. */
struct location {
	const char *name; /* null if unknown */
	const char *dso;  /* the same */
	u64 offset;	  /* from the symbol's start, or else within the dso */
	bool cacheable;	  /* it holds until the address space gets a new version */
};
