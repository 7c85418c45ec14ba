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
