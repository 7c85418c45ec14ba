/*
 * A function's parameters and their types, as BTF or DWARF gives them. Both
 * readers fill in this one interface, so a probe's arguments are worked out in
 * the same way for the kernel and for a program.
 *
 * A type is a number that only its reader understands, and is looked into only
 * when it is needed. Type 0 is void. Damaged data gives void or ends a list.
 */
#pragma once

#include "lib/base/error.h"

enum type_class {
	TYPE_VOID, /* or anything that has no value to fetch, such as a function */
	TYPE_INTEGER,
	TYPE_CHAR, /* neither signed char nor unsigned char; an array of these is text */
	TYPE_BOOL,
	TYPE_ENUM,
	TYPE_FLOAT,
	TYPE_POINTER, /* or a C++ reference */
	TYPE_ARRAY,
	TYPE_STRUCT, /* or a union or class */
};

/* What a type is, once its typedefs and qualifiers are taken off. */
struct type_shape {
	enum type_class class;
	u64 size; /* in bytes; 0 for a structure that is declared but not defined */
	bool is_signed;
	u64 target;	 /* the type that a pointer points to, or of an array's elements */
	bool is_complex; /* a TYPE_FLOAT that is a pair of numbers */
	bool is_string;	 /* a TYPE_STRUCT that is Go's or Rust's pointer and length of a text */

	/* How a call passes a value of the type, where its members do not tell. */
	bool is_passed_by_reference; /* a C++ class that DWARF marks as passed by reference */
	/*
	 * Set if the members may not show how the type is passed: for a vector, a type aligned to
	 * over 8 bytes, or a C++ class that may be passed by reference.
	 */
	bool has_own_rules;
};

/* A member of a structure, or a constant of an enum. */
struct type_member {
	const char *name; /* lasts as long as the prototype; "" if anonymous, or a base class */
	u64 type;
	u64 bit_offset; /* from the start of the structure, counted as on a little-endian machine */
	u32 bit_size;	/* 0 unless it is a bit field */
	s64 value;	/* of an enum's constant */
	bool is_overaligned;
};

typedef void type_member_visitor(const struct type_member *member, void *context);

struct type_reader {
	struct type_shape (*shape)(void *data, u64 type);

	/* As the source spells it, such as "const char *" or "size_t". The caller frees it. */
	char *(*name)(void *data, u64 type);

	/* Visits the members of a structure or the constants of an enum, through any typedefs. */
	void (*members)(void *data, u64 type, type_member_visitor *visit, void *context);
};

struct parameter {
	char *name; /* "" if it has none */
	u64 type;
};

struct prototype {
	struct parameter *parameters; /* grown with MEM_PUSH */
	size_t count;
	u64 result;

	const struct type_reader *reader;
	void *data; /* the reader's */
};

static inline void prototype_free(struct prototype *prototype)
{
	for (size_t i = 0; i < prototype->count; i++)
		free(prototype->parameters[i].name);
	free(prototype->parameters);
	*prototype = (struct prototype){ 0 };
}

static inline struct type_shape prototype_shape(const struct prototype *prototype, u64 type)
{
	return prototype->reader->shape(prototype->data, type);
}
