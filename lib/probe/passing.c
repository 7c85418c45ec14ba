#include "lib/probe/passing.h"

#include <elf.h>

#include "lib/base/number.h"

/* Limits on the work for one type; damaged DWARF can make a structure a member of itself. */
#define NESTING_MAX 16
#define VISITS_MAX 4096

/* No convention spreads a value over more registers. */
#define SCALARS_MAX 32

/* A number or a pointer, somewhere in a value. */
struct scalar {
	u64 start, size;
	bool is_float;
};

/* A type, taken apart into its scalars. */
struct flat_type {
	const struct prototype *prototype;
	struct type_shape shape;
	struct scalar scalars[SCALARS_MAX];
	size_t count; /* may exceed SCALARS_MAX */
	u64 alignment;
	bool is_uncertain, is_misaligned, has_long_array;

	u64 start; /* of the structure whose members are being visited */
	unsigned int depth, visits;
};

static void flatten_at(struct flat_type *flat, u64 type, u64 start);

static void add_scalar(struct flat_type *flat, u64 start, u64 size, bool is_float)
{
	if (flat->count < SCALARS_MAX)
		flat->scalars[flat->count] = (struct scalar){ start, size, is_float };
	flat->count++;
}

static void flatten_member(const struct type_member *member, void *context)
{
	struct flat_type *flat = context;
	u64 start = flat->start + member->bit_offset / 8;

	flat->is_uncertain |= member->is_overaligned;
	if (member->bit_size)
		add_scalar(flat, start, (member->bit_offset % 8 + member->bit_size + 7) / 8, false);
	else
		flatten_at(flat, member->type, start);
}

static void flatten_array(struct flat_type *flat, struct type_shape array, u64 start)
{
	u64 step = prototype_shape(flat->prototype, array.target).size;
	u64 length = step ? array.size / step : 0;

	/* An array with no elements still has their alignment, which is not followed here. */
	flat->is_uncertain |= !length;
	flat->has_long_array |= length > 1;
	for (u64 i = 0; i < length && (!i || flat->count <= SCALARS_MAX) && !flat->is_uncertain;
	     i++)
		flatten_at(flat, array.target, start + i * step);
}

static void flatten_at(struct flat_type *flat, u64 type, u64 start)
{
	const struct prototype *prototype = flat->prototype;
	struct type_shape shape = prototype_shape(prototype, type);
	u64 outer = flat->start, parts = shape.is_complex ? 2 : 1, size = shape.size / parts;

	flat->is_uncertain |=
		shape.has_own_rules || flat->depth == NESTING_MAX || ++flat->visits > VISITS_MAX;
	if (flat->is_uncertain)
		return;
	flat->depth++;
	if (shape.class == TYPE_ARRAY) {
		flatten_array(flat, shape, start);
	} else if (shape.class == TYPE_STRUCT) {
		flat->start = start;
		prototype->reader->members(prototype->data, type, flatten_member, flat);
		flat->start = outer;
	} else if (shape.class == TYPE_VOID || !size || size > 8) {
		flat->is_uncertain = true;
	} else {
		flat->is_misaligned |= start % size;
		flat->alignment = max_u64(flat->alignment, size);
		for (u64 i = 0; i < parts; i++)
			add_scalar(flat, start + i * size, size, shape.class == TYPE_FLOAT);
	}
	flat->depth--;
}

static struct flat_type flatten(const struct prototype *prototype, u64 type)
{
	struct flat_type flat = { prototype, prototype_shape(prototype, type), .alignment = 1 };

	flatten_at(&flat, type, 0);
	return flat;
}

/* The registers and the stack that the preceding parameters have used. */
struct usage {
	const struct convention *convention;
	const u8 *registers;
	u64 integers, floats, stack;
	bool is_unknown;
};

static bool has_room(const struct usage *usage, u64 integers, u64 floats)
{
	return usage->integers + integers <= usage->convention->argument_count &&
	       usage->floats + floats <= usage->convention->float_count;
}

static struct origin take_register(struct usage *usage, bool is_float)
{
	if (is_float)
		return (struct origin){ ORIGIN_FLOAT, usage->floats++ };
	return (struct origin){ ORIGIN_REGISTER, usage->registers[usage->integers++] };
}

static struct origin take_stack(struct usage *usage, u64 size, u64 alignment)
{
	u64 start = (usage->stack + alignment - 1) / alignment * alignment;

	usage->stack = start + size;
	return convention_stack(usage->convention, start);
}

/*
 * Each function below adds to @location the registers that a value is passed in. If the value goes
 * in memory instead, the function adds nothing and returns false.
 */

/* Each eight bytes go in a floating-point register if all their scalars are floats. */
static bool take_x86(struct usage *usage, const struct flat_type *flat, struct location *location)
{
	u64 size = flat->shape.size, words = (size + 7) / 8, floats = 0;
	bool has_integer[2] = { 0 }, has_float[2] = { 0 };

	if (size > 16 || flat->is_misaligned)
		return false;
	for (size_t i = 0; i < min_u64(flat->count, SCALARS_MAX); i++) {
		const struct scalar *scalar = &flat->scalars[i];
		bool *has = scalar->is_float ? has_float : has_integer;

		has[scalar->start >= 8] = has[scalar->start + scalar->size > 8] = true;
	}
	usage->is_unknown |= flat->count > SCALARS_MAX;
	for (u64 i = 0; i < words; i++) {
		usage->is_unknown |= !has_integer[i] && !has_float[i];
		floats += !has_integer[i];
	}
	if (!has_room(usage, words - floats, floats))
		return false;
	for (u64 i = 0; i < words; i++)
		location_add(location, 8 * i, min_u64(8, size - 8 * i),
			     take_register(usage, !has_integer[i]));
	return true;
}

