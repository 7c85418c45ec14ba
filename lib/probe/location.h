/*
 * A location says where the bytes of a parameter or result are when a probe fires. A structure may
 * be spread over several registers and the stack, so a location is a list of pieces. A byte that is
 * in no piece is not known.
 *
 * Registers go by their DWARF numbers.
 */
#pragma once

#include "lib/base/error.h"

#define LOCATION_PIECES 64

enum origin_kind {
	ORIGIN_UNKNOWN,
	ORIGIN_REGISTER, /* byte ->offset of the sum ->reg + ->base */
	ORIGIN_FLOAT,	 /* byte ->offset of the floating-point register ->reg */
	ORIGIN_CONSTANT, /* byte ->offset of the number ->base */
	ORIGIN_MEMORY,	 /* at the address ->reg + ->offset */
	ORIGIN_INDIRECT, /* at ->offset from the pointer that is stored at ->reg + ->base */
};

/* Where one byte is. The byte after it has the same origin, with ->offset one higher. */
struct origin {
	u8 kind, reg;
	s64 base, offset;
};

/* The @size bytes of a value from byte @start on. */
struct piece {
	u64 start, size;
	struct origin origin;
};

/* Zeroed, it knows nothing. Where pieces overlap, the earlier one counts. */
struct location {
	struct piece pieces[LOCATION_PIECES];
	size_t count;

	/* What may be known of a parameter even if it has no pieces. */
	bool is_behind_pointer; /* callers pass its address */
	bool is_not_passed;	/* callers may leave any value in its place */
};

static inline struct origin origin_plus(struct origin origin, u64 bytes)
{
	origin.offset = (s64)((u64)origin.offset + bytes);
	return origin;
}

static inline bool origin_equal(struct origin a, struct origin b)
{
	return a.kind == b.kind && a.reg == b.reg && a.base == b.base && a.offset == b.offset;
}

/* The byte at @offset from a pointer, given the origin of the pointer's first byte. */
struct origin origin_through(struct origin pointer, s64 offset);

/* Does nothing if @origin is unknown, or @location is full. */
void location_add(struct location *location, u64 start, u64 size, struct origin origin);

/* The origin of byte @start, if one piece has all @size bytes from there on; otherwise unknown. */
struct origin location_find(const struct location *location, u64 start, u64 size);

/* Whether @a and @b give different origins for some byte. */
bool location_contradicts(const struct location *a, const struct location *b);
