#include "lib/symbols/ranges.h"

#include <string.h>

#include "lib/base/mem.h"

/* The index of the first range that ends beyond @address. */
static size_t first_beyond(const struct ranges *set, u64 address)
{
	size_t low = 0, high = set->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (set->items[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct range *ranges_find(const struct ranges *set, u64 address)
{
	size_t i = first_beyond(set, address);

	return i < set->count && set->items[i].start <= address ? &set->items[i] : NULL;
}

/* Replaces the ranges from @first up to @last with @count others. */
static void replace(struct ranges *set, size_t first, size_t last, const struct range *with,
		    size_t count)
{
	size_t total = set->count - (last - first) + count;

	if (first == last && !count)
		return;
	if (total > set->capacity) {
		set->capacity = 2 * total;
		set->items = mem_resize(set->items, set->capacity * sizeof(*with));
	}
	for (size_t i = first; i < last; i++)
		set->items[i].owner->users--;
	memmove(set->items + first + count, set->items + last, (set->count - last) * sizeof(*with));
	for (size_t i = 0; i < count; i++) {
		set->items[first + i] = with[i];
		with[i].owner->users++;
	}
	set->count = total;
}

void ranges_put(struct ranges *set, struct range range)
{
	size_t first = first_beyond(set, range.start), last = first, count = 0;
	struct range pieces[3];

	if (range.end <= range.start)
		return;
	while (last < set->count && set->items[last].start < range.end)
		last++;

	if (first < last && set->items[first].start < range.start) {
		pieces[count] = set->items[first];
		pieces[count++].end = range.start;
	}
	if (range.owner)
		pieces[count++] = range;
	if (first < last && set->items[last - 1].end > range.end) {
		const struct range *cut = &set->items[last - 1];

		pieces[count++] = (struct range){ range.end, cut->end, range_offset(cut, range.end),
						  cut->owner };
	}
	replace(set, first, last, pieces, count);
}

void ranges_copy(struct ranges *to, const struct ranges *from)
{
	replace(to, 0, 0, from->items, from->count);
}

void ranges_clear(struct ranges *set)
{
	for (size_t i = 0; i < set->count; i++)
		set->items[i].owner->users--;
	free(set->items);
	*set = (struct ranges){ 0 };
}
