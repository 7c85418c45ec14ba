#include "lib/base/value.h"

#include <string.h>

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

void value_add_identity(struct buffer *identity, const struct value *value)
{
	for (const struct value *v = value; v < value_next(value); v++) {
		u8 kind = !value_is_integer(v)	 ? v->kind
			  : value_is_negative(v) ? VALUE_S64
						 : VALUE_U64;
		u64 word = has_bytes(v) ? v->bytes.size : v->inside ?: v->number;
		char *p = buffer_reserve(identity, sizeof(kind) + sizeof(word));

		identity->pos = put_raw(put_raw(p, &kind, sizeof(kind)), &word, sizeof(word));
		if (has_bytes(v) && word)
			buffer_add(identity, v->bytes.data, word);
		if (v != value && v->key)
			buffer_add(identity, v->key, strlen(v->key) + 1);
	}
}

struct value *value_copy(const struct value *value)
{
	size_t count = 1 + value->inside, size = count * sizeof(*value);

	for (size_t i = 0; i < count; i++)
		size += has_bytes(&value[i]) ? value[i].bytes.size : 0;

	struct value *copy = memcpy(mem_resize(NULL, size), value, count * sizeof(*value));
	u8 *at = (u8 *)(copy + count);

	for (size_t i = 0; i < count; i++) {
		if (!has_bytes(&value[i]) || !value[i].bytes.size)
			continue;
		copy[i].bytes.data = memcpy(at, value[i].bytes.data, value[i].bytes.size);
		at += value[i].bytes.size;
	}
	return copy;
}
