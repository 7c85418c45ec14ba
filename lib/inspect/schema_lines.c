#include "lib/inspect/schema_lines.h"

#include "lib/syscall/call_line.h"

/* Short names, to keep the table below readable. */
#define REF SCHEMA_DEF
#define INT64 SCHEMA_INT64
#define INTEGER SCHEMA_INTEGER
#define STRING SCHEMA_STRING
#define STRING_OR_NULL SCHEMA_STRING_OR_NULL
#define ARRAY SCHEMA_ARRAY
#define OBJECT SCHEMA_OBJECT

/* clang-format off */
#define OR_NULL(schema) "{'anyOf': [" schema ", {'type': 'null'}]}"
#define MAP(values) "{'type': 'object', 'additionalProperties': " values "}"
#define INT64_OR_ADDRESS "{'anyOf': [" INT64 ", " SCHEMA_ADDRESS "]}"
#define SAMPLE_KEY(key) "'" key "': " REF("sample/properties/" key)

#define THREAD_KEYS \
	SAMPLE_KEY("time") ", " SAMPLE_KEY("pid") ", " SAMPLE_KEY("tid") ", " SAMPLE_KEY("comm") ", " \
	SAMPLE_KEY("comm_hex") ", " SAMPLE_KEY("frames") ", " SAMPLE_KEY("frames_cut") ", " \
	SAMPLE_KEY("context") ", 'tags': {'type': 'object'}, 'variant': {'type': 'object'}"
#define THREAD_REQUIRED "'time', 'pid', 'tid'"

#define LAYOUT \
	"{'anyOf': [" OBJECT("'type', 'offset', 'size', 'signed'", "'type': " STRING ", " \
		"'offset': " INTEGER ", 'size': " INTEGER ", 'signed': " SCHEMA_BOOLEAN) ", " \
	OBJECT("'fields'", "'fields': " ARRAY(STRING)) ", {'type': 'null'}]}"

#define ANSWER OBJECT("'error', 'steps'", \
	"'error': " OR_NULL(OBJECT("'stage', 'errno'", \
		"'stage': " STRING ", 'errno': " STRING_OR_NULL ", 'event': " STRING_OR_NULL)) ", " \
	"'steps': " ARRAY(OBJECT("'step', 'do', 'errno', 'unmet'", \
		"'step': {}, 'inner': " ARRAY(INTEGER) ", 'round': " INTEGER ", " \
		"'copy': " INTEGER ", 'cpu': " INTEGER ", " \
		"'do': " STRING ", 'errno': " STRING_OR_NULL ", 'unmet': " SCHEMA_BOOLEAN)))

static const struct {
	const char *name, *doc, *schema;
} lines[] = {
	{ "trace_call", "A system call, from trace.",
	  OBJECT(THREAD_REQUIRED ", 'syscall', 'args', 'names', 'ret', 'errno', 'duration'",
		THREAD_KEYS ", 'syscall': " STRING ", 'args': " OR_NULL(MAP(INT64_OR_ADDRESS)) ", "
		"'names': " MAP("{'type': ['string', 'array'], 'items': " STRING_OR_NULL "}") ", "
		CALL_LINE_MARKS ", 'ret': " OR_NULL(INT64_OR_ADDRESS) ", "
		"'errno': " STRING_OR_NULL ", 'duration': " OR_NULL(INT64) ", "
		SAMPLE_KEY("unpaired") ", " SAMPLE_KEY("unfinished")) },
	{ "trace_signal", "A delivered signal, from trace.",
	  OBJECT(THREAD_REQUIRED ", 'signal'", THREAD_KEYS ", 'signal': " STRING) },
	{ "trace_killed", "A killed thread, from trace.",
	  OBJECT(THREAD_REQUIRED ", 'killed'", THREAD_KEYS ", " CALL_LINE_KILLED) },
	{ "diff_layout", "A difference in a tracepoint, from diff.",
	  OBJECT("'event', 'field', 'change', 'old', 'new'",
		"'event': " STRING ", 'field': " STRING_OR_NULL ", "
		"'change': {'enum': ['added', 'removed', 'moved', 'retyped']}, "
		"'old': " LAYOUT ", 'new': " LAYOUT) },
	{ "diff_answer", "A difference in the answers to a request, from diff.",
	  OBJECT("'variant', 'variants', 'old', 'new'",
		"'variant': {'type': 'object'}, 'variants': " INTEGER ", "
		"'old': " ANSWER ", 'new': " ANSWER) },
};
/* clang-format on */

json_t *schema_lines_add(json_t *defs)
{
	json_t *any = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		json_object_set_new(defs, lines[i].name,
				    schema_describe(schema_literal(lines[i].schema), lines[i].doc));
		json_array_append_new(any, schema_ref(lines[i].name));
	}
	return json_pack("{so}", "anyOf", any);
}
