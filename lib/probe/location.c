#include "lib/probe/location.h"

#include "lib/base/number.h"

struct origin origin_through(struct origin pointer, s64 offset)
{
	if (pointer.kind == ORIGIN_REGISTER && !pointer.offset)
		return origin_plus((struct origin){ ORIGIN_MEMORY, pointer.reg, 0, pointer.base },
				   offset);
	if (pointer.kind == ORIGIN_MEMORY)
		return (struct origin){ ORIGIN_INDIRECT, pointer.reg, pointer.offset, offset };
	return (struct origin){ ORIGIN_UNKNOWN };
}

void location_add(struct location *location, u64 start, u64 size, struct origin origin)
{
	struct piece *last = &location->pieces[location->count ? location->count - 1 : 0];

	if (origin.kind == ORIGIN_UNKNOWN || !size)
		return;
	if (location->count && last->start + last->size == start &&
	    origin_equal(origin_plus(last->origin, last->size), origin))
		last->size += size;
	else if (location->count < LOCATION_PIECES)
		location->pieces[location->count++] = (struct piece){ start, size, origin };
}

struct origin location_find(const struct location *location, u64 start, u64 size)
{
	for (size_t i = 0; i < location->count; i++) {
		const struct piece *piece = &location->pieces[i];
		u64 inside = start - piece->start;

		if (inside < piece->size && size <= piece->size - inside)
			return origin_plus(piece->origin, inside);
	}
	return (struct origin){ ORIGIN_UNKNOWN };
}

static bool pieces_contradict(const struct piece *a, const struct piece *b)
{
	u64 first = max_u64(a->start, b->start);

	/* No value is fetched from a floating-point register, so which one it is does not matter.
	 */
	if (a->origin.kind == ORIGIN_FLOAT && b->origin.kind == ORIGIN_FLOAT)
		return false;
	return first - a->start < a->size && first - b->start < b->size &&
	       !origin_equal(origin_plus(a->origin, first - a->start),
			     origin_plus(b->origin, first - b->start));
}

bool location_contradicts(const struct location *a, const struct location *b)
{
	for (size_t i = 0; i < a->count; i++)
		for (size_t j = 0; j < b->count; j++)
			if (pieces_contradict(&a->pieces[i], &b->pieces[j]))
				return true;
	return false;
}
