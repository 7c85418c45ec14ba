/* The scheduler's pairs, on orders of events that a live run cannot be made to give on demand. */
#include "lib/pair/pairs.h"
#include "tests/unit/sink_case.h"
#include "tests/unit/trace_case.h"

#define PAIR(low, high) ((u32)(low) | (u64)(high) << 32)

enum {
	PREEMPTED = 0x100,
	ASLEEP = 1,
	DEAD = 0x20
};

struct waits_case {
	struct stage sink; /* collects ->lines */
	struct sink_case c;
	struct stage *pairs;
	struct source *switches, *wakeups;
	char *lines;
};

static void note_line(struct stage *sink, struct record *rec)
{
	struct waits_case *run = (struct waits_case *)sink;

	if (rec->shown & SAMPLE_DURATION)
		mem_append(&run->lines, "%s %d/%d %s %llu;", rec->event, rec->sample.pid,
			   rec->sample.tid, rec->comm, rec->sample.duration);
	else
		mem_append(&run->lines, "%s;", rec->shown & SAMPLE_UNPAIRED ? "unpaired" : "other");
}

static void give(struct waits_case *run, const struct source *source, const u64 *words)
{
	sink_case_decode(&run->c, source, (const u8 *)words);
	CHECK(!run->c.rec.error);
	chain_record(run->pairs, &run->c.rec);
}

/* The payloads are: a thread's global id, its name, a state, and the next thread. */
static void give_sample(struct waits_case *run, const struct source *source, u64 time, s32 tid,
			const u32 *payload)
{
	u64 words[6] = { PAIR(PERF_RECORD_SAMPLE, sizeof(words) << 16), PAIR(1, tid), time, 20 };

	memcpy((u8 *)&words[3] + 4, payload, 16);
	give(run, source, words);
}

static void leave(struct waits_case *run, u64 time, s32 tid, s32 global, u32 state, s32 next)
{
	give_sample(run, run->switches, time, tid, (u32[]){ global, 'a', state, next });
}

static void wake(struct waits_case *run, u64 time, s32 global)
{
	give_sample(run, run->wakeups, time, 99, (u32[]){ global, 'a', 0, 0 });
}

static void arrive(struct waits_case *run, u64 time, s32 tid)
{
	give(run, run->switches, (u64[]){ PAIR(PERF_RECORD_SWITCH, 24 << 16), PAIR(1, tid), time });
}

static void expect(struct waits_case *run, const char *lines)
{
	CHECK_TEXT(run->lines ?: "", lines);
	free(TAKE(run->lines));
}

static void on_a_task(struct waits_case *run)
{
	wake(run, 10, 7);
	wake(run, 11, 500); /* of some other process */
	arrive(run, 15, 7);
	expect(run, "runq 1/7 a 5;");

	wake(run, 20, 7); /* while it runs */
	leave(run, 30, 7, 7, ASLEEP, 0);
	wake(run, 70, 7);
	arrive(run, 72, 7);
	expect(run, "offcpu 1/7 a 42;runq 1/7 a 2;");

	leave(run, 80, 7, 7, PREEMPTED, 0);
	wake(run, 85, 7); /* while it is runnable */
	arrive(run, 89, 7);
	expect(run, "offcpu 1/7 a 9;runq 1/7 a 9;");

	/* In a pid namespace, the payloads know thread 3 as 4003. */
	leave(run, 100, 3, 4003, ASLEEP, 0);
	wake(run, 110, 4003);
	arrive(run, 113, 3);
	expect(run, "offcpu 1/3 a 13;runq 1/3 a 3;");

	leave(run, 120, 3, 4003, DEAD, 0);
	leave(run, 130, 7, 7, ASLEEP, 0);
	chain_release(run->pairs);
	expect(run, "unpaired;");
}

/* A recording of perf sched has no SWITCH records. */
static void on_whole_cpus(struct waits_case *run)
{
	run->switches->attr.flags &= ~ATTR_CONTEXT_SWITCH;
	wake(run, 200, 8);
	leave(run, 204, 7, 7, PREEMPTED, 8);
	leave(run, 210, 8, 8, DEAD, 7);
	expect(run, "runq -1/8 a 4;offcpu 1/7 a 6;runq 1/7 a 6;");
}

int main(void)
{
	const struct attr attr = { .sample_period = 1,
				   .sample_type =
					   PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
				   .flags = ATTR_SAMPLE_ID_ALL | ATTR_CONTEXT_SWITCH };
	AUTO_TRACE_FORMAT struct trace_format *switches = case_format(
		"sched:sched_switch",
		FIELD("int prev_pid", 0, 4, 1) FIELD("char prev_comm[4]", 4, 4, 0)
			FIELD("int prev_state", 8, 4, 1) FIELD("int next_pid", 12, 4, 1),
		"x86_64");
	AUTO_TRACE_FORMAT struct trace_format *wakeups =
		case_format("sched:sched_wakeup",
			    FIELD("int pid", 0, 4, 1) FIELD("char comm[4]", 4, 4, 0), "x86_64");
	struct waits_case run = { .c.options = { .pairs_runq = true, .pairs_offcpu = true } };

	run.switches = catalog_add(&run.c.catalog, "switch", &attr);
	run.wakeups = catalog_add(&run.c.catalog, "wakeup", &attr);
	run.switches->format = switches;
	run.wakeups->format = wakeups;
	sink_case_begin(&run.c, NULL);
	run.sink = *run.c.sink;
	run.sink.ops = &(struct stage_ops){ .record = note_line };
	run.pairs = pairs_stage_new(&run.sink);
	CHECK_OK(chain_check(run.pairs, &(struct run_info){ .catalog = &run.c.catalog }));
	on_a_task(&run);
	on_whole_cpus(&run);
	chain_release(run.pairs);
	run.pairs->ops->free(run.pairs);
	sink_case_free(&run.c);
	return 0;
}
