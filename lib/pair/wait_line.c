#include "lib/pair/wait_line.h"

/* What the line of every wait shows. */
#define WAIT_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | SAMPLE_COMM)

void wait_line_make(struct wait_line *line, const struct sched_events *events, enum pair_kind kind,
		    const struct record *entry, s32 pid, s32 tid)
{
	const u64 stack = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | SAMPLE_SYMBOL | SAMPLE_FRAMES;
	struct record *rec = &line->rec;
	struct bytes name = { 0 };

	*line = (struct wait_line){ *entry };
	field_locate(sched_events_of(events, rec)->comm, rec->sample.raw, &name);
	if (name.size)
		memcpy(line->comm, name.data, min_u64(name.size, WAIT_COMM_SIZE));
	rec->comm = line->comm;
	rec->source = events->switches;
	rec->event = kind == PAIR_RUNQ ? "runq" : "offcpu";
	rec->payload_fits = false;
	rec->sample_count = 0;
	rec->shown = WAIT_FIELDS | (kind == PAIR_OFFCPU ? rec->shown & stack : 0);
	rec->sample.pid = pid;
	rec->sample.tid = tid;
}

struct record wait_line_of_sleeper(const struct sleeper *sleeper, const struct source *switches)
{
	static const struct record_header no_bytes = { PERF_RECORD_SAMPLE, 0, sizeof(no_bytes) };

	return (struct record){
		.type = PERF_RECORD_SAMPLE,
		.sample = { .fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
			    .time = sleeper->time,
			    .pid = sleeper->pid,
			    .tid = sleeper->tid },
		.wire = (const u8 *)&no_bytes,
		.attr = &switches->attr,
		.source = switches,
		.event = "offcpu",
		.shown = WAIT_FIELDS,
		.comm = sleeper->comm,
	};
}
