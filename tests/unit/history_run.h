/*
 * Gives a history to the real pipeline, as the kernel would: through a ring for each CPU, any of
 * which may overflow.
 */
#pragma once

#include "lib/perfdata/header.h"
#include "lib/pipeline/pipeline.h"
#include "tests/unit/history.h"
#include "tests/unit/trace_case.h"

#define WORDS(low, high) ((u32)(low) | (u64)(high) << 32)

/* The sources are the kinds of sample, and then perf2json's own two events. */
enum {
	SOURCE_TASKS = HIT_SAMPLE_KINDS,
	SOURCE_UNWATCHED,
	SOURCES
};

/* How the history is watched. */
struct watch {
	u32 unwatched_cpus; /* a bit for each */
	u32 loss_odds;	    /* one write in this many fills its ring; 0 for no loss */
	bool has_stacks, has_task_records, has_waits;
	bool is_recording, is_sorted;	  /* a sorted recording is one of perf2json's */
	bool filters_entry, filters_exit; /* of each call, by "value != 0" */
};

struct history_ring {
	struct buffer bytes;
	u64 last, before_last; /* the times of the last two records */
	u64 lost;
	bool is_full;
	size_t gap; /* while ->lost is set: an index into the run's gaps */
};

struct history_run {
	const struct history *history;
	const struct watch *watch;
	u64 seed;
	struct pipeline *pipeline;
	struct history_ring rings[CPUS];

	/* The results. */
	char *text;
	bool *is_delivered; /* by hit */
	struct gap *gaps;   /* outside which the pipeline can know that nothing was lost */
	size_t gap_count;
	u64 end;
};

static inline struct trace_format *history_format(enum hit_kind kind)
{
	static const char *const names[HIT_SAMPLE_KINDS][2] = {
		{ "raw_syscalls:sys_enter", "id" },
		{ "raw_syscalls:sys_exit", "id" },
		{ "probe:f", "none" },
		{ "probe:f__return", "none" },
		{ "probe:g", "none" },
		{ "probe:g__return", "none" },
		{ "block:issue", "key" },
		{ "block:complete", "key" },
		{ "sched:sched_switch", "prev_pid" },
		{ "sched:sched_wakeup", "pid" },
	};
	static struct trace_format *formats[HIT_SAMPLE_KINDS];
	bool is_switch = kind == HIT_SWITCH;

	if (formats[kind])
		return formats[kind];

	AUTO_FREE char *body =
		mem_printf(FIELD("int %s", 0, 4, 1) FIELD("int %s", 4, 4, 1)
				   FIELD("char %s[4]", 8, 4, 0) FIELD("int next_pid", 12, 4, 1),
			   names[kind][1], is_switch ? "prev_state" : "value",
			   is_switch ? "prev_comm" : "comm");

	return formats[kind] = case_format(names[kind][0], body, "x86_64");
}

static inline bool hit_is_probe(enum hit_kind kind)
{
	return kind >= HIT_ENTER_F && kind <= HIT_RETURN_G;
}

static inline void history_add_source(struct catalog *catalog, const struct watch *watch, int index)
{
	struct attr attr = { .sample_period = 1,
			     .flags = ATTR_SAMPLE_ID_ALL,
			     .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID |
					    PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW };
	const struct trace_format *format = index < SOURCE_TASKS ? history_format(index) : NULL;
	AUTO_FREE char *name = mem_printf("%s:%s", format ? format->system : "own",
					  format ? format->name : "dummy");

	if (hit_is_probe(index) && watch->has_stacks) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER;
		attr.sample_regs_user = arch_find("x86_64")->stack_reg;
	}
	attr.flags |= index == SOURCE_TASKS && watch->has_task_records ? ATTR_TASK : 0;
	attr.flags |= index == HIT_SWITCH ? ATTR_CONTEXT_SWITCH : 0;

	struct source *source = catalog_add(catalog, name, &attr);

	catalog_add_id(catalog, source, index + 1);
	source->format = format;
	source->hidden = !format;
	source->is_on_some_cpus = watch->unwatched_cpus && format && index != HIT_WAKEUP;
	source->marks_unwatched = watch->unwatched_cpus && index == SOURCE_UNWATCHED;
	if (index <= HIT_RETURN_G && (index % 2 ? watch->filters_exit : watch->filters_entry))
		source->half = (struct half_filter){ "value != 0", .is_own = true };
}

