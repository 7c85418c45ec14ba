/*
 * Address ranges that never overlap: as with mmap(), a new one replaces whatever
 * was under it. Zeroed, the set is empty.
 */
#pragma once

#include "lib/base/types.h"

/* The first member of whatever a range stands for, which must outlive its users. */
struct range_owner {
	size_t users;
};

struct range {
	u64 start, end;
	u64 offset; /* of ->start, within the owner */
	struct range_owner *owner;
};

struct ranges {
	struct range *items; /* in ascending order */
	size_t count, capacity;
};

/* A range with no owner leaves a hole. */
void ranges_put(struct ranges *set, struct range range);

/* The range that holds @address, or null. */
const struct range *ranges_find(const struct ranges *set, u64 address);

/* @to must be empty. */
void ranges_copy(struct ranges *to, const struct ranges *from);
void ranges_clear(struct ranges *set);

static inline u64 range_offset(const struct range *range, u64 address)
{
	return address - range->start + range->offset;
}
