#include "lib/output/table/row_set.h"

/* A row's share of ->items and of ->by_hash, just after both have grown. */
#define INDEX_BYTES (2 * sizeof(void *) + 4 * sizeof(struct idmap_slot))

static NOINLINE struct total_row *add_row(struct row_set *set, const struct value *const *cells,
					  u64 hash, struct room *room)
{
	const size_t size = sizeof(struct total_row) + set->width * sizeof(*cells);
	struct room rest = *room;

	if (set->count == ROWS_MAX || !room_take(&rest, size + INDEX_BYTES))
		return NULL;
	for (size_t i = 0; i < set->width; i++)
		if (!room_take(&rest, value_size(cells[i])))
			return NULL;
	*room = rest;

	struct total_row *row = mem_alloc(size);

	for (size_t i = 0; i < set->width; i++)
		row->cells[i] = value_copy(cells[i]);
	row->arrival = set->count;
	row->same_hash = idmap_put(&set->by_hash, hash, row);
	return *MEM_PUSH(set->items, set->count) = row;
}

static inline bool has_cells(const struct row_set *set, const struct total_row *row,
			     const struct value *const *cells)
{
	for (size_t i = 0; i < set->width; i++)
		if (!value_equal(cells[i], row->cells[i]))
			return false;
	return true;
}

struct total_row *row_set_find(struct row_set *set, const struct value *const *cells,
			       struct room *room)
{
	u64 hash = 0;

	if (set->last && has_cells(set, set->last, cells))
		return set->last;
	for (size_t i = 0; i < set->width; i++)
		hash = value_hash(hash, cells[i]);

	struct total_row *row = idmap_get(&set->by_hash, hash);

	while (row && !has_cells(set, row, cells))
		row = row->same_hash;
	return set->last = row ?: add_row(set, cells, hash, room);
}

static int compare_rows(const void *left, const void *right)
{
	const struct total_row *a = *(struct total_row *const *)left;
	const struct total_row *b = *(struct total_row *const *)right;

	if (a->weights.sum != b->weights.sum)
		return a->weights.sum > b->weights.sum ? -1 : 1;
	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return a->arrival < b->arrival ? -1 : 1;
}

void row_set_sort(struct row_set *set)
{
	if (set->count)
		qsort(set->items, set->count, sizeof(*set->items), compare_rows);
}

void row_set_clear(struct row_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		struct total_row *row = set->items[i];

		for (size_t c = 0; c < set->width; c++)
			free(row->cells[c]);
		histogram_free(&row->weights);
		free(row);
	}
	free(set->items);
	idmap_clear(&set->by_hash, NULL);
	*set = (struct row_set){ .width = set->width };
}