/* The source that writes @hit, or -1 if nothing does. */
static inline int history_source_of(const struct watch *watch, const struct hit *hit)
{
	bool is_watched = !(watch->unwatched_cpus & BIT(hit->cpu));

	if (hit->kind >= HIT_FORK)
		return watch->has_task_records ? SOURCE_TASKS : -1;
	if (hit->kind >= HIT_SWITCH_IN && !is_watched)
		return SOURCE_UNWATCHED;
	if (hit->kind >= HIT_SWITCH && !watch->has_waits)
		return -1;
	if (hit->kind >= HIT_SWITCH_IN)
		return HIT_SWITCH;

	/* Without task records, nothing shows that a thread's functions have ended with it. */
	if (hit_is_probe(hit->kind) && !watch->has_task_records)
		return -1;
	return is_watched || hit->kind == HIT_WAKEUP ? (int)hit->kind : -1;
}

static inline void history_put(struct buffer *out, u32 type, u16 misc, const u64 *body,
			       size_t words, const struct hit *hit, int source)
{
	const u64 trailer[] = { WORDS(hit->pid, hit->tid), hit->time, hit->cpu, source + 1 };
	size_t trailer_size = type == PERF_RECORD_SAMPLE ? 0 : sizeof(trailer);

	buffer_add(out, &(struct record_header){ type, misc, 8 + 8 * words + trailer_size }, 8);
	buffer_add(out, body, 8 * words);
	buffer_add(out, trailer, trailer_size);
}

static inline void history_encode(struct buffer *out, const struct watch *watch,
				  const struct hit *hit, int source)
{
	const u32 *p = hit->payload;
	const u64 sample[] = { source + 1, WORDS(hit->pid, hit->tid), hit->time,
			       hit->cpu,   WORDS(20, p[0]),	      WORDS(p[1], 'a'),
			       0,	   PERF_SAMPLE_REGS_ABI_64,   hit->stack };
	const u64 task[] = { WORDS(p[0], hit->pid), WORDS(p[1], hit->tid), hit->time };
	bool is_probe = hit_is_probe(hit->kind);

	if (hit->kind < HIT_SAMPLE_KINDS)
		history_put(out, PERF_RECORD_SAMPLE,
			    is_probe ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL, sample,
			    is_probe && watch->has_stacks ? 9 : 7, hit, source);
	else if (hit->kind == HIT_SWITCH_IN)
		history_put(out, PERF_RECORD_SWITCH, 0, task, 0, hit, source);
	else if (hit->kind == HIT_SWITCH_OUT)
		history_put(out, PERF_RECORD_SWITCH,
			    PERF_RECORD_MISC_SWITCH_OUT | (p[1] ? 0 : BIT(14)), task, 0, hit,
			    source);
	else if (hit->kind == HIT_EXEC)
		history_put(out, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
			    (u64[]){ WORDS(p[0], p[1]), 'a' }, 2, hit, source);
	else
		history_put(out, hit->kind == HIT_FORK ? PERF_RECORD_FORK : PERF_RECORD_EXIT, 0,
			    task, 3, hit, source);
}

/* The kernel writes a LOST in front of the ring's next record, and stamps it after that record. */
static inline void history_write(struct history_run *run, const struct hit *hit, int source)
{
	const struct watch *watch = run->watch;
	struct history_ring *ring = &run->rings[hit->cpu];
	struct hit stamp = *hit;

	stamp.time++;
	if (ring->lost && !watch->is_sorted)
		history_put(&ring->bytes, PERF_RECORD_LOST, 0, (u64[]){ source + 1, ring->lost }, 2,
			    &stamp, source);
	history_encode(&ring->bytes, watch, hit, source);
	if (ring->lost && watch->is_sorted)
		history_put(&ring->bytes, PERF_RECORD_LOST, 0, (u64[]){ source + 1, ring->lost }, 2,
			    &stamp, source);
	if (ring->lost)
		run->gaps[ring->gap].to =
			min_u64(run->gaps[ring->gap].to, hit->time + 2 * watch->is_recording);
	ring->lost = 0;
	ring->before_last = ring->last;
	ring->last = hit->time;
}

