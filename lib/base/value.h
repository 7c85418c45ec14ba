/*
 * Typed values that belong to no output format. A record describes itself as a list of them, and
 * each format writes that list in its own way.
 *
 * The list is flat: an object or array is followed by the values inside it. Keys and bytes are
 * borrowed, so a list is valid only as long as the record that it describes.
 */
#pragma once

#include "lib/base/buffer.h"

enum value_kind {
	VALUE_NULL,
	VALUE_BOOL,
	VALUE_UNSIGNED, /* UNSIGNED and SIGNED are exact as a JSON number */
	VALUE_SIGNED,
	VALUE_U64, /* U64, S64 and TIME may need all 64 bits, so --int64 quotes them */
	VALUE_S64,
	VALUE_TIME, /* nanoseconds on the records' clock, or 0 if unknown */
	VALUE_ADDRESS,
	VALUE_CONSTANT, /* a number where the value is usually a name */
	VALUE_REAL,
	VALUE_TEXT,  /* which need not be UTF-8 */
	VALUE_HEX,   /* bytes, shown as hex digits */
	VALUE_BYTES, /* bytes, which JSON shows as an array of numbers */
	VALUE_OBJECT,
	VALUE_ARRAY,
	VALUE_NUMERAL, /* a number that is text already: a sum past 64 bits, or a rounded figure */
};

struct value {
	enum value_kind kind;
	u32 inside;	 /* how many of the values that follow are in this one, at any depth */
	const char *key; /* null in an array */
	/* For a text or an array of texts: the key that gets its bytes if it is not UTF-8. */
	const char *hex_key;
	union {
		u64 number;
		double real;
		struct bytes bytes;
	};
};

/* Zeroed, it is empty. */
struct values {
	struct value *items;
	size_t count, capacity;
};

void values_grow(struct values *list);
void values_free(struct values *list);

#define AUTO_VALUES AUTO(values_free)

/* The functions that add a value return its address, which is valid until the next is added. */
static inline struct value *values_number(struct values *list, const char *key,
					  enum value_kind kind, u64 number)
{
	if (unlikely(list->count == list->capacity))
		values_grow(list);
	list->items[list->count] = (struct value){ kind, .key = key, .number = number };
	return &list->items[list->count++];
}

static inline struct value *values_bytes(struct values *list, const char *key, enum value_kind kind,
					 struct bytes bytes)
{
	struct value *value = values_number(list, key, kind, 0);

	value->bytes = bytes;
	return value;
}

/* A C string; null gives VALUE_NULL. */
static inline struct value *values_text(struct values *list, const char *key, const char *text)
{
	return text ? values_bytes(list, key, VALUE_TEXT, bytes_of(text))
		    : values_number(list, key, VALUE_NULL, 0);
}

/* Starts an object or an array. Pass the result to values_close() once its contents are added. */
static inline size_t values_open(struct values *list, const char *key, enum value_kind kind)
{
	values_number(list, key, kind, 0);
	return list->count - 1;
}

static inline void values_close(struct values *list, size_t opened)
{
	list->items[opened].inside = list->count - opened - 1;
}

/* The value after @value and all that is inside it. */
static inline const struct value *value_next(const struct value *value)
{
	return value + 1 + value->inside;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare. */
#define value_for_each(member, parent) \
	for (const struct value *member = (parent) + 1; member < value_next(parent); \
	     member = value_next(member))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The member @key of @object, or null. A null @object has none. */
const struct value *value_member(const struct value *object, const char *key);

static inline bool value_is_integer(const struct value *value)
{
	return value->kind >= VALUE_UNSIGNED && value->kind <= VALUE_CONSTANT;
}

static inline bool value_is_negative(const struct value *value)
{
	return (value->kind == VALUE_SIGNED || value->kind == VALUE_S64) && (s64)value->number < 0;
}

/* @time as it is printed: relative to @origin, unless either is 0. */
static inline struct value value_of_time(u64 time, u64 origin)
{
	if (origin && time)
		return (struct value){ VALUE_S64, .number = time - origin };
	return (struct value){ VALUE_U64, .number = time };
}

/* Whether @value is a text, or an array of them, whose bytes must be given under its ->hex_key. */
bool value_needs_hex(const struct value *value);

/* Whether two values are the same, whatever their own keys and an integer's width. */
bool value_equal(const struct value *a, const struct value *b);

/* Mixes @value into @hash, in the same way for values that are equal. */
u64 value_hash(u64 hash, const struct value *value);

/* A copy of @value, of what is inside it and of their bytes, as one block for free(). */
struct value *value_copy(const struct value *value);

/* The bytes that value_copy() allocates for @value. */
size_t value_size(const struct value *value);
