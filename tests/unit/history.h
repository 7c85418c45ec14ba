/*
 * A seeded history of a small machine: the hits of its events, and the calls and waits that really
 * happened. Threads migrate, fork, exec and exit, tids are reused, and functions recurse and are
 * left by longjmp(). Every hit has a time of its own, which identifies the hit.
 */
#pragma once

#include "tests/unit/unit.h"

#define CPUS 3
#define TIDS 7
#define DEPTH_MAX 80
#define REQUEST_KEYS 4

enum hit_kind {
	HIT_SYS_ENTER, /* the payload is the call's number, and a value */
	HIT_SYS_EXIT,
	HIT_ENTER_F, /* 0, and a value */
	HIT_RETURN_F,
	HIT_ENTER_G,
	HIT_RETURN_G,
	HIT_ISSUE, /* a request's key; any thread may complete the request */
	HIT_COMPLETE,
	HIT_SWITCH, /* the tid, and whether the thread goes to sleep */
	HIT_WAKEUP, /* the woken tid */
	HIT_SAMPLE_KINDS,
	HIT_SWITCH_IN = HIT_SAMPLE_KINDS,
	HIT_SWITCH_OUT, /* as HIT_SWITCH */
	HIT_FORK,	/* the new thread's pid and tid */
	HIT_EXIT,
	HIT_EXEC
};

struct hit {
	enum hit_kind kind;
	u64 time, stack;
	int cpu, pid, tid;
	u32 payload[2];
};

enum span_kind {
	SPAN_SYSCALL,
	SPAN_FUNCTION,
	SPAN_REQUEST,
	SPAN_OFFCPU,
	SPAN_RUNQ
};

/* A call or a wait, from hit to hit. The hits are indexes, and 0 is none. */
struct span {
	enum span_kind kind;
	size_t entry, exit;
	size_t cause; /* of a wait after a wakeup: the switch that put the thread to sleep */
	int tid;      /* at its end */
	u32 cpus;     /* a bit for each CPU that the thread ran on meanwhile */
	bool is_open; /* it was still going on at the end */
	bool has_recursed;
};

struct history_thread {
	int pid; /* 0 if the tid is free */
	int cpu; /* -1 while off a CPU */
	bool is_asleep, is_new;
	size_t left_at;
	size_t syscall, offcpu, runq, calls[DEPTH_MAX]; /* indexes of spans, or 0 */
	int depth, goal;
};

struct history {
	u64 seed;
	bool has_longjmp, has_exec;
	int depth_max;	  /* of a recursion */
	int return_depth; /* deeper calls return without a hit */

	struct hit *hits;
	struct span *spans;
	size_t hit_count, span_count;
	u64 time;
	struct history_thread threads[TIDS + 1];
	int running[CPUS];
	size_t requests[REQUEST_KEYS];
};

static inline u32 history_pick(struct history *h, u32 choices)
{
	return unit_random(&h->seed) % choices;
}

/* Adds a hit in the thread @tid, which is running. Returns the hit's index. */
static inline size_t history_hit(struct history *h, enum hit_kind kind, int tid, u32 first,
				 u32 second)
{
	const struct history_thread *t = &h->threads[tid];

	h->time += 10 + history_pick(h, 20);
	*MEM_PUSH(h->hits, h->hit_count) =
		(struct hit){ kind, h->time, 0, t->cpu, t->pid, tid, { first, second } };
	return h->hit_count - 1;
}

static inline size_t history_begin(struct history *h, enum span_kind kind, int tid, size_t entry)
{
	*MEM_PUSH(h->spans, h->span_count) =
		(struct span){ kind, entry, .tid = tid, .cpus = BIT(h->hits[entry].cpu),
			       .is_open = true };
	return h->span_count - 1;
}

/* Ends *@span, unless that is 0. An @exit of 0 ends the span unseen. */
static inline void history_end(struct history *h, size_t *span, size_t exit)
{
	if (!*span)
		return;
	h->spans[*span].exit = exit;
	h->spans[*span].is_open = false;
	*span = 0;
}

