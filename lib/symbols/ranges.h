/*
 * Address ranges that never overlap: as with mmap(), a new one replaces whatever
 * was under it. Zeroed, the set is empty.
 *
 * A set is an AVL tree, and copies of a set share its nodes until they change.
 * So a fork costs nothing, and a mapping costs time and memory in proportion to
 * the logarithm of the number of ranges.
 */
#pragma once

#include "lib/base/types.h"

/*
 * The first member of the structure that a range maps, such as a dso. That structure must not be
 * freed while ->users is above 0.
 */
struct range_owner {
	size_t users;
};

struct range {
	u64 start, end;
	u64 offset; /* of ->start, within the owner */
	struct range_owner *owner;
};

struct ranges {
	struct range_node *root;
	size_t count;
};

/* A range with no owner leaves a hole. */
void ranges_put(struct ranges *set, struct range range);

/* The range that holds @address, or null. It lasts until the set next changes. */
const struct range *ranges_find(const struct ranges *set, u64 address);

/* The last address of the highest range, or 0 if the set is empty. */
u64 ranges_highest(const struct ranges *set);

/* @to must be empty. */
void ranges_copy(struct ranges *to, const struct ranges *from);
void ranges_clear(struct ranges *set);

static inline u64 range_offset(const struct range *range, u64 address)
{
	return address - range->start + range->offset;
}
