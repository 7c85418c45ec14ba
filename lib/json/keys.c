#include "lib/json/keys.h"

#include <ctype.h>

#include "lib/base/number.h"
#include "lib/json/schema.h"

const struct key *keys_find(const struct key *keys, const char *name)
{
	for (; keys->name; keys++)
		if (keys->schema && !strcmp(keys->name, name))
			return keys;
	return NULL;
}

void keys_offer(const struct key *keys, struct suggestion *nearest)
{
	for (const struct key *key = keys; key->name; key++)
		if (key->schema)
			suggest_offer(nearest, key->name);
}

static struct error *parse_choice(const char *choices, const json_t *value, int *choice)
{
	AUTO_FREE char *copy = mem_strdup(choices);
	char *rest = copy;

	for (int i = 0; rest && json_is_string(value); i++) {
		if (!strcasecmp(strsep(&rest, "|"), json_string_value(value))) {
			*choice = i;
			return NULL;
		}
	}
	return json_expected(value, choices);
}

struct error *key_store(const struct key *key, const json_t *value, void *base)
{
	void *field = (char *)base + key->offset;

	return key->parse ? key->parse(value, field) : parse_choice(key->choices, value, field);
}

struct error *key_parse(const struct key *key, const json_t *value, void *base)
{
	return error_in_key(key_store(key, value, base), key->name);
}

struct error *keys_unknown(const struct key *keys, struct suggestion *nearest, const char *hint)
{
	struct error *err = error_new(ERROR_REQUEST, "unknown key \"%s\"", nearest->typed);

	keys_offer(keys, nearest);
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

char *key_flag_name(const struct key *key)
{
	char *name = mem_strdup(key->flag.name ?: key->name);

	for (char *underscore = name; (underscore = strchr(underscore, '_'));)
		*underscore = '-';
	return name;
}

const char *key_flag_argument(const struct key *key)
{
	return key->flag.argument ?: key->choices;
}

/* A schema's patterns have no flag for case, so each letter becomes a class. */
void keys_add_caseless(char **pattern, const char *word, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (isalpha((u8)word[i]))
			mem_append(pattern, "[%c%c]", toupper((u8)word[i]), tolower((u8)word[i]));
		else if (word[i] == '.')
			mem_append(pattern, "[.]");
		else
			mem_append(pattern, word[i] == '_' ? "[_-]" : "%c", word[i]);
	}
}

static json_t *key_schema(const struct key *key)
{
	AUTO_FREE char *text = mem_printf("{%s}", key->schema);
	AUTO_FREE char *choices = NULL;
	json_t *schema = schema_literal(text);
	json_t *object = json_object_get(schema, "items") ?: schema;

	if (key->choices) {
		keys_add_caseless(&choices, key->choices, strlen(key->choices));
		json_object_set_new(schema, "pattern", json_sprintf("^(%s)$", choices));
	}
	schema_describe(schema, key->doc);
	if (key->members) {
		json_object_set_new(object, "properties", keys_schema(key->members));
		json_object_set_new(object, "additionalProperties", json_false());
	}
	return schema;
}

json_t *keys_schema(const struct key *keys)
{
	json_t *properties = json_object();

	for (const struct key *key = keys; key->name; key++)
		if (key->schema)
			json_object_set_new(properties, key->name, key_schema(key));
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
