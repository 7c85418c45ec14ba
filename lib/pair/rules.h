/* Which events begin and end which pairs, and which of them cannot be paired without error. */
#pragma once

#include "lib/filter/evaluate.h"
#include "lib/select/selector.h"
#include "options.h"

/* A task's open entries are kept apart by kind. */
enum pair_kind {
	PAIR_RUNQ,
	PAIR_OFFCPU,
	PAIR_SYSCALL,
	PAIR_RAW_SYSCALL,
	PAIR_UPROBE,	     /* the calls of every uprobe that has a stack pointer */
	PAIR_UPROBE_PASSED,  /* such calls, once the stack pointer has risen above them */
	PAIR_UPROBE_ORDERED, /* the calls of every uprobe without a stack pointer */
	PAIR_OTHERS	     /* from here on, each probed function and custom pair has a kind */
};

/* A part that an event's samples play in one kind of pair. */
struct pair_role {
	const struct pair_rules *rules;
	size_t kind; /* the same for an entry's role and its exit's */
	bool is_exit;
	const struct source *call; /* the entry's event, if the pair is a call; otherwise null */
	/* The fields that match the halves; with none, the thread does. */
	struct selector **by;
	size_t by_count;
	const struct trace_field *syscall_id; /* of raw_syscalls */
	bool has_stack;			      /* both halves sample the user's stack pointer */
	bool needs_other_half; /* the other half has a filter of its own, which must hold too */
	bool misses_exits;     /* not every exit is sampled */
	bool reads_comm;       /* the kernel's filter tests the thread's name */
	bool has_nested;       /* an entry has found its exit after it was counted as missed */
	u64 paired, missed;    /* how many entries found their exit, and how many did not */
};

struct source_roles {
	struct pair_role *items; /* the exits first */
	size_t count;
	struct filter_evaluator *filter; /* of the source's ->half.deferred, or null */
};

struct pair_rules {
	struct source_roles *sources;
	size_t source_count;
	size_t kind_count;
	bool on_some_cpus;   /* some half is not watched on every CPU */
	bool sees_tasks_end; /* some event gives EXIT records */
};

/* Free @rules even after an error. */
struct error *pair_rules_make(struct pair_rules *rules, const struct catalog *catalog,
			      const struct options *options, struct warnings *warnings);
void pair_rules_free(struct pair_rules *rules);

/* Returns the copy of @role, which lasts until the next is added for @source. */
struct pair_role *pair_rules_add_role(struct pair_rules *rules, const struct source *source,
				      struct pair_role role);

/* Whether a custom pair's "from" or "to", @typed, means @source. */
bool pair_rules_names(const struct source *source, const char *typed);

bool pair_rules_sees_every_hit(const struct source *source);

static inline bool pair_role_is_probe(const struct pair_role *role)
{
	return role->call && role->kind >= PAIR_OTHERS;
}

/* Whether a sample of @source can be a half of the pairs of @role. */
bool pair_role_involves(const struct pair_role *role, const struct source *source);

/* Refuses an event whose samples lack one of the @fields. */
struct error *pair_rules_need(const struct source *source, u64 fields);

/* Refuses an event that does not sample every hit. @what is "waits" or "pairs". */
struct error *pair_rules_need_every_hit(const struct source *source, const char *what);

/* Whether a thread can run where @source does not watch it, with no record to show that. */
bool pair_rules_loses_threads(const struct source *source);
