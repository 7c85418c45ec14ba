#include "lib/output/chrome/args.h"

#include "lib/record/frame.h"
#include "lib/record/sample_fields.h"

#define ARGUMENT_FIELDS \
	(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_RAW | SAMPLE_NAMES)

void trace_args_describe(struct trace_args *args, const struct record *rec)
{
	args->values.count = 0;
	sample_describe(rec, NULL, ARGUMENT_FIELDS, &args->values);
	if (rec->shown & SAMPLE_SYMBOL && rec->symbol->name) {
		values_text(&args->values, "symbol", rec->symbol->name);
		values_close(&args->values, 0);
	}
	args->raw = value_member(args->values.items, "raw");
	args->names = value_member(args->values.items, "names");
}

/* False for common_* and __syscall_nr, which a trace event's thread and name already tell. */
static bool is_own_field(const struct value *field)
{
	static const char *const common[] = {
		"type", "flags", "preempt_count", "pid", "preempt_lazy_count", "migrate_disable"
	};
	const size_t prefix = strlen("common_");

	if (strncmp(field->key, "common_", prefix))
		return strcmp(field->key, "__syscall_nr");
	for (size_t i = 0; i < ARRAY_SIZE(common); i++)
		if (!strcmp(field->key + prefix, common[i]))
			return false;
	return true;
}

/*
 * A key may appear only once in "args". So a readable form replaces its payload field, and a
 * payload field replaces a sample field of the same name.
 */
void trace_args_write(struct buffer *w, const struct trace_args *args,
		      const struct json_style *style)
{
	value_for_each(member, args->values.items)
		if (member->kind != VALUE_OBJECT && !value_member(args->raw, member->key) &&
		    !value_member(args->names, member->key))
			json_write_member(w, member, style);
	if (args->raw)
		value_for_each(field, args->raw)
			if (is_own_field(field) && !value_member(args->names, field->key))
				json_write_member(w, field, style);
	if (args->names)
		value_for_each(name, args->names)
			json_write_member(w, name, style);
}

/* The call's number in a payload of syscalls or raw_syscalls, and null in any other. */
static const struct value *syscall_number(const struct value *raw)
{
	const struct value *number = value_member(raw, "__syscall_nr");
	size_t fields = 0;

	if (!number && (value_member(raw, "args") || value_member(raw, "ret"))) {
		value_for_each(field, raw)
			fields += is_own_field(field);
		number = fields == 2 ? value_member(raw, "id") : NULL;
	}
	return number && value_is_integer(number) ? number : NULL;
}

bool trace_args_are_syscall(const struct trace_args *entry, const struct trace_args *exit)
{
	const struct value *entered = syscall_number(entry->raw);
	const struct value *left = exit ? syscall_number(exit->raw) : NULL;

	if (!entered || value_member(entry->raw, "ret"))
		return false;
	return !exit || (left && entered->number == left->number && value_member(exit->raw, "ret"));
}

/* What follows "sys_enter_" or "sys_exit_" in @event, or null. */
static const char *syscall_of_event(const char *event)
{
	const char *side = strstr(event, "sys_exit_") ?: strstr(event, "sys_enter_");

	return side ? strchr(side + strlen("sys_"), '_') + 1 : NULL;
}

void trace_args_write_syscall_name(struct buffer *w, const struct trace_args *entry,
				   const char *event)
{
	const struct value *number = syscall_number(entry->raw);
	const struct value *by_number = value_member(entry->names, "id");
	const char *by_event = syscall_of_event(event ?: "");
	bool is_raw = !strcmp(number->key, "id");

	if (is_raw && by_number)
		jsonw_bytes_as_string(w, by_number->bytes);
	else if (!is_raw && by_event)
		jsonw_string(w, by_event);
	else
		buffer_printf(w, "\"syscall_%lld\",", (s64)number->number);
}

void trace_args_write_syscall(struct buffer *w, const struct trace_args *entry,
			      const struct trace_args *exit, const struct json_style *style)
{
	const struct value *number = syscall_number(entry->raw);

	value_for_each(field, entry->raw)
		if (field != number && is_own_field(field))
			json_write_member(w, field, style);
	if (!exit)
		return;

	const struct value *error = value_member(exit->names, "ret");

	json_write_member(w, value_member(exit->raw, "ret"), style);
	if (error) {
		jsonw_key(w, "error");
		json_write_value(w, error, style);
	}
}

void trace_args_write_pair(struct buffer *w, const struct trace_args *entry,
			   const struct trace_args *exit, const struct json_style *style)
{
	buffer_literal(w, "\"entry\":{");
	trace_args_write(w, entry, style);
	jsonw_close(w, '}');
	if (!exit)
		return;
	buffer_literal(w, "\"exit\":{");
	trace_args_write(w, exit, style);
	jsonw_close(w, '}');
}
