#include "lib/pair/waits.h"

#include "lib/pair/rules.h"
#include "lib/trace/field.h"

/* Bits of sched_switch's prev_state. A thread with no bit of STATE_ASLEEP was preempted. */
#define STATE_ASLEEP 0xff
#define STATE_DEAD 0x30

/* PERF_RECORD_MISC_SWITCH_OUT_PREEMPT: the thread that leaves its CPU is still runnable. */
#define MISC_PREEMPTED BIT(14)

#define COMM_SIZE 16

/* What the line of every wait shows. */
#define WAIT_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | SAMPLE_COMM)

enum event_kind {
	EVENT_OTHER,
	EVENT_SWITCH,
	EVENT_WAKEUP
};

struct sched_event {
	enum event_kind kind;
	const struct trace_field *pid, *comm; /* of the thread that leaves, or is woken */
	const struct trace_field *state, *next_pid;
	const struct trace_field *common_pid;
};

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
	struct sched_event *events; /* by source */
	size_t event_count;
	const struct source *switches;
	struct idmap by_global, by_tid;
	u64 blind_until;    /* the end of the latest gap */
	bool ids_differ;    /* the samples are from a pid namespace */
	bool sees_each_run; /* a record shows whenever a thread gets a CPU */
	u64 endless; /* waits whose thread was next seen leaving a CPU, and never getting one */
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
	free(waits->events);
	free(waits);
}

static const struct trace_field *field_of(const struct source *source, const char *name,
					  enum field_kind kind)
{
	const struct trace_field *field = trace_format_field(source->format, name);

	return field && field->kind == kind ? field : NULL;
}

static struct sched_event classify(const struct waits *waits, const struct source *source)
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
	} else if (waits->runq &&
		   (!strcmp(name, "sched_wakeup") || !strcmp(name, "sched_wakeup_new") ||
		    !strcmp(name, "sched_waking"))) {
		event = (struct sched_event){ EVENT_WAKEUP, field_of(source, "pid", FIELD_NUMBER),
					      field_of(source, "comm", FIELD_TEXT) };
	}
	if (!event.pid || !event.comm)
		return (struct sched_event){ 0 };
	event.common_pid = field_of(source, "common_pid", FIELD_NUMBER);
	return event;
}

static bool has_switch_records(const struct source *source)
{
	return source->attr.flags & ATTR_CONTEXT_SWITCH && source->attr.flags & ATTR_SAMPLE_ID_ALL;
}

/* Refuses a sched_switch that could miss the end of a wait, and yet show a later run. */
static struct error *check_switches(const struct source *source)
{
	struct error *err = NULL;

	if (pair_rules_loses_threads(source))
		err = error_hint(
			error_new(ERROR_REQUEST, "a wait may end on a CPU that is not watched"),
			"watch every CPU, or drop --exact");
	else if (!has_switch_records(source) && (source->filter || source->is_on_some_cpus))
		err = error_hint(
			error_new(ERROR_REQUEST, "nothing would show when a thread runs again"),
			"set context_switch and sample_id_all in its attr");
	return error_event(err, source->name);
}

struct error *waits_plan(struct waits *waits, const struct catalog *catalog)
{
	bool has_wakeups = false;

	waits->event_count = catalog->count;
	waits->events = mem_array(catalog->count, sizeof(*waits->events));
	for (size_t i = 0; i < catalog->count; i++) {
		struct source *source = catalog->sources[i];
		enum event_kind kind = (waits->events[i] = classify(waits, source)).kind;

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
		waits->sees_each_run |= kind == EVENT_SWITCH && has_switch_records(source);
		has_wakeups |= kind == EVENT_WAKEUP;
		if (kind == EVENT_SWITCH)
			waits->switches = waits->switches ?: source;
	}
	if (waits->switches && (has_wakeups || !waits->runq))
		return NULL;
	return error_hint(error_new(ERROR_REQUEST, "--pair=%s needs samples of sched:%s",
				    waits->runq ? "runq" : "offcpu",
				    waits->switches ? "sched_wakeup" : "sched_switch"),
			  "record with perf record -a -e "
			  "sched:sched_switch,sched:sched_wakeup,sched:sched_wakeup_new");
}

static const struct sched_event *event_of(const struct waits *waits, const struct record *rec)
{
	static const struct sched_event other;

	if (rec->type != PERF_RECORD_SAMPLE || !rec->payload_fits || rec->error ||
	    rec->source->index >= waits->event_count)
		return &other;
	return &waits->events[rec->source->index];
}

bool waits_is_wakeup(const struct waits *waits, const struct record *rec)
{
	return event_of(waits, rec)->kind == EVENT_WAKEUP;
}

