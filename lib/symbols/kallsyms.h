/* The symbols of the running kernel and its modules, from procfs mounted at a given root. */
#pragma once

#include "lib/base/error.h"
#include "lib/symbols/symtab.h"

#define KERNEL_DSO "[kernel.kallsyms]"

struct kallsyms_module {
	char *name; /* in brackets */
};

struct kallsyms {
	struct symtab table; /* by address */
	struct kallsyms_module
		*modules; /* by a symbol's ->module; the first is the kernel itself */
	size_t module_count;
	u64 text, stext; /* the symbols _text and _stext, or 0 */
};

/* Hidden addresses are an error. Either way, free the result. */
struct error *kallsyms_read(const char *root, struct kallsyms *kallsyms);
void kallsyms_free(struct kallsyms *kallsyms);

/* A line "[NAME] ADDRESS" for each loaded module. The caller frees it. */
char *kallsyms_list_modules(const char *root);
