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

struct stage {
	struct sink_case c;
	struct pairs *pairs;
	struct source *switches, *wakeups;
	char *lines;
};

static void note_line(void *context, const struct record *rec)
{
	struct stage *stage = context;

	if (rec->shown & SAMPLE_DURATION)
		mem_append(&stage->lines, "%s %d/%d %s %llu;", rec->event, rec->sample.pid,
			   rec->sample.tid, rec->comm, rec->sample.duration);
	else
		mem_append(&stage->lines, "%s;",
			   rec->shown & SAMPLE_UNPAIRED ? "unpaired" : "other");
}

static void give(struct stage *stage, const struct source *source, const u64 *words)
{
	sink_case_decode(&stage->c, source, (const u8 *)words);
	CHECK(!stage->c.rec.error);
	pairs_take(stage->pairs, &stage->c.rec);
}

/* The payloads are: a thread's global id, its name, a state, and the next thread. */
static void give_sample(struct stage *stage, const struct source *source, u64 time, s32 tid,
			const u32 *payload)
{
	u64 words[6] = { PAIR(PERF_RECORD_SAMPLE, sizeof(words) << 16), PAIR(1, tid), time, 20 };

	memcpy((u8 *)&words[3] + 4, payload, 16);
	give(stage, source, words);
}

static void leave(struct stage *stage, u64 time, s32 tid, s32 global, u32 state, s32 next)
{
	give_sample(stage, stage->switches, time, tid, (u32[]){ global, 'a', state, next });
}

static void wake(struct stage *stage, u64 time, s32 global)
{
	give_sample(stage, stage->wakeups, time, 99, (u32[]){ global, 'a', 0, 0 });
}

static void arrive(struct stage *stage, u64 time, s32 tid)
{
	give(stage, stage->switches,
	     (u64[]){ PAIR(PERF_RECORD_SWITCH, 24 << 16), PAIR(1, tid), time });
}

static void expect(struct stage *stage, const char *lines)
{
	CHECK_TEXT(stage->lines ?: "", lines);
	free(TAKE(stage->lines));
}

static void on_a_task(struct stage *stage)
{
	wake(stage, 10, 7);
	wake(stage, 11, 500); /* of some other process */
	arrive(stage, 15, 7);
	expect(stage, "runq 1/7 a 5;");

	wake(stage, 20, 7); /* while it runs */
	leave(stage, 30, 7, 7, ASLEEP, 0);
	wake(stage, 70, 7);
	arrive(stage, 72, 7);
	expect(stage, "offcpu 1/7 a 42;runq 1/7 a 2;");

	leave(stage, 80, 7, 7, PREEMPTED, 0);
	wake(stage, 85, 7); /* while it is runnable */
	arrive(stage, 89, 7);
	expect(stage, "offcpu 1/7 a 9;runq 1/7 a 9;");

	/* In a pid namespace, the payloads know thread 3 as 4003. */
	leave(stage, 100, 3, 4003, ASLEEP, 0);
	wake(stage, 110, 4003);
	arrive(stage, 113, 3);
	expect(stage, "offcpu 1/3 a 13;runq 1/3 a 3;");

	leave(stage, 120, 3, 4003, DEAD, 0);
	leave(stage, 130, 7, 7, ASLEEP, 0);
	pairs_finish(stage->pairs);
	expect(stage, "unpaired;");
}

/* A recording of perf sched has no SWITCH records. */
static void on_whole_cpus(struct stage *stage)
{
	stage->switches->attr.flags &= ~ATTR_CONTEXT_SWITCH;
	wake(stage, 200, 8);
	leave(stage, 204, 7, 7, PREEMPTED, 8);
	leave(stage, 210, 8, 8, DEAD, 7);
	expect(stage, "runq -1/8 a 4;offcpu 1/7 a 6;runq 1/7 a 6;");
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
	struct stage stage = { .c.options = { .pairs_runq = true, .pairs_offcpu = true } };

	stage.switches = catalog_add(&stage.c.catalog, "switch", &attr);
	stage.wakeups = catalog_add(&stage.c.catalog, "wakeup", &attr);
	stage.switches->format = switches;
	stage.wakeups->format = wakeups;
	sink_case_begin(&stage.c, NULL);
	stage.pairs = pairs_new(&stage.c.options, (struct pair_printer){ note_line, &stage },
				&stage.c.warnings);
	CHECK_OK(pairs_plan(stage.pairs, &stage.c.catalog));
	on_a_task(&stage);
	on_whole_cpus(&stage);
	pairs_free(stage.pairs);
	sink_case_free(&stage.c);
	return 0;
}
