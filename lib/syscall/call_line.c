#include "lib/syscall/call_line.h"

#include "lib/json/jsonw.h"
#include "lib/trace/payload.h"

/* The kernel returns an errno as a result from -1 down to this. */
#define LOWEST_ERROR (-4095)

/* The smallest size of a page. */
#define PAGE_MIN 4096

/* The sample's fields that a line leaves out, since ->members has the same facts. */
#define REPLACED_FIELDS (PERF_SAMPLE_RAW | SAMPLE_DATA | SAMPLE_NAMES | SAMPLE_ENTRY)

/* What is known to be wrong with one argument's text. */
struct marks {
	bool is_cut, is_uncertain;
};

static void begin_line(struct call_line *line)
{
	line->members.count = 0;
	buffer_clear(&line->names);
	values_open(&line->members, "record", VALUE_OBJECT);
}

/* Returns whether the list is cut. */
static bool describe_argv(struct values *out, const struct traced_call *call,
			  const struct argument *argument, u64 address)
{
	const struct call_text *text =
		texts_find(call->texts, call->tid, call->number, TEXT_ARGV, 0);

	if (!text || !text->bytes.data)
		return false;

	size_t array = values_open(out, argument->field.name, VALUE_ARRAY);

	out->items[array].hex_key = argument->hex_name;
	for (u64 next = 1; text && text->bytes.data && next <= TEXT_ARGV_MAX; next++) {
		values_bytes(out, NULL, VALUE_TEXT, text->bytes);
		text = text->is_cut
			       ? NULL
			       : texts_find(call->texts, call->tid, call->number, TEXT_ARGV, next);
	}
	values_close(out, array);

	/*
	 * A kprobe reads null from a page that is not in memory. So a null pointer proves the end
	 * of argv only if an earlier pointer was read from the same page.
	 */
	return !text || !text->ends_argv || (address + sizeof(u64) * text->key) % PAGE_MIN == 0;
}

static struct marks describe_text(struct values *out, const struct traced_call *call,
				  const struct argument *argument, u64 address)
{
	if (argument->text == TEXT_ARGV)
		return (struct marks){ .is_cut = describe_argv(out, call, argument, address) };

	bool is_socket = argument->text == TEXT_SOCKET;
	const struct call_text *text =
		texts_find(call->texts, call->tid, call->number,
			   is_socket ? TEXT_SOCKET : TEXT_PATH, is_socket ? 0 : address);

	if (!text || !text->bytes.data)
		return (struct marks){ 0 };
	values_bytes(out, argument->field.name, VALUE_TEXT, text->bytes)->hex_key =
		argument->hex_name;
	return (struct marks){ text->is_cut, text->is_uncertain };
}

/* Lists the arguments that have a bit in @positions under @key, unless there are none. */
static void list_arguments(struct values *out, const char *key, const struct signature *signature,
			   unsigned int positions)
{
	if (!positions)
		return;

	size_t array = values_open(out, key, VALUE_ARRAY);

	for (; positions; positions &= positions - 1)
		values_text(out, NULL, signature->arguments[__builtin_ctz(positions)].field.name);
	values_close(out, array);
}

static void describe_names(struct call_line *line, const struct traced_call *call,
			   const u64 *values)
{
	const struct signature *signature = call->signature;
	struct values *out = &line->members;
	size_t ends[SYSCALL_ARGUMENTS + 1] = { 0 };
	size_t object = values_open(out, "names", VALUE_OBJECT);
	unsigned int cut = 0, uncertain = 0;

	/* Write all the names before pointing to any, since the buffer may move as it grows. */
	for (size_t i = 0; i < signature->count; i++) {
		if (signature->arguments[i].names)
			argument_names_write(signature->arguments[i].names, values, &line->names);
		ends[i + 1] = buffer_size(&line->names);
	}
	for (size_t i = 0; i < signature->count; i++) {
		const struct argument *argument = &signature->arguments[i];
		struct marks marks = { 0 };

		if (argument->text)
			marks = describe_text(out, call, argument, values[i]);
		else if (ends[i + 1] > ends[i])
			values_bytes(out, argument->field.name, VALUE_TEXT,
				     (struct bytes){ (const u8 *)line->names.start + ends[i],
						     ends[i + 1] - ends[i] });
		cut |= (unsigned int)marks.is_cut << i;
		uncertain |= (unsigned int)marks.is_uncertain << i;
	}
	values_close(out, object);
	list_arguments(out, "cut", signature, cut);
	list_arguments(out, "uncertain", signature, uncertain);
}

