/* The scheduler's tracepoints that waits are measured from, and the fields of their payloads. */
#pragma once

#include "lib/base/error.h"
#include "lib/record/source.h"
#include "lib/trace/field.h"

enum sched_kind {
	EVENT_OTHER,
	EVENT_SWITCH,
	EVENT_WAKEUP
};

struct sched_event {
	enum sched_kind kind;
	const struct trace_field *pid, *comm; /* of the thread that leaves, or is woken */
	const struct trace_field *state, *next_pid;
	const struct trace_field *common_pid;
};

struct sched_events {
	struct sched_event *items; /* by source; the owner frees the array */
	size_t count;
	const struct source *switches; /* the first sched_switch */
};

/* Refuses a run or a recording whose events cannot show waits. Only runq needs the wakeups. */
struct error *sched_events_find(struct sched_events *events, const struct catalog *catalog,
				bool runq);

static inline const struct sched_event *sched_events_of(const struct sched_events *events,
							const struct record *rec)
{
	static const struct sched_event other;

	if (rec->type != PERF_RECORD_SAMPLE || !rec->payload_fits || rec->error ||
	    rec->source->index >= events->count)
		return &other;
	return &events->items[rec->source->index];
}

static inline u64 sched_events_number(const struct record *rec, const struct trace_field *field)
{
	struct bytes value;

	return field_locate(field, rec->sample.raw, &value) ? field_load(field, value.data) : 0;
}

/* Whether SWITCH records of @source tell when a thread gets a CPU. */
static inline bool sched_events_have_records(const struct source *source)
{
	return source->attr.flags & ATTR_CONTEXT_SWITCH && source->attr.flags & ATTR_SAMPLE_ID_ALL;
}
