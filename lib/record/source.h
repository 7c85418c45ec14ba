/*
 * A source is an event as the reader of its records sees it. The catalog holds
 * the sources of one run or file, and tells which of them wrote a record.
 */
#pragma once

#include <jansson.h>

#include "lib/base/idmap.h"
#include "lib/base/number.h"
#include "lib/record/record.h"
#include "lib/trace/format.h"

/* How the filter of one half of a call is applied; see lib/request/call_filters.h. */
struct half_filter {
	char *deferred;	 /* the tests that the pair stage makes in the kernel's place, or null */
	bool is_own;	 /* some test is not in the other half's filter */
	bool is_shared;	 /* what the kernel tests is the same for both halves of a call */
	bool reads_comm; /* the kernel tests the thread's name, which can change during a call */
};

/* A thread of the target that was asleep at ->time, just after the events were enabled. */
struct sleeper {
	s32 pid, tid;
	u64 time;
	char comm[16];
};

/*
 * Fields of a probe in Go code, by which its calls are paired: the address of the goroutine's
 * struct g, and the high end of the goroutine's stack.
 */
#define PROBE_FIELD_GOROUTINE "__probe_goroutine"
#define PROBE_FIELD_STACK_TOP "__probe_stack_top"

/* The fields of the attr as the user wrote it that pick what is printed. */
struct asked_attr {
	u32 type;
	u64 config, flags, sample_type, read_format, sample_regs_user, sample_regs_intr;
};

struct asked_attr asked_attr_of(const struct attr *attr);

struct source {
	const struct catalog *catalog;
	size_t index;	  /* in ->catalog */
	char *name;	  /* null if it stands for several events whose records carry no id */
	struct attr attr; /* as opened, which says what the records hold */
	struct asked_attr asked;
	const struct trace_format *format; /* not owned; null if there is none */
	bool hidden;			   /* perf2json's own: only its loss is printed */
	const char *probe_place;	   /* not owned; equal for a probe and its return probe */
	bool on_return, is_uprobe;
	bool kernel_skips_caller; /* no kernel adds the caller to this uprobe's callchains */
	const char *filter;	  /* not owned; as the user wrote it, or null */
	bool only_enters;	  /* --pair prints its samples as the entries of other lines */
	bool serves_waits;	  /* --pair never prints its payload as a wait's own */
	bool opaque; /* it stands for events whose sample_types differ, so print bytes */
	const char *warn_at_fork, *hint_at_fork; /* a warning, given at the source's first FORK */
	bool forbids_threads;	/* its FORK of a thread ends the run, with an error */
	struct source *leader;	/* of its group; itself if it has none */
	struct source *sibling; /* the next in its group */

	const struct probe_points
		*points; /* not owned; set if probe_hits_take() must see its samples */
	u64 marks;	 /* the hits that probe_hits_take() has dropped */

	/* Under `trace`, the schema of the keys that take the payload's place; not owned. */
	const json_t *member_schema;

	struct half_filter half;
	bool is_on_some_cpus;	    /* it misses the hits on the other CPUs */
	const struct numbers *cpus; /* not owned; in a live run, the CPUs that were named */
	bool marks_unwatched;	    /* its SWITCH records tell when a thread runs on such a CPU */
	struct sleeper *sleepers;   /* of sched_switch under --pair=offcpu */
	size_t sleeper_count;

	const char *unit; /* of a count, from sysfs; not owned, and may be null */
	double scale;	  /* count * scale is in ->unit; 0 if there is none */

	/* For SUMMARY. */
	u64 samples, count;
	u64 time_enabled, time_running;
	bool timed;   /* ->time_enabled and ->time_running are known */
	bool counted; /* ->count is known */
	bool was_throttled;
};

struct catalog {
	struct source **sources;
	size_t count;
	struct idmap ids;
	const struct arch *arch; /* of the machine that wrote the records */
};

struct header;

/* What is known about a live run or a recording before its first record. */
struct run_info {
	const struct catalog *catalog;	/* a recording in a pipe may add sources later */
	const char *kernel, *hostname;	/* null if unknown */
	const struct header *recording; /* null in a live run */
	u64 clock_time, wall_time; /* one moment on the records' clock and the wall clock, or 0 */
	int command_pid;	   /* 0 if there is no command, or it has not been started */
};

/* Whether @source is an event that the user knows of, as SUMMARY lists them. */
static inline bool source_is_listed(const struct source *source)
{
	return source->name && !source->hidden;
}

/* Adds a source with ->asked taken from @attr. Set it up before its first record is printed. */
struct source *catalog_add(struct catalog *catalog, const char *name, const struct attr *attr);

/* Records that carry @id belong to @source. */
void catalog_add_id(struct catalog *catalog, struct source *source, u64 id);

/* Makes @member the last of @leader's group. */
void source_join(struct source *leader, struct source *member);

/*
 * The source of the record at @data, or null if the record's id is unknown. @like is any source
 * that shares the record's ring or file. The attr of @like says where the id is, and @like is
 * returned for a record without an id.
 */
static inline struct source *catalog_identify(const struct catalog *catalog, struct source *like,
					      const u8 *data)
{
	u64 id = record_id(&like->attr, data);

	/* The kernel's ids start at 1; perf leaves 0 in the records that it makes up. */
	return id ? idmap_get(&catalog->ids, id) : like;
}

/* Whether the samples of any source have an IP or a callchain. */
bool catalog_has_addresses(const struct catalog *catalog);

void catalog_free(struct catalog *catalog);