static void describe_arguments(struct call_line *line, const struct traced_call *call)
{
	struct values *out = &line->members;
	size_t object = values_open(out, "args", VALUE_OBJECT);
	u64 values[SYSCALL_ARGUMENTS] = { 0 };

	for (size_t i = 0; i < call->signature->count; i++) {
		const struct trace_field *field = &call->signature->arguments[i].field;

		values[i] = field_extend(call->registers[i], field->width, field->has_sign);
		values_number(out, field->name, payload_number_kind(field), values[i]);
	}
	values_close(out, object);
	describe_names(line, call, values);
}

static void describe_result(struct values *out, const struct traced_call *call)
{
	const s64 result = call->result ? *call->result : 0;
	const bool failed = result < 0 && result >= LOWEST_ERROR;
	const bool is_address = call->signature->returns_address && !failed;

	values_number(out, "ret",
		      !call->result ? VALUE_NULL
		      : is_address  ? VALUE_ADDRESS
				    : VALUE_S64,
		      result);
	values_text(out, "errno", failed ? error_code_name((int)-result) : NULL);
}

void call_line_describe(struct call_line *line, const struct traced_call *call)
{
	struct values *out = &line->members;

	begin_line(line);
	values_text(out, "syscall", call->signature->name);
	if (call->registers) {
		describe_arguments(line, call);
	} else {
		values_text(out, "args", NULL);
		values_open(out, "names", VALUE_OBJECT);
	}
	describe_result(out, call);
	values_close(out, 0);
}

void call_line_describe_signal(struct call_line *line, const struct argument_names *signals,
			       int signal, bool is_killed)
{
	begin_line(line);
	if (signals)
		argument_names_write(signals, (u64[SYSCALL_ARGUMENTS]){ signal }, &line->names);
	if (!buffer_size(&line->names))
		buffer_printf(&line->names, "%d", signal);
	if (is_killed)
		values_number(&line->members, "killed", VALUE_BOOL, true);
	if (signal)
		values_bytes(&line->members, is_killed ? "killed_by" : "signal", VALUE_TEXT,
			     buffer_view(&line->names));
	values_close(&line->members, 0);
}

void call_line_pass(const struct call_line *line, const struct stage *stage, struct record *rec,
		    const char *name)
{
	rec->members = line->members.items;
	rec->event = name;
	rec->shown &= ~REPLACED_FIELDS;
	stage_pass(stage, rec);
}

void call_line_free(struct call_line *line)
{
	values_free(&line->members);
	buffer_free(&line->names);
}

static void add_to_schema(const struct signature *call, json_t *args, json_t *names)
{
	for (size_t i = 0; i < call->count; i++) {
		const struct argument *argument = &call->arguments[i];

		json_object_set_new(args, argument->field.name, schema_literal(SCHEMA_INT64));
		if (argument->text || argument->names)
			json_object_set_new(names, argument->field.name,
					    schema_literal(argument->text == TEXT_ARGV
								   ? SCHEMA_ARRAY(SCHEMA_STRING)
								   : SCHEMA_STRING));
	}
}

/* Takes ownership of @args and @names. */
static json_t *schema_with(const json_t *shared_keys, json_t *args, json_t *names)
{
	json_t *keys = json_copy((json_t *)shared_keys);

	json_object_set_new(keys, "args", schema_object(args, NULL));
	json_object_set_new(keys, "names", schema_object(names, NULL));
	return schema_object(keys, NULL);
}

/* The result has the arguments of all the calls, and under "anyOf" a schema for each call. */
json_t *call_line_schema(struct signatures *signatures)
{
	json_t *args = json_object(), *names = json_object(), *each = json_array();
	AUTO_JSON json_t *keys = schema_literal(
		"{'syscall': " SCHEMA_STRING ", 'ret': " SCHEMA_INT64 ", 'errno': " SCHEMA_STRING
		", 'signal': " SCHEMA_STRING ", " CALL_LINE_MARKS ", " CALL_LINE_KILLED "}");

	json_array_append_new(each, schema_with(keys, json_object(), json_object()));
	for (int is_compat = 0; is_compat < 2; is_compat++) {
		for (size_t i = 0; i < signatures->names[is_compat].count; i++) {
			const struct signature *call =
				signatures_get(signatures, (s32)i, is_compat);

			if (!call->is_selected)
				continue;

			json_t *own_args = json_object(), *own_names = json_object();

			add_to_schema(call, own_args, own_names);
			json_object_update(args, own_args);
			json_object_update(names, own_names);
			json_array_append_new(each, schema_with(keys, own_args, own_names));
		}
	}

	json_t *schema = schema_with(keys, args, names);

	json_object_set_new(schema, "anyOf", each);
	return schema;
}
