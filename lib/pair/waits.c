#include "lib/pair/waits.h"

#include "lib/pair/rules.h"
#include "lib/pair/wait_line.h"

/* Bits of sched_switch's prev_state. A thread with no bit of STATE_ASLEEP was preempted. */
#define STATE_ASLEEP 0xff
#define STATE_DEAD 0x30

/* PERF_RECORD_MISC_SWITCH_OUT_PREEMPT: the thread that leaves its CPU is still runnable. */
#define MISC_PREEMPTED BIT(14)

enum thread_state {
	THREAD_UNKNOWN,
	THREAD_RUNNING,
	THREAD_RUNNABLE,
	THREAD_ASLEEP
};

/* A thread of the target. Payloads name it by its global id, and samples by our namespace's. */
struct thread {
	s32 global, pid, tid;
	enum thread_state state;
	u64 since; /* the time of the record that showed ->state */
};

struct waits {
	struct open_pairs *open;
	bool runq, offcpu;
	struct sched_events events;
	struct idmap by_global, by_tid;
	size_t roused;	    /* the sleepers below this index are known to have woken */
	u64 blind_until;    /* the end of the latest gap */
	bool ids_differ;    /* the samples are from a pid namespace */
	bool sees_each_run; /* a record shows whenever a thread gets a CPU */
	u64 endless;	    /* waits whose end was not seen before the thread left a CPU again */
};

struct waits *waits_new(struct open_pairs *open, const struct options *options)
{
	struct waits *waits = mem_alloc(sizeof(*waits));

	*waits = (struct waits){ open, options->pairs_runq, options->pairs_offcpu };
	return waits;
}

void waits_free(struct waits *waits)
{
	if (!waits)
		return;
	idmap_clear(&waits->by_tid, NULL);
	idmap_clear(&waits->by_global, free);
	free(waits->events.items);
	free(waits);
}

struct error *waits_plan(struct waits *waits, const struct catalog *catalog)
{
	struct error *err = sched_events_find(&waits->events, catalog, waits->runq);

	waits->sees_each_run = !err && sched_events_have_records(waits->events.switches);
	return err;
}

bool waits_is_wakeup(const struct waits *waits, const struct record *rec)
{
	return sched_events_of(&waits->events, rec)->kind == EVENT_WAKEUP;
}

static void drop_thread(struct waits *waits, struct thread *thread)
{
	idmap_remove(&waits->by_global, (u32)thread->global);
	if (idmap_get(&waits->by_tid, (u32)thread->tid) == thread)
		idmap_remove(&waits->by_tid, (u32)thread->tid);
	free(thread);
}

static struct thread *need_thread(struct waits *waits, s32 global, s32 pid, s32 tid)
{
	struct thread *thread = idmap_get(&waits->by_global, (u32)global);

	if (thread && thread->tid != tid)
		drop_thread(waits, TAKE(thread));
	if (!thread) {
		thread = mem_dup(&(struct thread){ global, pid, tid }, sizeof(*thread));
		idmap_put(&waits->by_global, (u32)global, thread);
		idmap_put(&waits->by_tid, (u32)tid, thread);
	}
	thread->pid = pid;
	return thread;
}

static enum thread_state state_of(const struct waits *waits, const struct thread *thread)
{
	return thread && thread->since >= waits->blind_until ? thread->state : THREAD_UNKNOWN;
}

static int compare_sleeper(const void *tid, const void *sleeper)
{
	return *(const s32 *)tid - ((const struct sleeper *)sleeper)->tid;
}

/* Thread @tid was awake at @time. If it is listed as asleep since before then, cancel that. */
static void rouse(const struct waits *waits, s32 tid, u64 time)
{
	const struct source *source = waits->events.switches;
	struct sleeper *sleeper = source->sleeper_count
					  ? bsearch(&tid, source->sleepers, source->sleeper_count,
						    sizeof(*sleeper), compare_sleeper)
					  : NULL;

	if (sleeper && sleeper->time <= time)
		sleeper->time = 0;
}

u64 waits_asleep_since(struct waits *waits)
{
	const struct source *source = waits->events.switches;

	for (; source && waits->roused < source->sleeper_count; waits->roused++)
		if (source->sleepers[waits->roused].time)
			return source->sleepers[waits->roused].time;
	return UINT64_MAX;
}

static void set_state(struct waits *waits, struct thread *thread, enum thread_state state,
		      const struct record *rec)
{
	thread->state = state;
	thread->since = rec->sample.time;
	rouse(waits, thread->tid, thread->since);
}

static struct open_pair *find(const struct waits *waits, enum pair_kind kind, s32 global)
{
	return open_pairs_find(waits->open, open_pairs_task_key(kind, (u32)global));
}

