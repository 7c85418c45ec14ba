#include "lib/inspect/schema_output.h"

#include "lib/abi/names.h"
#include "lib/inspect/schema_lines.h"
#include "lib/record/frame.h"
#include "lib/record/members.h"
#include "lib/record/sample_fields.h"
#include "lib/record/sample_values.h"
#include "lib/script/lines.h"

/* Short names, to keep the tables below readable. */
#define REF SCHEMA_DEF
#define INT64 SCHEMA_INT64
#define ADDRESS SCHEMA_ADDRESS
#define HEX SCHEMA_HEX
#define INTEGER SCHEMA_INTEGER
#define STRING SCHEMA_STRING
#define BOOLEAN SCHEMA_BOOLEAN
#define ARRAY SCHEMA_ARRAY
#define OBJECT SCHEMA_OBJECT

/* clang-format off */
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
		"'abi': " STRING ", 'regs': {'type': 'object', 'additionalProperties': " ADDRESS "}, "
		"'simd': " OBJECT("'abi', 'vectors', 'predicates'", "'abi': " STRING ", "
			"'vectors': " ARRAY(ARRAY(ADDRESS)) ", 'predicates': " ARRAY(ARRAY(ADDRESS)))) ", "
	"'events': " ARRAY(OBJECT("'name', 'attr'",
		"'name': " STRING ", 'attr': {'type': 'object'}, 'added': {'type': 'object'}, "
		"'group': " STRING ", 'fds': " INTEGER))
	"}";

static const char line_keys[] = "{"
	"'type': {'type': 'string', 'pattern': '^(PERF_RECORD|PERF2JSON)_[A-Z0-9_]+$'}, "
	"'misc': " STRING ", 'misc_flags': " ARRAY(STRING) ", 'event': " STRING ", "
	"'synthetic': {'const': true}, 'record': {'type': 'object'}, 'sample': " REF("sample") ", "
	"'error': " STRING ", 'tags': {'type': 'object'}, 'variant': {'type': 'object'}"
	"}";

static const char *const meta_lines[][2] = {
	{ "PERF2JSON_START", OBJECT("'version', 'events'",
		"'version': " STRING ", 'kernel': " STRING ", 'hostname': " STRING ", "
		"'arch': " STRING ", 'pid': " INTEGER ", "
		"'clock': " OBJECT("'time', 'realtime'", "'time': " INT64 ", 'realtime': " INT64) ", "
		"'events': " REF("events") ", 'added': " REF("events")) },
	{ "PERF2JSON_WARNING", OBJECT("'fields', 'message', 'hint'", PROBLEM) },
	{ "PERF2JSON_ERROR", OBJECT("'stage', 'fields', 'message', 'hint'",
		"'stage': " STRING ", 'errno': " STRING ", 'attr_size': " INTEGER ", "
		"'kernel_lacks': {'const': true}, " PROBLEM) },
	{ "PERF2JSON_SUMMARY", OBJECT("'records', 'samples', 'lost', 'late', 'events'",
		"'records': " INT64 ", 'samples': " INT64 ", 'lost': " INT64 ", "
		"'lost_is_lower_bound': " BOOLEAN ", 'lost_uncounted': " BOOLEAN ", "
		"'lost_added': " INT64 ", 'late': " INT64 ", 'throttled': " INT64 ", "
		"'undecodable': " INT64 ", 'status': " INTEGER ", "
		"'left_out': " OBJECT("'unselected', 'unpaired', 'no_weight', 'limit'",
			"'unselected': " INT64 ", 'unpaired': " INT64 ", "
			"'no_weight': " INT64 ", 'limit': " INT64) ", "
		"'events': " ARRAY(OBJECT("'name', 'samples', 'lost'",
			"'name': " STRING ", 'count': " INT64 ", 'samples': " INT64 ", "
			"'lost': " INT64 ", 'time_enabled': " INT64 ", 'time_running': " INT64))) },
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
	[PART_NAME] = STRING,
	[PART_FLAGS] = (ARRAY(STRING)),
};

/* clang-format on */

static const char *number_schema(enum value_kind kind)
{
	if (kind == VALUE_ADDRESS)
		return ADDRESS;
	return kind == VALUE_BOOL ? BOOLEAN : kind <= VALUE_SIGNED ? INTEGER : INT64;
}

static json_t *sample_schema(void)
{
	json_t *properties = json_object();

	for (const struct sample_field *field = sample_fields; field->key; field++) {
		json_t *schema = schema_literal(field->schema ?: number_schema(field->kind));
		json_t *members =
			json_object_get(json_object_get(schema, "items") ?: schema, "properties");

		for (const struct part *part = field->parts; part && part->name; part++)
			json_object_set_new(members, part->name,
					    schema_literal(part_types[part->kind]));
		json_object_set_new(properties, field->key, schema_describe(schema, field->doc));
	}
	json_object_set_new(properties, "comm_hex", schema_literal(HEX));
	return schema_object(properties, NULL);
}

static json_t *body_schema(u32 type)
{
	const struct record_body *body = &record_bodies[type];
	json_t *properties = schema_literal(type == PERF_RECORD_AUX ? "{'data': {'anyOf': [" HEX
								      ", " REF("bytes") "]}}"
								    : "{'data': " REF("bytes") "}");

	for (const struct member *m = body->members; m->name; m++) {
		AUTO_FREE char *hex = mem_printf("%s_hex", m->name);

		if (m->kind == MEMBER_COUNTS)
			json_object_update_new(properties, schema_literal("{" SCHEMA_COUNTS
									  ", " SCHEMA_TOTAL "}"));
		else
			json_object_set_new(properties, m->name,
					    schema_literal(member_types[m->kind]));
		if (m->choices || m->flags)
			json_object_set_new(
				properties, "names",
				schema_literal("{'type': 'object', 'additionalProperties': " STRING
					       "}"));
		if (m->kind == MEMBER_TEXT)
			json_object_set_new(properties, hex, schema_literal(HEX));
	}
	return schema_describe(schema_object(properties, NULL), body->doc);
}

static json_t *when_type(const char *type, json_t *body)
{
	return json_pack("{s{s{s{ss}}} s{s{so}}}", "if", "properties", "type", "const", type,
			 "then", "properties", "record", body);
}

json_t *schema_output(void)
{
	json_t *typed = schema_object(schema_literal(line_keys), "['type', 'sample']");
	json_t *all_defs = schema_literal(defs), *bodies = json_array();

	json_object_set_new(all_defs, "symbol", schema_literal(frame_schema));
	json_object_set_new(all_defs, "sample", sample_schema());
	for (u32 type = 1; type < PERF_RECORD_MAX; type++)
		json_array_append_new(
			bodies, when_type(names_name(&record_names, type), body_schema(type)));
	for (size_t i = 0; i < ARRAY_SIZE(meta_lines); i++)
		json_array_append_new(
			bodies, when_type(meta_lines[i][0], schema_literal(meta_lines[i][1])));
	json_array_append_new(bodies, when_type("PERF2JSON_STEP", lines_step_schema()));
	json_array_append_new(bodies, when_type("PERF2JSON_SIGNAL", lines_signal_schema()));
	json_object_set_new(typed, "allOf", bodies);

	json_t *schema =
		json_pack("{ss s{s[s]} so so so}", "type", "object", "if", "required", "type",
			  "then", typed, "else", schema_lines_add(all_defs), "$defs", all_defs);

	return schema_describe(
		schema, "One line of a run, decode, trace or diff. A later release may add keys.");
}
