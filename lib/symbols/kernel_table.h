/*
 * The symbols of the running kernel and its modules, by address. @root is where procfs is mounted.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/symbols/symtab.h"

#define KERNEL_DSO "[kernel.kallsyms]"

struct kernel_module {
	char *name; /* in brackets */
};

struct kernel_table {
	struct symtab table;	       /* by address */
	struct kernel_module *modules; /* by a symbol's ->module; 0 is the kernel */
	size_t module_count;
	u64 text, stext; /* the symbols _text and _stext, or 0 */
};

/* Fails if kallsyms hides the addresses. Free @kallsyms even after a failure. */
struct error *kernel_table_read(const char *root, struct kernel_table *kallsyms);
void kernel_table_free(struct kernel_table *kallsyms);

/* A line "[NAME] ADDRESS" for each loaded module. The caller frees it. */
char *kernel_table_list_modules(const char *root);
