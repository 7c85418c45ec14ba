/* The fields that --fields or --by name: their keys, and a selector for each. */
#pragma once

#include "lib/request/columns.h"
#include "lib/select/selector.h"

struct selection {
	struct columns columns;
	struct selector **selectors;
	u64 needs;	   /* as selector_needs(), for all */
	bool reads_bodies; /* likewise, for any */
};

/* @entries have passed columns_parse() before. */
void selection_init(struct selection *selection, const struct strings *entries);
void selection_free(struct selection *selection);

/* These do for each field what the selector's function of the same name does. */
struct error *selection_check(struct selection *selection, const struct run_info *run,
			      struct warnings *warnings);
void selection_begin(struct selection *selection, const struct run_info *run);

static inline void selection_get(struct selection *selection, const struct record *rec,
				 const struct value **cells)
{
	for (size_t i = 0; i < selection->columns.count; i++)
		cells[i] = selector_get(selection->selectors[i], rec);
}
