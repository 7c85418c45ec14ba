#include "lib/output/meta.h"

static void member_text(struct buffer *w, const char *name, const char *text)
{
	if (!text)
		return;
	jsonw_name(w, name);
	jsonw_string(w, text);
}

static void member_number(struct buffer *w, const char *name, u64 value)
{
	jsonw_name(w, name);
	jsonw_u64(w, value);
}

void meta_start(struct buffer *w, const struct pipeline_start *start)
{
	member_text(w, "version", VERSION);
	member_text(w, "kernel", start->kernel);
	member_text(w, "hostname", start->hostname);
	member_text(w, "arch", start->arch->name);
	if (start->pid) {
		jsonw_key(w, "pid");
		jsonw_s32(w, start->pid);
	}
	if (start->wall_time) {
		buffer_literal(w, "\"clock\":{\"time\":");
		jsonw_s64(w, (s64)(start->clock_time - start->origin));
		member_number(w, "realtime", start->wall_time);
		jsonw_close(w, '}');
	}
	jsonw_key(w, "events");
	jsonw_value(w, start->events);
	if (json_array_size(start->own_events)) {
		jsonw_key(w, "added");
		jsonw_value(w, start->own_events);
	}
}

void meta_error(struct buffer *w, const struct error *err)
{
	if (err->kind != ERROR_NONE) {
		member_text(w, "stage", error_stage_name(error_stage_of(err)));
		member_text(w, "errno", err->code ? error_code_name(err->code) : NULL);
	}
	member_text(w, "event", err->event);
	member_text(w, "where", err->where);
	buffer_literal(w, "\"fields\":[");
	for (size_t i = 0; i < err->fields.count; i++)
		jsonw_string(w, err->fields.items[i]);
	jsonw_close(w, ']');
	member_text(w, "message", err->message);
	member_text(w, "hint", err->hint ? err->hint : "");
}

void meta_summary(struct buffer *w, const struct pipeline *pipeline)
{
	const struct tally *tally = &pipeline->tally;
	const struct catalog *catalog = &pipeline->catalog;

	member_number(w, "records", tally->records);
	member_number(w, "samples", tally->samples);
	member_number(w, "lost", pipeline->ledger.lost);
	jsonw_key(w, "lost_is_lower_bound");
	jsonw_bool(w, pipeline->ledger.is_lower_bound);
	jsonw_key(w, "lost_uncounted");
	jsonw_bool(w, pipeline->ledger.is_uncounted);
	member_number(w, "late", tally->late);
	member_number(w, "throttled", tally->throttled);
	member_number(w, "undecodable", tally->undecodable);
	if (tally->has_status) {
		jsonw_key(w, "status");
		jsonw_s32(w, tally->status);
	}
	buffer_literal(w, "\"events\":[");
	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];

		if (source->hidden)
			continue;
		jsonw_open(w, '{');
		member_text(w, "name", source->name);
		if (source->counted)
			member_number(w, "count", source->count);
		member_number(w, "samples", source->samples);
		member_number(w, "lost", ledger_lost_by(&pipeline->ledger, source));
		jsonw_close(w, '}');
	}
	jsonw_close(w, ']');
}
