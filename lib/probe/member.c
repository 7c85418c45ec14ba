#include "lib/probe/member.h"

#include <string.h>

#include "lib/base/suggest.h"
#include "lib/probe/fetch.h"

/* Damaged DWARF can make a structure an unnamed member of itself. */
#define UNNAMED_MAX 256
#define MEMBERS_LISTED 12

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

	AUTO_FREE char *name = scope->prototype.reader->name(scope->prototype.data, type);

	return error_hint(error_new(ERROR_REQUEST, "%s is not %s", name, wanted), "%s", hint);
}

static struct type_shape shape_of(const struct probe_scope *scope, u64 type)
{
	return type ? prototype_shape(&scope->prototype, type) : (struct type_shape){ 0 };
}

/*
 * Makes @value, a structure in memory, its @member. A bit field is read through the smallest
 * aligned integer that holds all of its bits.
 */
static void move_to(struct probe_value *value, const struct type_member *member)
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

/* Makes @value, a structure in registers, its @member. Only the first of the registers is known. */
static void move_within_register(const struct probe_scope *scope, struct probe_value *value,
				 const struct type_member *member)
{
	u64 bits = member->bit_size ? member->bit_size : 8 * shape_of(scope, member->type).size;

	value->type = member->type;
	value->bit_offset += member->bit_offset;
	value->bit_size = value->bit_offset || member->bit_size ? bits : 0;
	if (member->bit_offset >= 64 || value->bit_offset + value->bit_size > 64)
		value->missing = "is in the second register of a structure that is passed in two";
}

struct error *member_select(const struct probe_scope *scope, struct probe_value *value,
			    const char *name, bool is_arrow)
{
	const struct prototype *prototype = &scope->prototype;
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
	if (value->in_memory)
		move_to(value, &lookup.found);
	else
		move_within_register(scope, value, &lookup.found);
	return NULL;
}

struct error *member_index(const struct probe_scope *scope, struct probe_value *value, s64 index)
{
	struct type_shape shape = shape_of(scope, value->type);
	u64 size = shape_of(scope, shape.target).size;

	if (!size ||
	    (shape.class != TYPE_POINTER && (shape.class != TYPE_ARRAY || !value->in_memory)))
		return wrong_type(scope, value->type, "an array, or a pointer to one",
				  "write +OFFSET(...)");
	if (shape.class == TYPE_POINTER)
		*value = fetch_through(value, 0);
	value->offset = (s64)((u64)value->offset + (u64)index * size);
	value->type = shape.target;
	return NULL;
}
