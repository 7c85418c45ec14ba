/* The list of fields that --fields or --by names: an output key and a selector for each. */
#pragma once

#include "lib/request/columns.h"
#include "lib/select/selector.h"

struct selection {
	struct columns columns;
	struct selector **selectors;
	u64 needs;	   /* selector_needs() of all the selectors, ORed */
	bool reads_bodies; /* selector_reads_bodies() holds for some selector */
};

/* columns_parse() must have accepted @entries already. */
void selection_init(struct selection *selection, const struct strings *entries);
void selection_free(struct selection *selection);

/* Call selector_check(), selector_begin() or selector_get() for each field. */
struct error *selection_check(struct selection *selection, const struct run_info *run,
			      struct warnings *warnings);
void selection_begin(struct selection *selection, const struct run_info *run);

static inline void selection_get(struct selection *selection, const struct record *rec,
				 const struct value **cells)
{
	for (size_t i = 0; i < selection->columns.count; i++)
		cells[i] = selector_get(selection->selectors[i], rec);
}
