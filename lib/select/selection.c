#include "lib/select/selection.h"

void selection_init(struct selection *selection, const struct strings *entries)
{
	*selection = (struct selection){ 0 };
	error_free(columns_parse(&selection->columns, entries));
	selection->selectors = mem_array(selection->columns.count, sizeof(*selection->selectors));
	for (size_t i = 0; i < selection->columns.count; i++) {
		selection->selectors[i] = selector_new(selection->columns.items[i].path);
		selection->needs |= selector_needs(selection->selectors[i]);
		selection->reads_bodies |= selector_reads_bodies(selection->selectors[i]);
	}
}

void selection_free(struct selection *selection)
{
	for (size_t i = 0; i < selection->columns.count; i++)
		selector_free(selection->selectors[i]);
	free(selection->selectors);
	columns_free(&selection->columns);
}

struct error *selection_check(struct selection *selection, const struct run_info *run,
			      struct warnings *warnings)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < selection->columns.count; i++)
		err = selector_check(selection->selectors[i], run, false, warnings);
	return err;
}

void selection_begin(struct selection *selection, const struct run_info *run)
{
	for (size_t i = 0; i < selection->columns.count; i++)
		selector_begin(selection->selectors[i], run);
}
