#include "lib/pair/sched_events.h"

#include "lib/pair/rules.h"

static const struct trace_field *field_of(const struct source *source, const char *name,
					  enum field_kind kind)
{
	const struct trace_field *field = trace_format_field(source->format, name);

	return field && field->kind == kind ? field : NULL;
}

static struct sched_event classify(const struct source *source, bool runq)
{
	const char *name = source->format && !strcmp(source->format->system, "sched")
				   ? source->format->name
				   : "";
	struct sched_event event = { 0 };

	if (!strcmp(name, "sched_switch")) {
		event = (struct sched_event){ EVENT_SWITCH,
					      field_of(source, "prev_pid", FIELD_NUMBER),
					      field_of(source, "prev_comm", FIELD_TEXT),
					      field_of(source, "prev_state", FIELD_NUMBER),
					      field_of(source, "next_pid", FIELD_NUMBER) };
		event.kind = event.state && event.next_pid ? event.kind : EVENT_OTHER;
	} else if (runq && (!strcmp(name, "sched_wakeup") || !strcmp(name, "sched_wakeup_new") ||
			    !strcmp(name, "sched_waking"))) {
		event = (struct sched_event){ EVENT_WAKEUP, field_of(source, "pid", FIELD_NUMBER),
					      field_of(source, "comm", FIELD_TEXT) };
	}
	if (!event.pid || !event.comm)
		return (struct sched_event){ 0 };
	event.common_pid = field_of(source, "common_pid", FIELD_NUMBER);
	return event;
}

/*
 * Refuses a sched_switch event that could miss the end of a wait, since the wait would then seem to
 * last until a later switch.
 */
static struct error *check_switches(const struct source *source)
{
	struct error *err = NULL;

	if (pair_rules_loses_threads(source))
		err = error_hint(
			error_new(ERROR_REQUEST, "a wait may end on a CPU that is not watched"),
			"watch every CPU, or pair in the run itself and without --exact");
	else if (!sched_events_have_records(source) && (source->filter || source->is_on_some_cpus))
		err = error_hint(
			error_new(ERROR_REQUEST, "nothing would show when a thread runs again"),
			"set context_switch and sample_id_all in its attr");
	return error_event(err, source->name);
}

struct error *sched_events_find(struct sched_events *events, const struct catalog *catalog,
				bool runq)
{
	bool has_wakeups = false;

	events->count = catalog->count;
	events->items = mem_array(catalog->count, sizeof(*events->items));
	for (size_t i = 0; i < catalog->count; i++) {
		struct source *source = catalog->sources[i];
		enum sched_kind kind = (events->items[i] = classify(source, runq)).kind;

		if (!kind)
			continue;

		struct error *err = pair_rules_need(source, PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
								    PERF_SAMPLE_RAW)
					    ?: pair_rules_need_every_hit(source, "waits");

		if (!err && kind == EVENT_SWITCH)
			err = check_switches(source);
		if (err)
			return err;
		source->only_enters = source->serves_waits = true;
		has_wakeups |= kind == EVENT_WAKEUP;
		if (kind == EVENT_SWITCH)
			events->switches = events->switches ?: source;
	}
	if (events->switches && (has_wakeups || !runq))
		return NULL;
	return error_hint(error_new(ERROR_REQUEST, "--pair=%s needs samples of sched:%s",
				    runq ? "runq" : "offcpu",
				    events->switches ? "sched_wakeup" : "sched_switch"),
			  "record with perf record -a -e "
			  "sched:sched_switch,sched:sched_wakeup,sched:sched_wakeup_new");
}