static u64 number_in(const struct record *rec, const struct trace_field *field)
{
	struct bytes value;

	return field_locate(field, rec->sample.raw, &value) ? field_load(field, value.data) : 0;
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

/* The thread @tid has not slept through the run, if it was asleep before @time. */
static void rouse(const struct waits *waits, s32 tid, u64 time)
{
	const struct source *source = waits->switches;
	struct sleeper *sleeper = source->sleeper_count
					  ? bsearch(&tid, source->sleepers, source->sleeper_count,
						    sizeof(*sleeper), compare_sleeper)
					  : NULL;

	if (sleeper && sleeper->time <= time)
		sleeper->time = 0;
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
			      event_of(waits, rec)->kind == EVENT_WAKEUP;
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

/* The line of a wait: the waiting thread's, with the stack that it left its CPU in. */
struct wait_line {
	struct record rec;
	char comm[COMM_SIZE + 1];
};

static void make_line(const struct waits *waits, enum pair_kind kind, const struct thread *thread,
		      const struct open_pair *pair, struct wait_line *line)
{
	const u64 stack = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | SAMPLE_SYMBOL | SAMPLE_FRAMES;
	struct record *rec = &line->rec;
	struct bytes name = { 0 };

	*line = (struct wait_line){ pair->entry };
	field_locate(event_of(waits, rec)->comm, rec->sample.raw, &name);
	if (name.size)
		memcpy(line->comm, name.data, min_u64(name.size, COMM_SIZE));
	rec->comm = line->comm;
	rec->source = waits->switches;
	rec->event = kind == PAIR_RUNQ ? "runq" : "offcpu";
	rec->payload_fits = false;
	rec->sample_count = 0;
	rec->shown = WAIT_FIELDS | (kind == PAIR_OFFCPU ? rec->shown & stack : 0);
	rec->sample.pid = thread->pid;
	rec->sample.tid = thread->tid;
}

/* Prints the wait of @kind that @thread is in, stamped @now, when the thread runs. */
static void complete(struct waits *waits, enum pair_kind kind, const struct thread *thread,
		     const struct record *now)
{
	struct open_pair *pair = find(waits, kind, thread->global);
	struct wait_line line;

	if (!pair)
		return;

	/* A wait belongs to the run if it begins or ends with a switch on a watched CPU. */
	if (now->source->marks_unwatched && waits->switches->is_on_some_cpus &&
	    waits_is_wakeup(waits, &pair->entry)) {
		open_pairs_drop(waits->open, pair, LEFT_OUT_UNSELECTED);
		return;
	}
	make_line(waits, kind, thread, pair, &line);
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
	s32 prev = (s32)number_in(rec, event->pid), next = (s32)number_in(rec, event->next_pid);
	u64 state = number_in(rec, event->state);
	struct thread *thread = idmap_get(&waits->by_global, (u32)next);

	/* Without SWITCH records, a thread that has never left a CPU has no known process. */
	if (next && !has_switch_records(rec->source))
		switch_in(waits, thread ?: need_thread(waits, next, -1, next), rec);

	/* Only a CPU-wide event samples the idle task. */
	waits->sees_each_run |= !prev;
	if (!prev)
		return;

	bool missed_run = state_of(waits, idmap_get(&waits->by_global, (u32)prev)) > THREAD_RUNNING;

	/* The thread was running, so an open wait is a needless wakeup, or its end was missed. */
	waits->endless += missed_run && !has_switch_records(rec->source);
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
	s32 global = (s32)number_in(rec, event->pid);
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
	const struct sched_event *event = event_of(waits, rec);

	if (event->common_pid && rec->sample.tid >= 0)
		waits->ids_differ |= (s32)number_in(rec, event->common_pid) != rec->sample.tid;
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
	make_line(waits, kind, thread, pair, &line);
	line.rec.entry = &pair->entry;
	line.rec.shown |= SAMPLE_ENTRY;
	line.rec.sample_count = pair->entry.sample_count;
	pair->entry.sample_count = 0;
	open_pairs_print_unfinished(waits->open, &line.rec, end);
	open_pairs_drop(waits->open, pair, LEFT_OUT_UNSELECTED);
}

/* A thread that never ran has no sample, so its line has no entry and no stack. */
static void finish_sleeper(struct waits *waits, const struct sleeper *sleeper, u64 end)
{
	static const struct record_header no_bytes = { PERF_RECORD_SAMPLE, 0, sizeof(no_bytes) };
	const struct thread *thread = idmap_get(&waits->by_tid, (u32)sleeper->tid);

	if (!sleeper->time || sleeper->time < waits->blind_until ||
	    (thread && find(waits, PAIR_OFFCPU, thread->global)))
		return;

	struct record line = {
		.type = PERF_RECORD_SAMPLE,
		.sample = { .fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
			    .time = sleeper->time,
			    .pid = sleeper->pid,
			    .tid = sleeper->tid },
		.wire = (const u8 *)&no_bytes,
		.attr = &waits->switches->attr,
		.source = waits->switches,
		.event = "offcpu",
		.shown = WAIT_FIELDS,
		.comm = sleeper->comm,
	};

	open_pairs_print_unfinished(waits->open, &line, end);
}

void waits_gap(struct waits *waits, const struct gap *gap)
{
	if (gap->to == GAP_FOR_EVER && waits->blind_until != GAP_FOR_EVER && waits->switches) {
		for (size_t i = 0; waits->sees_each_run && i < waits->switches->sleeper_count; i++)
			finish_sleeper(waits, &waits->switches->sleepers[i], gap->from);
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
