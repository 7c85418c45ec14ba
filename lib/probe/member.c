#include "lib/probe/member.h"

#include <stdio.h>
#include <string.h>

#include "lib/base/suggest.h"
#include "lib/probe/fetch.h"

/* Damaged DWARF can make a structure an unnamed member of itself. */
#define UNNAMED_MAX 256
#define MEMBERS_LISTED 12
#define STRING_NESTING_MAX 8

struct lookup {
	const struct prototype *prototype;
	u64 bit_offset; /* of the unnamed member that is being searched */
	unsigned int unnamed;
	struct type_member found;
	struct suggestion nearest;
	char *list;
	size_t count;
};

static void consider(const struct type_member *member, void *context)
{
	struct lookup *lookup = context;
	const struct prototype *prototype = lookup->prototype;

	if (!strcmp(member->name, lookup->nearest.typed)) {
		/*
		 * The last match wins: a C++ class's own members follow those of its base classes.
		 */
		lookup->found = *member;
		lookup->found.bit_offset += lookup->bit_offset;
	} else if (*member->name) {
		suggest_offer(&lookup->nearest, member->name);
		if (lookup->count++ <= MEMBERS_LISTED)
			mem_append(&lookup->list, "%s%s", lookup->list ? ", " : "it has ",
				   lookup->count > MEMBERS_LISTED ? "..." : member->name);
	} else if (prototype_shape(prototype, member->type).class == TYPE_STRUCT &&
		   lookup->unnamed++ < UNNAMED_MAX) {
		lookup->bit_offset += member->bit_offset;
		prototype->reader->members(prototype->data, member->type, consider, lookup);
		lookup->bit_offset -= member->bit_offset;
	}
}

static struct error *wrong_type(const struct probe_scope *scope, u64 type, const char *wanted,
				const char *hint)
{
	if (!type)
		return error_hint(
			error_new(ERROR_REQUEST, "a value of no known type is not %s", wanted),
			"start from a parameter's name, or write +OFFSET(...)");

	AUTO_FREE char *name =
		scope->signature.prototype.reader->name(scope->signature.prototype.data, type);

	return error_hint(error_new(ERROR_REQUEST, "%s is not %s", name, wanted), "%s", hint);
}

static struct type_shape shape_of(const struct probe_scope *scope, u64 type)
{
	return type ? prototype_shape(&scope->signature.prototype, type) : (struct type_shape){ 0 };
}

/*
 * Makes @value, a structure in memory, its @member. A bit field is read through the smallest
 * aligned integer that holds all of its bits.
 */
static void move_in_memory(struct probe_value *value, const struct type_member *member)
{
	u64 unit = 8;

	while (unit < 64 && member->bit_offset % unit + member->bit_size > unit)
		unit *= 2;
	if (member->bit_offset % unit + member->bit_size > unit)
		unit = 8;
	value->type = member->type;
	value->bit_size = member->bit_size;
	value->bit_offset = member->bit_offset % unit;
	value->offset = (s64)((u64)value->offset + (member->bit_offset - value->bit_offset) / 8);
	if (value->bit_offset + value->bit_size > 64)
		value->missing = "is a bit field that no integer holds";
}

struct probe_value member_at_origin(const struct probe_scope *scope, struct origin origin)
{
	const struct convention *convention = scope->convention;
	struct probe_value value = { 0 };

	if (origin.kind == ORIGIN_FLOAT)
		return (struct probe_value){ .missing = "is in a floating-point register" };
	if (origin.kind == ORIGIN_UNKNOWN || origin.reg >= convention->register_count)
		return (struct probe_value){ .missing = "is optimised out, or in a place that "
							"perf2json cannot work out" };
	if (origin.kind == ORIGIN_CONSTANT)
		snprintf(value.text, sizeof(value.text), "\\%lld", origin.base);
	else
		snprintf(value.text, sizeof(value.text), "%%%s",
			 convention->register_names[origin.reg]);
	if (origin.kind == ORIGIN_INDIRECT)
		value = fetch_through(&value, origin.base);
	if (origin.kind == ORIGIN_INDIRECT || origin.kind == ORIGIN_MEMORY)
		return fetch_through(&value, origin.offset);
	value.bit_offset = 8 * origin.offset;
	return value;
}

