/*
 * The plan of a run: what perf2json adds to each attr, which fds to open, and
 * which ring each writes to. It keeps nothing open; open.h carries it out.
 *
 * The kernel decides who may share a ring. Events bound to one CPU may share,
 * whatever task they watch. Events that follow a thread across CPUs may share
 * only within that thread, and cannot be mapped at all if they are inherited.
 */
#pragma once

#include "lib/event/event.h"

#define NO_RING ((size_t)-1)

struct plan_options {
	bool exact, unordered, include_self, symbols, delayed;
	enum per_mode per;
	u64 needed_fields;	      /* PERF_SAMPLE_* bits that the output needs */
	bool format_lost;	      /* the kernel has PERF_FORMAT_LOST */
	bool (*shares_samples)(void); /* asked only if two events sample the same software event */
	const struct numbers *online; /* CPUs */
	size_t max_thread_rings;      /* with more threads than this, rings are per CPU */
};

enum start {
	START_NEVER,   /* no ioctl: opened enabled, enabled by exec, or left disabled */
	START_EARLY,   /* before the other events, whose samples need its records */
	START_AT_ONCE, /* when the run starts */
	START_DELAYED, /* after --delay */
};

/* One fd to open. */
struct slot {
	int subject, cpu;	     /* the pid and cpu arguments of perf_event_open() */
	const struct event_pmu *pmu; /* one of the event's ->pmus, or null */
	size_t subject_index;	     /* as for target_subject() */
	size_t ring;
	size_t index;	/* among all the slots of the plan */
	bool is_nested; /* its cgroup lies inside another slot's, so totals skip it */
};

struct planned {
	struct event *event;
	struct attr attr;	 /* with the additions */
	struct planned *leader;	 /* the event itself if it is in no group */
	struct planned *sibling; /* the next in the group */
	size_t position;	 /* in the group */
	size_t group_size;	 /* on the leader */
	enum start start;
	bool per_cpu;	     /* it has per-CPU fds that its target did not ask for */
	bool has_own_rings;  /* its records carry no id, or may carry another event's */
	bool hides_self;     /* the event filter is to exclude perf2json's own calls */
	bool after_exec;     /* opened while the command is stopped just after its exec */
	bool has_stopwatch;  /* pinned, so a dummy event times it; see eviction.h */
	bool overwrites_aux; /* a member's samples copy from its AUX area, which is never drained */
	bool skipped;	     /* a glob's match that the kernel refused */
	bool warned_of_rate, warned_of_count;
	char *filter;	       /* as the kernel gets it, once the event is opened */
	char *narrowed_filter; /* ->filter and a part of --where, to try first; or null */
	struct slot *slots;
	size_t slot_count;
};

struct ring_plan {
	/* The first writer. The rest share its clock and direction. One with an AUX area is alone.
	 */
	struct planned *first;
	int cpu;
	bool exclusive;	      /* only ->first writes to it; see ->has_own_rings */
	bool has_dummy_owner; /* mapped through a dummy event that outlives the targets */
};

struct plan {
	struct planned *events;
	size_t event_count;
	struct ring_plan *rings;
	size_t ring_count, fd_count;
	bool has_clock; /* otherwise timestamps are on the kernel's default clock */
	s32 clock;
};

/* The targets of @events must be resolved, and @events must outlive the plan. */
struct error *plan_build(struct plan *plan, const struct events *events,
			 const struct plan_options *options);

void plan_free(struct plan *plan);

/* Whether the group of @p needs a counter of a PMU, and so may have to wait for one. */
bool plan_needs_counter(const struct planned *p);

/* Whether @p needs a ring. An event with an AUX area writes AUX records, even with no period. */
static inline bool plan_writes_records(const struct planned *p)
{
	return attr_writes_records(&p->attr) || p->event->has_aux;
}

/* Whether a read of @p gives time_enabled and time_running. Under --exact it may not. */
static inline bool plan_reads_times(const struct planned *p)
{
	const u64 times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

	return (p->attr.read_format & times) == times;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare. */
#define plan_for_each(p, plan) \
	for (struct planned *p = (plan)->events; p && p < (plan)->events + (plan)->event_count; p++)

#define plan_for_each_slot(s, p) \
	for (struct slot *s = (p)->slots; s && s < (p)->slots + (p)->slot_count; s++)
/* NOLINTEND(bugprone-macro-parentheses) */
