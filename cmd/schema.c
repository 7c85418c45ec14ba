/* perf2json schema */
#include "lib/inspect/schema.h"

#include "cmd/cmd.h"
#include "lib/check/schema.h"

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