static inline void history_abandon_calls(struct history *h, struct history_thread *t, int depth)
{
	while (t->depth > depth)
		history_end(h, &t->calls[--t->depth], 0);
}

/* Goes one call deeper or back, towards a depth that changes when it is reached. */
static inline void history_step_function(struct history *h, int tid)
{
	struct history_thread *t = &h->threads[tid];

	while (t->depth == t->goal)
		t->goal = (int)history_pick(h, history_pick(h, 3) ? 4 : h->depth_max + 1);
	if (t->depth < t->goal) {
		size_t hit = history_hit(h, history_pick(h, 4) ? HIT_ENTER_F : HIT_ENTER_G, tid, 0,
					 history_pick(h, 4));

		for (int outer = 0; outer < t->depth; outer++)
			h->spans[t->calls[outer]].has_recursed = true;
		h->hits[hit].stack = 0x10000 - 32 * t->depth;
		t->calls[t->depth++] = history_begin(h, SPAN_FUNCTION, tid, hit);
		return;
	}

	size_t *call = &t->calls[--t->depth], hit = 0;

	if (t->depth < h->return_depth) {
		hit = history_hit(h, h->hits[h->spans[*call].entry].kind + 1, tid, 0,
				  history_pick(h, 4));
		h->hits[hit].stack = 0x10000 - 32 * t->depth + 8;
	}
	history_end(h, call, hit);
}

static inline void history_wake(struct history *h, int waker, int tid)
{
	struct history_thread *t = &h->threads[tid];
	size_t hit = history_hit(h, HIT_WAKEUP, waker, tid, 0);

	if (!t->is_asleep)
		return;
	t->is_asleep = false;
	t->runq = history_begin(h, SPAN_RUNQ, tid, hit);
	h->spans[t->runq].cause = t->left_at;
}

static inline void history_leave_cpu(struct history *h, int tid)
{
	struct history_thread *t = &h->threads[tid];

	t->is_asleep = t->syscall && history_pick(h, 2);
	t->left_at = history_hit(h, HIT_SWITCH, tid, tid, t->is_asleep);
	history_hit(h, HIT_SWITCH_OUT, tid, tid, t->is_asleep);
	t->offcpu = history_begin(h, SPAN_OFFCPU, tid, t->left_at);
	if (!t->is_asleep)
		t->runq = history_begin(h, SPAN_RUNQ, tid, t->left_at);
	h->running[t->cpu] = 0;
	t->cpu = -1;
}

static inline void history_get_cpu(struct history *h, int tid, int cpu)
{
	struct history_thread *t = &h->threads[tid];

	h->running[t->cpu = cpu] = tid;

	size_t hit = history_hit(h, HIT_SWITCH_IN, tid, 0, 0);

	history_end(h, &t->offcpu, hit);
	history_end(h, &t->runq, hit);
	h->spans[t->syscall].cpus |= BIT(cpu);
	for (int depth = 0; depth < t->depth; depth++)
		h->spans[t->calls[depth]].cpus |= BIT(cpu);
	if (t->is_new)
		history_hit(h, HIT_SYS_EXIT, tid, 435, 0); /* from clone3 */
	t->is_new = false;
}

static inline int history_threads_of(const struct history *h, int pid)
{
	int count = 0;

	for (int tid = 1; tid <= TIDS; tid++)
		count += h->threads[tid].pid && (!pid || h->threads[tid].pid == pid);
	return count;
}

static inline void history_fork(struct history *h, int parent)
{
	int tid = 1 + (int)history_pick(h, TIDS);
	int pid = history_pick(h, 2) ? tid : h->threads[parent].pid;

	if (h->threads[tid].pid || history_threads_of(h, tid))
		return;
	h->threads[tid] = (struct history_thread){ pid, -1, .is_asleep = true, .is_new = true };
	history_hit(h, HIT_FORK, parent, pid, tid);
	history_wake(h, parent, tid);
}

