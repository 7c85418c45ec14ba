/* perf2json schema */
#include "cmd/schema/schema.h"

#include "cmd/check/schema.h"
#include "cmd/cmd.h"

json_t *schema_literal(const char *text)
{
	AUTO_FREE char *json = mem_strdup(text);

	for (char *quote = json; (quote = strchr(quote, '\''));)
		*quote = '"';
	return json_loads(json, 0, NULL);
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

static json_t *schema_by_name(const char *name)
{
	if (!strcmp(name, "request"))
		return schema_request(NULL);
	if (!strcmp(name, "check"))
		return schema_request(check_schema_properties());
	return strcmp(name, "output") ? NULL : schema_output();
}

struct error *cmd_schema(struct invocation *call)
{
	const char *name = call->operands.count == 1 ? call->operands.items[0] : "";
	AUTO_JSON json_t *body = schema_by_name(name);

	if (!body)
		return error_hint(error_new(ERROR_REQUEST, "schema takes the name of one schema"),
				  "write `perf2json schema request`, `output` or `check`");

	AUTO_JSON json_t *schema =
		json_pack("{ss ss+}", "$schema", "https://json-schema.org/draft/2020-12/schema",
			  "title", "perf2json ", name);
	struct error *err = invocation_output(call);

	json_object_update(schema, body);
	if (!err)
		jsonw_line(&call->output->w, schema);
	return err;
}
