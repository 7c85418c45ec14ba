#include "lib/pipeline/notes.h"

static void add_known(struct values *out, const char *key, const char *text)
{
	if (text)
		values_text(out, key, text);
}

void notes_describe_start(const struct pipeline_start *start, struct values *out)
{
	size_t object = values_open(out, NULL, VALUE_OBJECT);

	values_text(out, "version", VERSION);
	add_known(out, "kernel", start->kernel);
	add_known(out, "hostname", start->hostname);
	add_known(out, "arch", start->arch->name);
	if (start->pid)
		values_number(out, "pid", VALUE_SIGNED, start->pid);
	if (start->wall_time) {
		size_t clock = values_open(out, "clock", VALUE_OBJECT);

		values_number(out, "time", VALUE_S64, start->clock_time - start->origin);
		values_number(out, "realtime", VALUE_U64, start->wall_time);
		values_close(out, clock);
	}
	values_json(out, "events", start->events);
	if (json_array_size(start->own_events))
		values_json(out, "added", start->own_events);
	values_close(out, object);
}

void notes_describe_error(const struct error *err, struct values *out)
{
	size_t object = values_open(out, NULL, VALUE_OBJECT);

	if (err->kind != ERROR_NONE) {
		values_text(out, "stage", error_stage_name(error_stage_of(err)));
		add_known(out, "errno", err->code ? error_code_name(err->code) : NULL);
	}
	if (err->kernel_lacks)
		values_number(out, "kernel_lacks", VALUE_BOOL, true);
	if (err->attr_size)
		values_number(out, "attr_size", VALUE_UNSIGNED, err->attr_size);
	add_known(out, "event", err->event);
	add_known(out, "where", err->where);

	size_t fields = values_open(out, "fields", VALUE_ARRAY);

	for (size_t i = 0; i < err->fields.count; i++)
		values_text(out, NULL, err->fields.items[i]);
	values_close(out, fields);
	values_text(out, "message", err->message);
	values_text(out, "hint", err->hint ?: "");
	values_close(out, object);
}

void notes_write_error(struct buffer *w, const struct error *err)
{
	AUTO_VALUES struct values values = { 0 };

	notes_describe_error(err, &values);
	json_write_value(w, values.items, &(struct json_style){ 0 });
}

static void describe_event(const struct source *source, const struct ledger *ledger,
			   struct values *out)
{
	size_t object = values_open(out, NULL, VALUE_OBJECT);

	values_text(out, "name", source->name);
	if (source->counted)
		values_number(out, "count", VALUE_U64, source->count);
	values_number(out, "samples", VALUE_U64, source->samples);
	values_number(out, "lost", VALUE_U64, ledger_lost_by(ledger, source));
	if (source->timed) {
		values_number(out, "time_enabled", VALUE_U64, source->time_enabled);
		values_number(out, "time_running", VALUE_U64, source->time_running);
	}
	values_close(out, object);
}

/* The ledger's other reasons arise only in formats that have no SUMMARY line. */
static void describe_left_out(const struct ledger *ledger, struct values *out)
{
	size_t object = values_open(out, "left_out", VALUE_OBJECT);

	values_number(out, "unselected", VALUE_U64, ledger->left_out[LEFT_OUT_UNSELECTED]);
	values_number(out, "unpaired", VALUE_U64, ledger->left_out[LEFT_OUT_UNPAIRED]);
	values_number(out, "no_weight", VALUE_U64, ledger->left_out[LEFT_OUT_NO_WEIGHT]);
	values_number(out, "limit", VALUE_U64, ledger->left_out[LEFT_OUT_LIMIT]);
	values_close(out, object);
}

void notes_describe_summary(const struct pipeline *pipeline, struct values *out)
{
	const struct tally *tally = &pipeline->tally;
	const struct ledger *ledger = &pipeline->ledger;
	size_t object = values_open(out, NULL, VALUE_OBJECT);

	values_number(out, "records", VALUE_U64, tally->records);
	values_number(out, "samples", VALUE_U64, tally->samples);
	values_number(out, "lost", VALUE_U64, ledger->lost);
	values_number(out, "lost_is_lower_bound", VALUE_BOOL, ledger->is_lower_bound);
	values_number(out, "lost_uncounted", VALUE_BOOL, ledger->is_uncounted);
	values_number(out, "lost_added", VALUE_U64, ledger->own_lost);
	values_number(out, "late", VALUE_U64, tally->late);
	values_number(out, "throttled", VALUE_U64, tally->throttled);
	values_number(out, "undecodable", VALUE_U64, tally->undecodable);
	describe_left_out(ledger, out);
	if (tally->has_status)
		values_number(out, "status", VALUE_SIGNED, tally->status);

	size_t events = values_open(out, "events", VALUE_ARRAY);

	for (size_t i = 0; i < pipeline->catalog.count; i++)
		if (source_is_listed(pipeline->catalog.sources[i]))
			describe_event(pipeline->catalog.sources[i], ledger, out);
	values_close(out, events);
	values_close(out, object);
}
