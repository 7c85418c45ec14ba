#include "lib/abi/names.h"
#include "lib/inspect/schema.h"
#include "lib/record/layouts.h"

#define REF(name) "{'$ref': '#/$defs/" name "'}"
#define INT64 REF("int64")
#define ADDRESS REF("address")
#define HEX REF("hex")
#define INTEGER "{'type': 'integer'}"
#define STRING "{'type': 'string'}"
#define BOOLEAN "{'type': 'boolean'}"
#define ARRAY(items) "{'type': 'array', 'items': " items "}"
#define OBJECT(required, properties) \
	"{'type': 'object', 'additionalProperties': false, 'required': [" required "], " \
	"'properties': {" properties "}}"

/* clang-format off */

#define COUNTS \
	"'value': " INT64 ", 'time_enabled': " INT64 ", 'time_running': " INT64 ", " \
	"'id': " INT64 ", 'lost': " INT64 ", " \
	"'values': " ARRAY(OBJECT("'value'", \
		"'event': " STRING ", 'value': " INT64 ", 'id': " INT64 ", 'lost': " INT64))

#define PROBLEM \
	"'event': " STRING ", 'where': " STRING ", 'fields': " ARRAY(STRING) ", " \
	"'message': " STRING ", 'hint': " STRING

static const char defs[] = "{"
	"'int64': {'description': 'A number, or under --int64 string a decimal string.', "
		"'type': ['integer', 'string'], 'pattern': '^-?[0-9]+$'}, "
	"'address': {'type': 'string', 'pattern': '^0x[0-9a-f]{16}$'}, "
	"'hex': {'type': 'string', 'pattern': '^[0-9a-f]*$'}, "
	"'bytes': " ARRAY("{'type': 'integer', 'minimum': 0, 'maximum': 255}") ", "
	"'callchain': " ARRAY("{'type': 'string', 'pattern': '^(0x[0-9a-f]{16}|PERF_CONTEXT_.*)$'}") ", "
	"'regs': " OBJECT("'abi', 'regs'",
		"'abi': " STRING ", 'regs': {'type': 'object', 'additionalProperties': " ADDRESS "}") ", "
	"'symbol': " OBJECT("'name', 'offset', 'dso'",
		"'name': {'type': ['string', 'null']}, 'name_hex': " HEX ", 'offset': " INT64 ", "
		"'dso': {'type': ['string', 'null']}, 'dso_hex': " HEX) ", "
	"'events': " ARRAY(OBJECT("'name', 'attr'",
		"'name': " STRING ", 'attr': {'type': 'object'}, 'added': {'type': 'object'}, "
		"'fds': " INTEGER))
	"}";

/* Those that are split into parts come from their tables. */
static const char sample_keys[] = "{"
	"'identifier': " INT64 ", 'ip': " ADDRESS ", 'pid': " INTEGER ", 'tid': " INTEGER ", "
	"'time': " INT64 ", 'addr': " ADDRESS ", 'id': " INT64 ", 'stream_id': " INT64 ", "
	"'cpu': " INTEGER ", 'period': " INT64 ", 'read': " OBJECT("", COUNTS) ", "
	"'callchain': " REF("callchain") ", 'raw': {'type': 'object'}, 'data': " REF("bytes") ", "
	"'names': {'type': 'object', 'additionalProperties': " STRING "}, "
	"'branch_hw_idx': " INT64 ", 'regs_user': " REF("regs") ", 'regs_intr': " REF("regs") ", "
	"'stack_user': " OBJECT("'size', 'dyn_size', 'hex'",
		"'size': " INT64 ", 'dyn_size': " INT64 ", 'hex': " HEX) ", "
	"'weight': " INT64 ", 'transaction': " INT64 ", 'phys_addr': " ADDRESS ", "
	"'cgroup': " INT64 ", 'data_page_size': " INT64 ", 'code_page_size': " INT64 ", "
	"'aux': " OBJECT("'size', 'hex'", "'size': " INT64 ", 'hex': " HEX) ", "
	"'comm': {'type': ['string', 'null']}, 'comm_hex': " HEX ", "
	"'symbol': " REF("symbol") ", 'frames': " ARRAY(REF("symbol"))
	"}";

static const char line_keys[] = "{"
	"'type': {'type': 'string', 'pattern': '^(PERF_RECORD|PERF2JSON)_[A-Z0-9_]+$'}, "
	"'misc': " STRING ", 'misc_flags': " ARRAY(STRING) ", 'event': " STRING ", "
	"'synthetic': {'const': true}, 'record': {'type': 'object'}, 'sample': " REF("sample") ", "
	"'error': " STRING ", 'tags': {'type': 'object'}"
	"}";