/* The @member of a value that is at @location, from byte @start on. */
static struct probe_value locate(const struct probe_scope *scope, const struct location *location,
				 u64 start, const struct type_member *member)
{
	u64 bits = member->bit_size ? member->bit_size : 8 * shape_of(scope, member->type).size;
	u64 first = start + member->bit_offset / 8, shift = member->bit_offset % 8;
	struct origin origin = location_find(location, first, (shift + bits + 7) / 8);
	struct probe_value value = member_at_origin(scope, origin);

	if (!origin.kind && location_find(location, first, 1).kind)
		value.missing = "is in several places, where only its members can be fetched";
	value.type = member->type;
	value.bit_offset += shift;
	value.bit_size = value.bit_offset || member->bit_size ? bits : 0;
	if (value.bit_offset + value.bit_size > 64)
		value.missing = "is a bit field that no integer holds";
	value.location = value.in_memory ? NULL : location;
	value.start = first;
	return value;
}

struct probe_value member_whole(const struct probe_scope *scope, const struct location *location,
				u64 type)
{
	return locate(scope, location, 0, &(struct type_member){ "", type });
}

/* Makes @value, a structure or an array, its @member. */
static void move_to(const struct probe_scope *scope, struct probe_value *value,
		    const struct type_member *member)
{
	if (value->location)
		*value = locate(scope, value->location, value->start, member);
	else
		move_in_memory(value, member);
}

struct string_search {
	const struct probe_scope *scope;
	const struct probe_value *outer;
	struct probe_value *pointer, *length;
	unsigned int depth;
};

/* Rust's String keeps its pointer inside several structures. */
static void find_string_part(const struct type_member *member, void *context)
{
	struct string_search search = *(struct string_search *)context;
	const struct prototype *prototype = &search.scope->signature.prototype;
	enum type_class class = shape_of(search.scope, member->type).class;
	struct probe_value value = *search.outer;

	move_to(search.scope, &value, member);
	search.outer = &value;
	if (class == TYPE_POINTER)
		*search.pointer = value;
	else if (!strcmp(member->name, "len") || !strcmp(member->name, "length"))
		*search.length = value;
	else if (class == TYPE_STRUCT && search.depth++ < STRING_NESTING_MAX)
		prototype->reader->members(prototype->data, member->type, find_string_part,
					   &search);
}

bool member_string_parts(const struct probe_scope *scope, const struct probe_value *string,
			 struct probe_value *pointer, struct probe_value *length)
{
	const struct prototype *prototype = &scope->signature.prototype;

	if (!shape_of(scope, string->type).is_string)
		return false;
	*pointer = *length = (struct probe_value){ 0 };
	prototype->reader->members(prototype->data, string->type, find_string_part,
				   &(struct string_search){ scope, string, pointer, length });
	return pointer->type && shape_of(scope, length->type).size == 8;
}

struct error *member_select(const struct probe_scope *scope, struct probe_value *value,
			    const char *name, bool is_arrow)
{
	const struct prototype *prototype = &scope->signature.prototype;
	struct type_shape shape = shape_of(scope, value->type);
	struct lookup lookup = { prototype, .nearest.typed = name };
	u64 type = value->type;

	/* A C++ reference is a pointer here, so "." goes through a pointer too. */
	if (shape.class == TYPE_POINTER) {
		*value = fetch_through(value, 0);
		type = shape.target;
	} else if (is_arrow && shape.class == TYPE_STRUCT) {
		return wrong_type(scope, type, "a pointer", "write \".\" in place of \"->\"");
	}
	if (shape_of(scope, type).class != TYPE_STRUCT)
		return wrong_type(scope, type, "a structure with known members",
				  "fetch the value itself, or write +OFFSET(...)");
	prototype->reader->members(prototype->data, type, consider, &lookup);

	AUTO_FREE char *list = lookup.list;
	AUTO_FREE char *spelling = prototype->reader->name(prototype->data, type);

	if (!lookup.found.name)
		return suggest_hint(
			&lookup.nearest,
			error_new(ERROR_REQUEST, "%s has no member \"%s\"", spelling, name),
			list ? list : "its members are not known here; write +OFFSET(...)");
	move_to(scope, value, &lookup.found);
	return NULL;
}

struct error *member_index(const struct probe_scope *scope, struct probe_value *value, s64 index)
{
	struct type_shape shape = shape_of(scope, value->type);
	u64 size = shape_of(scope, shape.target).size;

	if (!size || (shape.class != TYPE_POINTER && shape.class != TYPE_ARRAY))
		return wrong_type(scope, value->type, "an array, or a pointer to one",
				  "write +OFFSET(...)");
	if (shape.class == TYPE_POINTER)
		*value = fetch_through(value, 0);
	if (index != (s32)index || size > INT32_MAX)
		value->missing = FETCH_TOO_FAR;
	else if (value->location)
		move_to(scope, value, &(struct type_member){ "", shape.target, 8 * index * size });
	else
		value->offset = (s64)((u64)value->offset + (u64)index * size);
	value->type = shape.target;
	return NULL;
}
