#include "lib/pair/waits.h"

#include "lib/pair/rules.h"
#include "lib/trace/field.h"

enum wait_kind {
	WAIT_RUNQ,
	WAIT_OFFCPU
};

/* Bits of sched_switch's prev_state. A thread with no bit of STATE_ASLEEP was preempted. */
#define STATE_ASLEEP 0xff
#define STATE_DEAD 0x30

#define COMM_SIZE 16

enum event_kind {
	EVENT_OTHER,
	EVENT_SWITCH,
	EVENT_WAKEUP
};

struct sched_event {
	enum event_kind kind;
	const struct trace_field *pid, *comm; /* of the thread that leaves, or is woken */
	const struct trace_field *state, *next_pid;
};

/* A thread of the target. Payloads name it by its global id, and samples by our namespace's. */
struct thread {
	s32 global, pid, tid;
	bool is_running;
};

struct waits {
	struct open_pairs *open;
	bool runq, offcpu;
	struct sched_event *events; /* by source */
	size_t event_count;
	const struct source *switches;
	struct idmap by_global, by_tid;
	u64 endless; /* waits whose thread was next seen leaving a CPU, and never getting one */
};

struct waits *waits_new(struct open_pairs *open, const struct options *options)
{
	struct waits *waits = mem_alloc(sizeof(*waits));

	*waits = (struct waits){ open, options->pairs_runq, options->pairs_offcpu };
	return waits;
}

void waits_forget(struct waits *waits)
{
	idmap_clear(&waits->by_tid, NULL);
	idmap_clear(&waits->by_global, free);
}

void waits_free(struct waits *waits)
{
	if (!waits)
		return;
	waits_forget(waits);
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
	return event.pid && event.comm ? event : (struct sched_event){ 0 };
}

struct error *waits_plan(struct waits *waits, const struct catalog *catalog)
{
	bool has_wakeups = false;