/* @thread is null if no switch has shown that the thread is one of the target's. */
static void begin(struct waits *waits, enum pair_kind kind, s32 global, const struct thread *thread,
		  struct record *rec)
{
	struct open_pair *pair =
		open_pairs_add(waits->open, open_pairs_task_key(kind, (u32)global), rec);

	pair->tid = thread ? thread->tid : 0;
	pair->is_unselected = state_of(waits, thread) == THREAD_UNKNOWN &&
			      sched_events_of(&waits->events, rec)->kind == EVENT_WAKEUP;
	open_pairs_admit(waits->open, pair);
}

static void cancel(struct waits *waits, s32 global, enum left_out_reason reason)
{
	for (enum pair_kind kind = PAIR_RUNQ; kind <= PAIR_OFFCPU; kind++) {
		struct open_pair *pair = find(waits, kind, global);

		if (pair)
			open_pairs_drop(waits->open, pair,
					pair->is_unselected ? LEFT_OUT_UNSELECTED : reason);
	}
}

/* Prints the wait of @kind that @thread is in, if any. @now is the record that shows it running. */
static void complete(struct waits *waits, enum pair_kind kind, const struct thread *thread,
		     const struct record *now)
{
	struct open_pair *pair = find(waits, kind, thread->global);
	struct wait_line line;

	if (!pair)
		return;

	/* Drop a wait that has no switch on a watched CPU, at its beginning or at its end. */
	if (now->source->marks_unwatched && waits->events.switches->is_on_some_cpus &&
	    waits_is_wakeup(waits, &pair->entry)) {
		open_pairs_drop(waits->open, pair, LEFT_OUT_UNSELECTED);
		return;
	}
	wait_line_make(&line, &waits->events, kind, &pair->entry, thread->pid, thread->tid);
	line.rec.shown |= now->sample.fields & PERF_SAMPLE_CPU;
	line.rec.sample.time = now->sample.time;
	line.rec.sample.cpu = line.rec.shown & PERF_SAMPLE_CPU ? now->sample.cpu : 0;
	open_pairs_complete(waits->open, pair, &line.rec);
}

static void switch_in(struct waits *waits, struct thread *thread, const struct record *now)
{
	set_state(waits, thread, THREAD_RUNNING, now);
	complete(waits, PAIR_OFFCPU, thread, now);
	complete(waits, PAIR_RUNQ, thread, now);
}

static void take_switch(struct waits *waits, const struct sched_event *event, struct record *rec)
{
	s32 prev = (s32)sched_events_number(rec, event->pid),
	    next = (s32)sched_events_number(rec, event->next_pid);
	u64 state = sched_events_number(rec, event->state);
	struct thread *thread = idmap_get(&waits->by_global, (u32)next);

	/* Without SWITCH records, a thread's pid is unknown (-1) until it first leaves a CPU. */
	if (next && !sched_events_have_records(rec->source))
		switch_in(waits, thread ?: need_thread(waits, next, -1, next), rec);

	/* Only a CPU-wide event samples the idle task. */
	waits->sees_each_run |= !prev;
	if (!prev)
		return;

	bool missed_run = state_of(waits, idmap_get(&waits->by_global, (u32)prev)) > THREAD_RUNNING;

	/*
	 * The thread has just been running. So any wait that is still open began with a needless
	 * wakeup, or its end was missed.
	 */
	waits->endless += missed_run && !sched_events_have_records(rec->source);
	cancel(waits, prev, missed_run ? LEFT_OUT_UNPAIRED : LEFT_OUT_UNSELECTED);
	thread = need_thread(waits, prev, rec->sample.pid, rec->sample.tid);
	set_state(waits, thread, state & STATE_ASLEEP ? THREAD_ASLEEP : THREAD_RUNNABLE, rec);
	if (state & STATE_DEAD) {
		drop_thread(waits, thread);
		return;
	}
	if (waits->offcpu)
		begin(waits, PAIR_OFFCPU, prev, thread, rec);
	if (waits->runq && !(state & STATE_ASLEEP))
		begin(waits, PAIR_RUNQ, prev, thread, rec);
}

static void take_wakeup(struct waits *waits, const struct sched_event *event, struct record *rec)
{
	s32 global = (s32)sched_events_number(rec, event->pid);
	struct thread *thread = idmap_get(&waits->by_global, (u32)global);
	struct open_pair *earlier = find(waits, PAIR_RUNQ, global);
	enum thread_state state = state_of(waits, thread);

	/* A thread that is running, or is waiting to, gains nothing by being woken. */
	if (state == THREAD_RUNNING || state == THREAD_RUNNABLE ||
	    (earlier && !earlier->is_unselected))
		return;
	if (earlier)
		open_pairs_drop(waits->open, earlier, LEFT_OUT_UNSELECTED);
	begin(waits, PAIR_RUNQ, global, thread, rec);
}

