#include "lib/json/schema.h"

#include <assert.h>

json_t *schema_literal(const char *text)
{
	AUTO_FREE char *json = mem_strdup(text);

	for (char *quote = json; (quote = strchr(quote, '\''));)
		*quote = '"';

	json_t *schema = json_loads(json, 0, NULL);

	assert(schema);
	return schema;
}

json_t *schema_ref(const char *name)
{
	return json_pack("{ss+}", "$ref", "#/$defs/", name);
}

json_t *schema_describe(json_t *schema, const char *doc)
{
	json_object_set_new(schema, "description", json_string(doc));
	return schema;
}

json_t *schema_array(json_t *items)
{
	return json_pack("{ss so}", "type", "array", "items", items);
}

json_t *schema_object(json_t *properties, const char *required)
{
	return json_pack("{ss so sb so*}", "type", "object", "properties", properties,
			 "additionalProperties", false, "required",
			 required ? schema_literal(required) : NULL);
}
