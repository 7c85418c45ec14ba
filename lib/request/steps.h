/*
 * A request with `steps` is a script: the calls that a C test program would make. This is its
 * parsed form. lib/script runs it.
 */
#pragma once

#include "lib/abi/calls.h"
#include "lib/event/event_name.h"
#include "lib/json/keys.h"
#include "workload/workload.h"

/*
 * Every kind of step, as ROW(name, scope, keys, required key, what it adds to its output line,
 * description). The runner makes the call in call_NAME(), and steps.c has the tables of keys.
 * Parsing, suggestions, the schema and the reference all come from this table.
 */
/* clang-format off */
#define STEP_TABLE(ROW) \
	ROW(open, ON_EVENT, open_keys, NULL, ADDS_ATTR_SIZE, \
	    "perf_event_open, for the event and the members that have no open step") \
	ROW(close, ON_FD, close_keys, NULL, ADDS_NOTHING, \
	    "close; the event may be opened again") \
	ROW(enable, ON_FD, switch_keys, NULL, ADDS_NOTHING, "PERF_EVENT_IOC_ENABLE") \
	ROW(disable, ON_FD, switch_keys, NULL, ADDS_NOTHING, "PERF_EVENT_IOC_DISABLE") \
	ROW(reset, ON_FD, switch_keys, NULL, ADDS_NOTHING, "PERF_EVENT_IOC_RESET") \
	ROW(refresh, ON_FD, refresh_keys, "value", ADDS_NOTHING, "PERF_EVENT_IOC_REFRESH") \
	ROW(period, ON_FD, period_keys, "value", ADDS_NOTHING, "PERF_EVENT_IOC_PERIOD") \
	ROW(id, ON_FD, no_keys, NULL, ADDS_ID, "PERF_EVENT_IOC_ID") \
	ROW(filter, ON_FD, filter_keys, "value", ADDS_NOTHING, "PERF_EVENT_IOC_SET_FILTER") \
	ROW(output, ON_FD, output_keys, "to", ADDS_NOTHING, "PERF_EVENT_IOC_SET_OUTPUT") \
	ROW(pause, ON_FD, no_keys, NULL, ADDS_NOTHING, "PERF_EVENT_IOC_PAUSE_OUTPUT with 1") \
	ROW(resume, ON_FD, no_keys, NULL, ADDS_NOTHING, "PERF_EVENT_IOC_PAUSE_OUTPUT with 0") \
	ROW(modify, ON_FD, modify_keys, "attr", ADDS_NOTHING, \
	    "PERF_EVENT_IOC_MODIFY_ATTRIBUTES, which applies disabled too") \
	ROW(ioctl, ON_FD, ioctl_keys, "request", ADDS_NOTHING, "any other ioctl") \
	ROW(read, ON_FD, read_keys, NULL, ADDS_READ, "read") \
	ROW(mmap, ON_FD, mmap_keys, NULL, ADDS_NOTHING, "mmap") \
	ROW(munmap, ON_MAPPING, no_keys, NULL, ADDS_NOTHING, \
	    "munmap, of the event's latest mapping") \
	ROW(page, ON_MAPPING, no_keys, NULL, ADDS_PAGE, "reads struct perf_event_mmap_page") \
	ROW(rdpmc, ON_MAPPING, no_keys, NULL, ADDS_VALUE, \
	    "reads the counter in user space, by that page's protocol") \
	ROW(poll, ON_FD, poll_keys, NULL, ADDS_REVENTS, "poll, for POLLIN") \
	ROW(drain, ON_RUNNER, drain_keys, NULL, ADDS_RECORDS, "prints what the rings hold") \
	ROW(prctl, ON_RUNNER, prctl_keys, "value", ADDS_NOTHING, \
	    "PR_TASK_PERF_EVENTS_ENABLE or PR_TASK_PERF_EVENTS_DISABLE") \
	ROW(signal, ON_FD, signal_keys, NULL, ADDS_NOTHING, \
	    "fcntl with O_ASYNC, F_SETSIG and F_SETOWN, for a signal at each overflow") \
	ROW(work, ON_RUNNER, work_keys, NULL, ADDS_NOTHING, \
	    "performs actions of perf2json-workload in the runner") \
	ROW(start, ON_RUNNER, no_keys, NULL, ADDS_NOTHING, "lets the command go") \
	ROW(wait, ON_RUNNER, wait_keys, NULL, ADDS_STATUS, "waits for the command's end") \
	ROW(sleep, ON_RUNNER, sleep_keys, "value", ADDS_NOTHING, "sleeps")
/* clang-format on */

#define STEP_ID(name, ...) STEP_##name,
enum step_id {
	STEP_TABLE(STEP_ID) STEP_KIND_COUNT
};

/* What a step acts on. A step on an event is repeated for each of the event's fds. */
enum step_scope {
	ON_RUNNER,
	ON_EVENT,
	ON_FD,	    /* the event must be open */
	ON_MAPPING, /* the event must have a ring mapped */
};

enum step_adds {
	ADDS_NOTHING,
	ADDS_ATTR_SIZE,
	ADDS_ID,
	ADDS_READ,
	ADDS_PAGE,
	ADDS_VALUE,
	ADDS_REVENTS,
	ADDS_RECORDS,
	ADDS_STATUS,
};

struct step_kind {
	const char *name;
	enum step_scope scope;
	const struct key *keys;
	const char *required;
	enum step_adds adds;
	const char *doc;
};

extern const struct step_kind step_kinds[STEP_KIND_COUNT];

/* Every step takes step_common_keys. A step on an event also takes step_event_keys. */
extern const struct key step_common_keys[], step_event_keys[];

#define NO_EVENT ((size_t)-1)
#define STEP_TAIL_MAX 4096
#define STEP_READ_MAX (1 << 20)

/* A number that a step may leave out. */
struct step_number {
	u64 value;
	bool given;
};

/* How a `modify` step changes an attr: the bits set in ->mask are copied from ->value. */
struct attr_change {
	struct attr value, mask;
};

struct step {
	enum step_id id;
	const json_t *expect, *todo;
	const char *that;

	/* ->event_name and ->other_json resolve to ->event and ->other: indexes, or NO_EVENT. */
	const char *event_name;
	const json_t *other_json; /* "to", or "group_fd" */
	size_t event, other;

	struct step_number value; /* or "size", "pages" or "timeout"; a time is in nanoseconds */
	struct step_number request, pid, cpu, group_fd, flags;
	const char *text; /* a filter, the hex of "tail", or "run" */
	int choice;
	bool group, munmap, writable;

	const json_t *attr_json;
	struct attr_change *change;
	struct strings words; /* of "run" */
	struct action *actions;
};

static inline int step_signal(const struct step *step)
{
	return step->value.given ? (int)step->value.value : SIGRTMIN;
}

/* What the steps, taken together, mean for one event. */
struct script_event {
	bool opened_by_step;
	bool closed_first;   /* closed before any `open` step, so open from the start */
	bool mapped_by_step; /* by `mmap` or `output`, so no ring is made for it */
	bool shares_ring;    /* an `output` names it, as either end */
	bool is_for_signals; /* has sigtrap, `signal` or `refresh`, so needs no ring */
};

struct script {
	json_t *json; /* owns the steps' strings; null if the request is not a script */
	struct step *steps;
	size_t count;
	struct script_event *events;
	bool has[STEP_KIND_COUNT];
};

/* The JSON Schema of one step. It refers to the request schema's $defs. */
json_t *steps_schema(void);