static const char *const meta_lines[][2] = {
	{ "PERF2JSON_START", OBJECT("'version', 'events'",
		"'version': " STRING ", 'kernel': " STRING ", 'hostname': " STRING ", "
		"'arch': " STRING ", 'pid': " INTEGER ", "
		"'clock': " OBJECT("'time', 'realtime'", "'time': " INT64 ", 'realtime': " INT64) ", "
		"'events': " REF("events") ", 'added': " REF("events")) },
	{ "PERF2JSON_WARNING", OBJECT("'fields', 'message', 'hint'", PROBLEM) },
	{ "PERF2JSON_ERROR", OBJECT("'stage', 'fields', 'message', 'hint'",
		"'stage': " STRING ", 'errno': " STRING ", " PROBLEM) },
	{ "PERF2JSON_SUMMARY", OBJECT("'records', 'samples', 'lost', 'late', 'events'",
		"'records': " INT64 ", 'samples': " INT64 ", 'lost': " INT64 ", "
		"'lost_is_lower_bound': " BOOLEAN ", 'lost_uncounted': " BOOLEAN ", "
		"'late': " INT64 ", 'throttled': " INT64 ", "
		"'undecodable': " INT64 ", 'status': " INTEGER ", "
		"'events': " ARRAY(OBJECT("'name', 'samples', 'lost'",
			"'name': " STRING ", 'count': " INT64 ", 'samples': " INT64 ", "
			"'lost': " INT64))) },
};

static const char *const member_types[] = {
	[MEMBER_U16] = INTEGER,
	[MEMBER_U32] = INTEGER,
	[MEMBER_PID] = INTEGER,
	[MEMBER_U64] = INT64,
	[MEMBER_TIME] = INT64,
	[MEMBER_ADDRESS] = ADDRESS,
	[MEMBER_TAG] = HEX,
	[MEMBER_TEXT] = STRING,
	[MEMBER_ADDRESSES] = REF("callchain"),
	[MEMBER_NAMESPACES] = ARRAY(OBJECT("'dev', 'inode'",
		"'name': " STRING ", 'dev': " INT64 ", 'inode': " INT64)),
	[MEMBER_BUILD_ID_SIZE] = INTEGER,
	[MEMBER_BUILD_ID] = HEX,
	[MEMBER_POKED] = HEX,
};

static const char *const part_types[] = {
	[PART_NUMBER] = INTEGER,
	[PART_BIT] = BOOLEAN,
	[PART_CHOICE] = STRING,
	[PART_FLAGS] = ARRAY(STRING),
};

/* clang-format on */

static json_t *parts_schema(const char *other_keys, const struct part *parts)
{
	json_t *properties = schema_literal(other_keys);

	for (const struct part *part = parts; part->name; part++)
		json_object_set_new(properties, part->name, schema_literal(part_types[part->kind]));
	return schema_object(properties, NULL);
}

static json_t *sample_schema(void)
{
	const char *branch = "{'from': " ADDRESS ", 'to': " ADDRESS ", 'counters': " INT64 "}";
	json_t *properties = schema_literal(sample_keys);

	json_object_set_new(properties, "branch_stack",
			    schema_array(parts_schema(branch, branch_parts)));
	json_object_set_new(properties, "data_src",
			    parts_schema("{'val': " INT64 "}", data_src_parts));
	json_object_set_new(properties, "weight_struct", parts_schema("{}", weight_parts));
	return schema_object(properties, NULL);
}

static json_t *body_schema(const struct record_layout *layout)
{
	json_t *properties = schema_literal("{'data': " REF("bytes") "}");

	for (const struct member *m = layout->members; m->name; m++) {
		AUTO_FREE char *hex = mem_printf("%s_hex", m->name);

		if (m->kind == MEMBER_COUNTS)
			json_object_update_new(properties, schema_literal("{" COUNTS "}"));
		else
			json_object_set_new(properties, m->name,
					    schema_literal(member_types[m->kind]));
		if (m->kind == MEMBER_TEXT)
			json_object_set_new(properties, hex, schema_literal(HEX));
	}
	return schema_describe(schema_object(properties, NULL), layout->doc);
}

static json_t *when_type(const char *type, json_t *body)
{
	return json_pack("{s{s{s{ss}}} s{s{so}}}", "if", "properties", "type", "const", type,
			 "then", "properties", "record", body);
}

json_t *schema_output(void)
{
	json_t *schema = schema_object(schema_literal(line_keys), "['type', 'sample']");
	json_t *all_defs = schema_literal(defs), *bodies = json_array();

	json_object_set_new(all_defs, "sample", sample_schema());
	for (u32 type = 1; type < PERF_RECORD_MAX; type++)
		json_array_append_new(bodies, when_type(names_name(&record_names, type),
							body_schema(&record_layouts[type])));
	for (size_t i = 0; i < ARRAY_SIZE(meta_lines); i++)
		json_array_append_new(
			bodies, when_type(meta_lines[i][0], schema_literal(meta_lines[i][1])));
	json_object_set_new(schema, "allOf", bodies);
	json_object_set_new(schema, "$defs", all_defs);
	return schema_describe(schema,
			       "One line of a run or of decode. A later release may add keys.");
}