static void take_switch_record(struct waits *waits, const struct record *rec)
{
	const struct sample *s = &rec->sample;
	struct thread *thread = idmap_get(&waits->by_tid, (u32)s->tid);
	bool leaves = rec->misc & PERF_RECORD_MISC_SWITCH_OUT;

	rouse(waits, s->tid, s->time);

	/* In a pid namespace, only a sched_switch sample tells a thread's global id. */
	if (!thread && waits->ids_differ)
		return;
	if (!thread && leaves) {
		cancel(waits, s->tid, LEFT_OUT_UNSELECTED);
		return;
	}
	thread = thread ?: need_thread(waits, s->tid, s->pid, s->tid);
	thread->pid = s->pid;
	if (!leaves) {
		switch_in(waits, thread, rec);
	} else if (state_of(waits, thread) <= THREAD_RUNNING) {
		struct open_pair *pair = find(waits, PAIR_RUNQ, thread->global);

		/* The switch had no sample: it was filtered, lost, or on an unwatched CPU. */
		if (pair && waits_is_wakeup(waits, &pair->entry))
			open_pairs_drop(waits->open, pair, LEFT_OUT_UNSELECTED);
		set_state(waits, thread,
			  rec->misc & MISC_PREEMPTED ? THREAD_RUNNABLE : THREAD_ASLEEP, rec);
	}
}

bool waits_take(struct waits *waits, struct record *rec)
{
	const struct sched_event *event = sched_events_of(&waits->events, rec);

	if (event->common_pid && rec->sample.tid >= 0)
		waits->ids_differ |=
			(s32)sched_events_number(rec, event->common_pid) != rec->sample.tid;
	if (event->kind == EVENT_SWITCH)
		take_switch(waits, event, rec);
	else if (event->kind == EVENT_WAKEUP)
		take_wakeup(waits, event, rec);
	else if (!waits_is_switch_record(rec))
		return false;
	else if (rec->sample.tid > 0)
		take_switch_record(waits, rec);
	return true;
}

void waits_end_thread(struct waits *waits, s32 tid)
{
	struct thread *thread = idmap_get(&waits->by_tid, (u32)tid);

	rouse(waits, tid, GAP_FOR_EVER);
	if (!thread)
		return;
	cancel(waits, thread->global, LEFT_OUT_UNPAIRED);
	drop_thread(waits, thread);
}

static void finish_wait(struct waits *waits, struct open_pair *pair, u64 end)
{
	enum pair_kind kind = pair->key >> 32;
	const struct thread *thread = idmap_get(&waits->by_global, (u32)pair->key);
	struct wait_line line;

	if (!thread || pair->is_unselected || !waits->sees_each_run)
		return;
	wait_line_make(&line, &waits->events, kind, &pair->entry, thread->pid, thread->tid);
	line.rec.entry = &pair->entry;
	line.rec.shown |= SAMPLE_ENTRY;
	line.rec.sample_count = pair->entry.sample_count;
	pair->entry.sample_count = 0;
	open_pairs_print_unfinished(waits->open, &line.rec, end);
	open_pairs_drop(waits->open, pair, LEFT_OUT_UNSELECTED);
}

static void finish_sleeper(struct waits *waits, const struct sleeper *sleeper, u64 end)
{
	const struct thread *thread = idmap_get(&waits->by_tid, (u32)sleeper->tid);

	if (!sleeper->time || sleeper->time < waits->blind_until ||
	    (thread && find(waits, PAIR_OFFCPU, thread->global)))
		return;

	struct record line = wait_line_of_sleeper(sleeper, waits->events.switches);

	open_pairs_print_unfinished(waits->open, &line, end);
}

void waits_gap(struct waits *waits, const struct gap *gap)
{
	if (gap->to == GAP_FOR_EVER && waits->blind_until != GAP_FOR_EVER &&
	    waits->events.switches) {
		for (size_t i = 0;
		     waits->sees_each_run && i < waits->events.switches->sleeper_count; i++)
			finish_sleeper(waits, &waits->events.switches->sleepers[i], gap->from);
		for (struct open_pair *pair = waits->open->oldest, *newer; pair; pair = newer) {
			newer = pair->newer;
			if (!pair->role)
				finish_wait(waits, pair, gap->from);
		}
	}
	if (!gap->source || gap->source->serves_waits)
		waits->blind_until = max_u64(waits->blind_until, gap->to);
}

void waits_finish(struct waits *waits)
{
	if (waits->endless)
		error_hint(warnings_add(waits->open->stage->warnings,
					"%llu waits are left out, since nothing shows when their "
					"threads ran again",
					waits->endless),
			   "record with --switch-events or -a; in an attr, set context_switch");
}
