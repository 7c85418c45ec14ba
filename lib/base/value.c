#include "lib/base/value.h"

#include <string.h>

#include "lib/base/idmap.h"
#include "lib/base/utf8.h"

void values_grow(struct values *list)
{
	list->capacity = max_u64(2 * list->capacity, 64);
	list->items = mem_resize(list->items, list->capacity * sizeof(*list->items));
}

void values_free(struct values *list)
{
	free(list->items);
	*list = (struct values){ 0 };
}

const struct value *value_member(const struct value *object, const char *key)
{
	if (!object || object->kind != VALUE_OBJECT)
		return NULL;
	value_for_each(member, object)
		if (!strcmp(member->key, key))
			return member;
	return NULL;
}

bool value_needs_hex(const struct value *value)
{
	for (size_t i = 0; value->hex_key && i <= value->inside; i++)
		if (value[i].kind == VALUE_TEXT && !utf8_is_valid(value[i].bytes))
			return true;
	return false;
}

static bool has_bytes(const struct value *value)
{
	return value->kind == VALUE_TEXT || value->kind == VALUE_HEX || value->kind == VALUE_BYTES;
}

/* The kind to compare by: VALUE_S64 for a negative integer, and VALUE_U64 for any other. */
static enum value_kind plain_kind(const struct value *value)
{
	return !value_is_integer(value)	  ? value->kind
	       : value_is_negative(value) ? VALUE_S64
					  : VALUE_U64;
}

static bool equal_alone(const struct value *a, const struct value *b)
{
	if (plain_kind(a) != plain_kind(b) || a->inside != b->inside)
		return false;
	if (!has_bytes(a))
		return a->number == b->number;
	return a->bytes.size == b->bytes.size &&
	       (!a->bytes.size || a->bytes.data == b->bytes.data ||
		!memcmp(a->bytes.data, b->bytes.data, a->bytes.size));
}

bool value_equal(const struct value *a, const struct value *b)
{
	if (!equal_alone(a, b))
		return false;
	for (size_t i = 1; i <= a->inside; i++)
		if (!equal_alone(&a[i], &b[i]) || (a[i].key && strcmp(a[i].key, b[i].key)))
			return false;
	return true;
}

u64 value_hash(u64 hash, const struct value *value)
{
	for (const struct value *v = value; v < value_next(value); v++)
		hash = idmap_mix(hash, has_bytes(v) ? idmap_key(v->bytes) : v->number);
	return hash;
}

size_t value_size(const struct value *value)
{
	size_t size = 0;

	for (const struct value *v = value; v < value_next(value); v++)
		size += sizeof(*v) + (has_bytes(v) ? v->bytes.size : 0);
	return size;
}

struct value *value_copy(const struct value *value)
{
	size_t count = 1 + value->inside;
	struct value *copy =
		memcpy(mem_resize(NULL, value_size(value)), value, count * sizeof(*value));
	u8 *at = (u8 *)(copy + count);

	for (size_t i = 0; i < count; i++) {
		if (!has_bytes(&value[i]) || !value[i].bytes.size)
			continue;
		copy[i].bytes.data = memcpy(at, value[i].bytes.data, value[i].bytes.size);
		at += value[i].bytes.size;
	}
	return copy;
}