	waits->event_count = catalog->count;
	waits->events = mem_array(catalog->count, sizeof(*waits->events));
	for (size_t i = 0; i < catalog->count; i++) {
		struct source *source = catalog->sources[i];
		enum event_kind kind = (waits->events[i] = classify(waits, source)).kind;
		struct error *err =
			kind ? pair_rules_need(source,
					       PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW)
			     : NULL;

		if (err)
			return err;
		if (kind && !pair_rules_sees_all(source))
			return error_event(
				error_hint(
					error_new(ERROR_REQUEST,
						  "waits cannot be measured from some of its hits"),
					"leave out -c and -F, or give it the period 1"),
				source->name);
		source->only_enters |= kind;
		has_wakeups |= kind == EVENT_WAKEUP;
		if (kind == EVENT_SWITCH)
			waits->switches = source;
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

static struct open_pair *find(const struct waits *waits, enum wait_kind kind, s32 global)
{
	return open_pairs_find(waits->open, open_pairs_thread_key(kind, global));
}

static struct open_pair *begin(struct waits *waits, enum wait_kind kind, s32 global,
			       struct record *rec)
{
	return open_pairs_add(waits->open, open_pairs_thread_key(kind, global), rec);
}

static void cancel(struct waits *waits, s32 global, enum left_out_reason reason)
{
	for (enum wait_kind kind = WAIT_RUNQ; kind <= WAIT_OFFCPU; kind++)
		if (find(waits, kind, global))
			open_pairs_drop(waits->open, find(waits, kind, global), reason);
}

/* Prints a line for the waiting thread, stamped when it runs, with the stack that it left in. */
static void complete(struct waits *waits, enum wait_kind kind, const struct thread *thread,
		     const struct record *now)
{
	const u64 stack = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | SAMPLE_SYMBOL | SAMPLE_FRAMES;
	struct open_pair *pair = find(waits, kind, thread->global);
	char comm[COMM_SIZE + 1] = "";
	struct bytes name = { 0 };

	if (!pair)
		return;

	struct record line = pair->entry;

	field_locate(event_of(waits, &line)->comm, line.sample.raw, &name);
	line.comm = name.size ? memcpy(comm, name.data, min_u64(name.size, COMM_SIZE)) : comm;
	line.source = waits->switches;
	line.event = kind == WAIT_RUNQ ? "runq" : "offcpu";
	line.payload_fits = false;
	line.sample_count = 0;
	line.shown = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | SAMPLE_COMM |
		     (now->sample.fields & PERF_SAMPLE_CPU) |
		     (kind == WAIT_OFFCPU ? line.shown & stack : 0);
	line.sample.pid = thread->pid;
	line.sample.tid = thread->tid;
	line.sample.time = now->sample.time;
	line.sample.cpu = line.shown & PERF_SAMPLE_CPU ? now->sample.cpu : 0;
	open_pairs_complete(waits->open, pair, &line);
}

static void switch_in(struct waits *waits, struct thread *thread, const struct record *now)
{
	thread->is_running = true;
	complete(waits, WAIT_OFFCPU, thread, now);
	complete(waits, WAIT_RUNQ, thread, now);
}

static void take_switch(struct waits *waits, const struct sched_event *event, struct record *rec)
{
	s32 prev = (s32)number_in(rec, event->pid), next = (s32)number_in(rec, event->next_pid);
	u64 state = number_in(rec, event->state);
	struct thread *thread = idmap_get(&waits->by_global, (u32)next);

	/* Without SWITCH records, a thread that has never left a CPU has no known process. */
	if (next && !(rec->source->attr.flags & ATTR_CONTEXT_SWITCH))
		switch_in(waits, thread ?: need_thread(waits, next, -1, next), rec);
	if (!prev)
		return;
	thread = idmap_get(&waits->by_global, (u32)prev);
	waits->endless +=
		thread && !thread->is_running && !(rec->source->attr.flags & ATTR_CONTEXT_SWITCH);

	/* The thread was running, so an open wait is a needless wakeup, or its end was missed. */
	cancel(waits, prev,
	       thread && !thread->is_running ? LEFT_OUT_UNPAIRED : LEFT_OUT_UNSELECTED);
	thread = need_thread(waits, prev, rec->sample.pid, rec->sample.tid);
	thread->is_running = false;
	if (state & STATE_DEAD) {
		drop_thread(waits, thread);
		return;
	}
	if (waits->offcpu)
		begin(waits, WAIT_OFFCPU, prev, rec);
	if (waits->runq && !(state & STATE_ASLEEP))
		begin(waits, WAIT_RUNQ, prev, rec);
}

static void take_wakeup(struct waits *waits, const struct sched_event *event, struct record *rec)
{
	s32 global = (s32)number_in(rec, event->pid);
	const struct thread *thread = idmap_get(&waits->by_global, (u32)global);
	struct open_pair *earlier = find(waits, WAIT_RUNQ, global);

	/* A thread that is running, or is waiting to, gains nothing by being woken. */
	if (thread && (thread->is_running || earlier))
		return;
	if (earlier)
		open_pairs_drop(waits->open, earlier, LEFT_OUT_UNSELECTED);
	begin(waits, WAIT_RUNQ, global, rec)->is_doubtful = !thread;
}

bool waits_take(struct waits *waits, struct record *rec)
{
	const struct sched_event *event = event_of(waits, rec);
	const struct sample *s = &rec->sample;

	if (event->kind == EVENT_SWITCH)
		take_switch(waits, event, rec);
	else if (event->kind == EVENT_WAKEUP)
		take_wakeup(waits, event, rec);
	if (event->kind)
		return true;
	if ((rec->type != PERF_RECORD_SWITCH && rec->type != PERF_RECORD_SWITCH_CPU_WIDE) ||
	    rec->error)
		return false;
	if (!(rec->misc & PERF_RECORD_MISC_SWITCH_OUT) && s->fields & PERF_SAMPLE_TID &&
	    s->fields & PERF_SAMPLE_TIME && s->tid > 0)
		switch_in(waits,
			  idmap_get(&waits->by_tid, (u32)s->tid)
				  ?: need_thread(waits, s->tid, s->pid, s->tid),
			  rec);
	return true;
}

void waits_end_thread(struct waits *waits, s32 tid)
{
	struct thread *thread = idmap_get(&waits->by_tid, (u32)tid);

	if (!thread)
		return;
	cancel(waits, thread->global, LEFT_OUT_UNPAIRED);
	drop_thread(waits, thread);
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