/* How many floats @flat consists of, if it is one to four of the same size; otherwise 0. */
static u64 count_uniform_floats(const struct flat_type *flat)
{
	if (!flat->count || flat->count > SCALARS_MAX)
		return 0;
	for (size_t i = 0; i < flat->count; i++)
		if (!flat->scalars[i].is_float || flat->scalars[i].size != flat->scalars[0].size)
			return 0;

	u64 count = flat->shape.size / flat->scalars[0].size;

	return count <= 4 ? count : 0;
}

/* Once a value has not fitted in the registers of its kind, later values do not use them. */
static bool take_arm64(struct usage *usage, const struct flat_type *flat, struct location *location)
{
	u64 size = flat->shape.size, floats = count_uniform_floats(flat);
	u64 words = floats ? 0 : (size + 7) / 8;

	if (words > 2)
		return false;
	if (!has_room(usage, words, floats)) {
		*(floats ? &usage->floats : &usage->integers) = 8;
		return false;
	}
	for (u64 i = 0; i < floats; i++)
		location_add(location, i * (size / floats), size / floats,
			     take_register(usage, true));
	for (u64 i = 0; i < words; i++)
		location_add(location, 8 * i, min_u64(8, size - 8 * i),
			     take_register(usage, false));
	return true;
}

/* Each scalar gets a register of its own. */
static bool take_go(struct usage *usage, const struct flat_type *flat, struct location *location)
{
	u64 floats = 0;

	if (flat->has_long_array || flat->count > SCALARS_MAX)
		return false;
	for (size_t i = 0; i < flat->count; i++)
		floats += flat->scalars[i].is_float;
	if (!has_room(usage, flat->count - floats, floats))
		return false;
	for (size_t i = 0; i < flat->count; i++)
		location_add(location, flat->scalars[i].start, flat->scalars[i].size,
			     take_register(usage, flat->scalars[i].is_float));
	return true;
}

static bool take_registers(struct usage *usage, const struct flat_type *flat,
			   struct location *location)
{
	const struct convention *convention = usage->convention;

	/* Compilers for C and C++ differ over an empty structure. */
	usage->is_unknown |= flat->is_uncertain || (!flat->count && !convention->is_go) ||
			     (flat->shape.class == TYPE_ARRAY && !convention->is_go);
	if (usage->is_unknown)
		return false;
	if (convention->is_go)
		return take_go(usage, flat, location);
	return convention->machine == EM_X86_64 ? take_x86(usage, flat, location)
						: take_arm64(usage, flat, location);
}

static void pass(struct usage *usage, const struct flat_type *flat, struct location *location)
{
	const struct convention *convention = usage->convention;
	u64 size = flat->shape.size;
	bool is_copied = convention->machine == EM_AARCH64 && !convention->is_go && size > 16 &&
			 !count_uniform_floats(flat) && !flat->is_uncertain;

	if (is_copied || flat->shape.is_passed_by_reference) {
		struct origin pointer = has_room(usage, 1, 0) ? take_register(usage, false)
							      : take_stack(usage, 8, 8);

		location_add(location, 0, size, origin_through(pointer, 0));
	} else if (!take_registers(usage, flat, location)) {
		location_add(location, 0, size,
			     take_stack(usage, size, convention->is_go ? flat->alignment : 8));
	}
	if (usage->is_unknown)
		location->count = 0;
}

/* On x86-64, C passes the address for a result in memory as a first argument, and returns it. */
static void give_result(struct usage *usage, const struct prototype *prototype,
			struct location *location)
{
	const struct convention *convention = usage->convention;
	struct usage own = { convention,
			     convention->is_go ? convention->arguments : convention->results };
	struct flat_type flat = flatten(prototype, prototype->result);
	struct type_shape shape = flat.shape;
	bool is_in_memory = shape.is_passed_by_reference ||
			    (!take_registers(&own, &flat, location) && !own.is_unknown) ||
			    (shape.class == TYPE_STRUCT && shape.size > 64);

	if (own.is_unknown)
		location->count = 0;
	if (convention->is_go || convention->machine != EM_X86_64)
		return;
	if (is_in_memory) {
		usage->integers++;
		location_add(location, 0, shape.size,
			     (struct origin){ ORIGIN_MEMORY, convention->results[0] });
	} else if (own.is_unknown) {
		usage->is_unknown =
			shape.class == TYPE_STRUCT || shape.class == TYPE_ARRAY || shape.size > 16;
	}
}

void passing_predict(const struct convention *convention, const struct prototype *prototype,
		     struct location *parameters, struct location *result)
{
	struct usage usage = { convention, convention->arguments };

	if (prototype->result)
		give_result(&usage, prototype, result);
	for (size_t i = 0; i < prototype->count; i++) {
		struct flat_type flat = flatten(prototype, prototype->parameters[i].type);

		pass(&usage, &flat, &parameters[i]);
	}
}