static inline void history_offer(struct history_run *run, size_t index)
{
	const struct watch *watch = run->watch;
	const struct hit *hit = &run->history->hits[index];
	struct history_ring *ring = &run->rings[hit->cpu];
	int source = history_source_of(watch, hit);

	if (source < 0)
		return;

	/* A small record may fit where a larger one did not. */
	ring->is_full &= !ring->lost || unit_random(&run->seed) % 30;
	if (!ring->is_full) {
		history_write(run, hit, source);
		run->is_delivered[index] = true;
		ring->is_full = watch->loss_odds && !(unit_random(&run->seed) % watch->loss_odds);
		ring->gap = run->gap_count;
		if (ring->is_full)
			*MEM_PUSH(run->gaps, run->gap_count) =
				(struct gap){ watch->is_recording ? ring->before_last : ring->last,
					      GAP_FOR_EVER };
	} else {
		ring->lost++;
	}
}

/* Empties the rings at @now. A recording does not tell that a ring was full. */
static inline void history_drain(struct history_run *run, u64 now)
{
	bool is_live = !run->watch->is_recording;

	for (size_t cpu = 0; cpu < CPUS; cpu++) {
		struct history_ring *ring = &run->rings[cpu];
		size_t size = buffer_size(&ring->bytes);

		if (!size)
			continue;

		struct batch *batch = batch_new(run->pipeline->catalog.sources[0], size);

		memcpy(batch->data, ring->bytes.start, size);
		ring->bytes.pos = ring->bytes.start;
		batch->ring = is_live ? cpu : 0;
		batch->full_until = is_live && ring->is_full ? now : 0;
		if (ring->is_full && (is_live || !ring->lost))
			run->gaps[ring->gap].to = now;
		ring->is_full = false;
		pipeline_add(run->pipeline, batch);
	}
	if (is_live)
		pipeline_release(run->pipeline, now);
}

/* A ring that ends with unreported loss has only its total to show for it. */
static inline void history_end_run(struct history_run *run)
{
	struct pipeline *pipeline = run->pipeline;

	run->end = run->history->time + 5;
	history_drain(run, run->end);
	if (run->watch->is_recording)
		run->end = pipeline->newest;
	else
		pipeline_add_gap(pipeline, (struct gap){ run->end, GAP_FOR_EVER });
	for (size_t cpu = 0; cpu < CPUS; cpu++) {
		struct history_ring *ring = &run->rings[cpu];

		if (ring->lost && run->watch->is_recording)
			history_write(run, &(struct hit){ HIT_EXIT, run->end, .cpu = (int)cpu },
				      SOURCE_TASKS);
	}
	history_drain(run, run->end);
	pipeline_release(pipeline, PIPELINE_EVERYTHING);
}

/* Sets the results of @run. The same run, under any @options, loses the same records. */
static inline void history_run(struct history_run *run, const struct options *options)
{
	static const struct header recording;
	const struct history *history = run->history;
	struct output output = { .fd = memfd_create("lines", MFD_CLOEXEC) };
	AUTO_JSON json_t *events = json_array();

	run->is_delivered = mem_array(history->hit_count, sizeof(*run->is_delivered));
	run->pipeline = pipeline_new(options, &output);
	for (int source = 0; source < SOURCES; source++)
		history_add_source(&run->pipeline->catalog, run->watch, source);
	pipeline_start(run->pipeline,
		       &(struct pipeline_start){ .arch = arch_find("x86_64"),
						 .events = events,
						 .recording = run->watch->is_recording ? &recording
										       : NULL });
	for (size_t hit = 1; hit < history->hit_count; hit++) {
		history_offer(run, hit);
		if (!(unit_random(&run->seed) % 40))
			history_drain(run, history->hits[hit].time + 5);
	}
	history_end_run(run);
	CHECK_OK(pipeline_close(run->pipeline, NULL));

	ssize_t size = lseek(output.fd, 0, SEEK_CUR);

	run->text = mem_alloc(size + 1);
	CHECK(pread(output.fd, run->text, size, 0) == size);
	buffer_free(&output.w);
	free(output.ends);
	close(output.fd);
}

static inline void history_run_free(struct history_run *run)
{
	for (size_t cpu = 0; cpu < CPUS; cpu++)
		buffer_free(&run->rings[cpu].bytes);
	free(run->text);
	free(run->is_delivered);
	free(run->gaps);
}