static inline void history_exit(struct history *h, int tid)
{
	struct history_thread *t = &h->threads[tid];

	history_hit(h, HIT_SYS_ENTER, tid, 60, 0);
	history_hit(h, HIT_EXIT, tid, t->pid, tid);
	history_abandon_calls(h, t, 0);
	h->running[t->cpu] = t->pid = 0;
}

/* The last thread of a process makes an execveat, which returns as execve in the leader's tid. */
static inline void history_exec(struct history *h, int tid)
{
	struct history_thread t = h->threads[tid];
	size_t call =
		history_begin(h, SPAN_SYSCALL, t.pid, history_hit(h, HIT_SYS_ENTER, tid, 322, 1));

	history_abandon_calls(h, &t, 0);
	h->threads[tid].pid = 0;
	h->threads[h->running[t.cpu] = t.pid] = t;
	history_hit(h, HIT_EXEC, t.pid, t.pid, t.pid);
	history_end(h, &call, history_hit(h, HIT_SYS_EXIT, t.pid, 59, 0));
}

static inline void history_step_request(struct history *h, int tid)
{
	u32 key = history_pick(h, REQUEST_KEYS);
	size_t *request = &h->requests[key];

	if (*request)
		history_end(h, request, history_hit(h, HIT_COMPLETE, tid, key, 0));
	else
		*request =
			history_begin(h, SPAN_REQUEST, 0, history_hit(h, HIT_ISSUE, tid, key, 0));
}

static inline void history_step_thread(struct history *h, int tid)
{
	struct history_thread *t = &h->threads[tid];
	int other = 1 + (int)history_pick(h, TIDS);
	u32 dice = history_pick(h, 100);

	if (dice < 12) {
		history_leave_cpu(h, tid);
	} else if (dice < 30) {
		if (h->threads[other].pid &&
		    (h->threads[other].is_asleep || h->threads[other].cpu >= 0))
			history_wake(h, tid, other);
		else
			history_hit(h, HIT_WAKEUP, tid, 100 + other, 0); /* outside the target */
	} else if (dice < 36) {
		history_step_request(h, tid);
	} else if (t->syscall) {
		u32 id = h->hits[h->spans[t->syscall].entry].payload[0];

		history_end(h, &t->syscall,
			    history_hit(h, HIT_SYS_EXIT, tid, id, history_pick(h, 4)));
	} else if (dice < 60) {
		u32 id = history_pick(h, 2);

		t->syscall =
			history_begin(h, SPAN_SYSCALL, tid,
				      history_hit(h, HIT_SYS_ENTER, tid, id, history_pick(h, 4)));
	} else if (dice < 66) {
		history_fork(h, tid);
	} else if (dice < 68 && history_threads_of(h, 0) > 2) {
		history_exit(h, tid);
	} else if (dice < 70 && h->has_exec && history_threads_of(h, t->pid) == 1) {
		history_exec(h, tid);
	} else {
		if (dice < 73 && h->has_longjmp && t->depth)
			history_abandon_calls(h, t, (int)history_pick(h, t->depth));
		do
			history_step_function(h, tid);
		while (abs(t->depth - t->goal) > 4 || t->depth >= h->return_depth);
	}
}

/* Set the seed and the traits of @h first. */
static inline void history_make(struct history *h, size_t hit_count)
{
	(void)MEM_PUSH(h->hits, h->hit_count);
	(void)MEM_PUSH(h->spans, h->span_count);
	h->threads[1] = (struct history_thread){ .pid = 1, .cpu = -1 };
	while (h->hit_count < hit_count) {
		int cpu = (int)history_pick(h, CPUS), tid = 1 + (int)history_pick(h, TIDS);
		struct history_thread *t = &h->threads[tid];

		h->threads[0] = (struct history_thread){ .cpu = cpu }; /* the idle task */
		if (h->running[cpu])
			history_step_thread(h, h->running[cpu]);
		else if (t->pid && t->is_asleep)
			history_wake(h, 0, tid);
		else if (t->pid && t->cpu < 0)
			history_get_cpu(h, tid, cpu);
	}
}

static inline void history_free(struct history *h)
{
	free(h->hits);
	free(h->spans);
}
