#include "lib/json/keys.h"

#include "lib/base/number.h"
#include "lib/json/schema.h"

const struct key *keys_find(const struct key *keys, const char *name)
{
	for (; keys->name; keys++)
		if (!strcmp(keys->name, name))
			return keys;
	return NULL;
}

struct error *key_parse(const struct key *key, const json_t *value, void *base)
{
	return error_in_key(key->parse(value, (char *)base + key->offset), key->name);
}

struct error *keys_unknown(const struct key *keys, struct suggestion *nearest, const char *hint)
{
	struct error *err = error_new(ERROR_REQUEST, "unknown key \"%s\"", nearest->typed);

	for (; keys->name; keys++)
		suggest_offer(nearest, keys->name);
	return error_in_key(suggest_hint(nearest, err, hint), nearest->typed);
}

struct error *keys_parse(const struct key *keys, const json_t *object, void *base, const char *hint)
{
	const char *name;
	json_t *value;

	if (!json_is_object(object))
		return json_expected(object, "an object");
	json_object_foreach((json_t *)object, name, value) {
		const struct key *key = keys_find(keys, name);
		struct suggestion nearest = { .typed = name };
		struct error *err =
			key ? key_parse(key, value, base) : keys_unknown(keys, &nearest, hint);

		if (err)
			return err;
	}
	return NULL;
}

static json_t *key_schema(const struct key *key)
{
	AUTO_FREE char *text = mem_printf("{%s}", key->schema);
	json_t *schema = schema_describe(schema_literal(text), key->doc);
	json_t *object = json_object_get(schema, "items") ?: schema;

	if (key->members) {
		json_object_set_new(object, "properties", keys_schema(key->members));
		json_object_set_new(object, "additionalProperties", json_false());
	}
	return schema;
}

json_t *keys_schema(const struct key *keys)
{
	json_t *properties = json_object();

	for (; keys->name; keys++)
		json_object_set_new(properties, keys->name, key_schema(keys));
	return properties;
}

struct error *key_any(const json_t *value, void *field)
{
	*(const json_t **)field = value;
	return NULL;
}

struct error *key_text(const json_t *value, void *field)
{
	const char *text = json_string_value(value);

	if (!text || !*text || strlen(text) != json_string_length(value))
		return json_expected(value, "some text");
	*(const char **)field = text;
	return NULL;
}

struct error *key_bit(const json_t *value, void *field)
{
	return number_from_json_bit(value, field);
}
