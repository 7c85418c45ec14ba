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
	ROW(id, ON_FD, id_keys, NULL, ADDS_ID, "PERF_EVENT_IOC_ID") \
	ROW(filter, ON_FD, filter_keys, "value", ADDS_NOTHING, "PERF_EVENT_IOC_SET_FILTER") \
	ROW(output, ON_FD, output_keys, "to", ADDS_NOTHING, "PERF_EVENT_IOC_SET_OUTPUT") \
	ROW(pause, ON_FD, no_keys, NULL, ADDS_NOTHING, "PERF_EVENT_IOC_PAUSE_OUTPUT with 1") \
	ROW(resume, ON_FD, no_keys, NULL, ADDS_NOTHING, "PERF_EVENT_IOC_PAUSE_OUTPUT with 0") \
	ROW(modify, ON_FD, modify_keys, "attr", ADDS_NOTHING, \
	    "PERF_EVENT_IOC_MODIFY_ATTRIBUTES, which applies disabled too") \
	ROW(bpf, ON_FD, bpf_keys, "program", ADDS_ID, \
	    "PERF_EVENT_IOC_SET_BPF, or puts the event in a BPF map") \
	ROW(query_bpf, ON_FD, query_keys, NULL, ADDS_IDS, "PERF_EVENT_IOC_QUERY_BPF") \
	ROW(ioctl, ON_FD, ioctl_keys, "request", ADDS_NOTHING, "any other ioctl") \
	ROW(read, ON_FD, read_keys, NULL, ADDS_READ, "read") \
	ROW(mmap, ON_FD, mmap_keys, NULL, ADDS_NOTHING, "mmap") \
	ROW(munmap, ON_MAPPING, munmap_keys, NULL, ADDS_NOTHING, \
	    "munmap, of the event's latest mapping or a part of it") \
	ROW(mremap, ON_MAPPING, mremap_keys, NULL, ADDS_NOTHING, \
	    "mremap, which moves or shrinks the event's latest mapping or a part of it") \
	ROW(page, ON_MAPPING, page_keys, NULL, ADDS_PAGE, \
	    "writes and reads struct perf_event_mmap_page") \
	ROW(rdpmc, ON_MAPPING, no_keys, NULL, ADDS_VALUE, \
	    "reads the counter in user space, by that page's protocol") \
	ROW(poll, ON_FD, poll_keys, NULL, ADDS_REVENTS, "poll") \
	ROW(drain, ON_RUNNER, drain_keys, NULL, ADDS_RECORDS, "prints what the rings hold") \
	ROW(prctl, ON_RUNNER, prctl_keys, "value", ADDS_NOTHING, \
	    "PR_TASK_PERF_EVENTS_ENABLE or PR_TASK_PERF_EVENTS_DISABLE") \
	ROW(signal, ON_FD, signal_keys, NULL, ADDS_NOTHING, \
	    "fcntl with O_ASYNC, F_SETSIG and F_SETOWN, for a signal at each overflow") \
	ROW(work, ON_RUNNER, work_keys, NULL, ADDS_NOTHING, \
	    "performs actions of perf2json-workload in the runner") \
	ROW(start, ON_RUNNER, no_keys, NULL, ADDS_NOTHING, "lets the command go") \
	ROW(wait, ON_RUNNER, wait_keys, NULL, ADDS_STATUS, "waits for the command's end") \
	ROW(sleep, ON_RUNNER, sleep_keys, "value", ADDS_NOTHING, "sleeps") \
	ROW(repeat, ON_RUNNER, repeat_keys, "steps", ADDS_ROUNDS, "takes steps again and again") \
	ROW(fork, ON_RUNNER, task_keys, "task", ADDS_NOTHING, \
	    "starts a process that waits for steps") \
	ROW(thread, ON_RUNNER, task_keys, "task", ADDS_NOTHING, \
	    "starts a thread that waits for steps") \
	ROW(join, ON_RUNNER, task_keys, "task", ADDS_NOTHING, "waits for a task's steps") \
	ROW(exit, ON_RUNNER, exit_keys, "task", ADDS_STATUS, "ends a task, after its steps") \
	ROW(kill, ON_RUNNER, kill_keys, "task", ADDS_STATUS, "sends a task a signal") \
	ROW(exec, ON_RUNNER, no_keys, NULL, ADDS_NOTHING, \
	    "execve of the task's own program, which then takes further steps")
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
	ADDS_IDS,
	ADDS_ROUNDS,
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
#define STEP_IDS_MAX 4096
#define STEP_IDS_DEFAULT 64 /* the most programs that a tracepoint takes, and QUERY_BPF too */
#define NO_PARENT ((size_t)-1)

/* The most rounds of a repeat that has "until" and no "times". */
#define STEP_ROUNDS_DEFAULT 1000000

/* Tasks are numbered in the order in which the script names them, after the runner. */
#define THE_RUNNER 0
#define SCRIPT_TASKS_MAX 64

/* A number that a step may leave out. */
struct step_number {
	u64 value;
	bool given;
};

/* How a `modify` step changes an attr: the bits set in ->mask are copied from ->value. */
struct attr_change {
	struct attr value, mask;
};

/* One field that a `page` step writes. */
struct page_write {
	u16 offset, size;
	u64 value;
};

/* The steps inside a step, those of a repeat or a handler, follow it directly in the script. */
struct step {
	enum step_id id;
	const json_t *json;
	size_t parent,
		end;	 /* the indexes of the step that it is in, and of the next one outside it */
	size_t position; /* in its own array of steps */
	const json_t *inner_json, *until;
	const json_t *expect, *todo;
	const char *that;

	/* ->event_name and ->other_json resolve to ->event and ->other: indexes, or NO_EVENT. */
	const char *event_name;
	const json_t *other_json; /* "to", or "group_fd" */
	size_t event, other;

	/* ->in_name and ->task_name resolve to ->in and ->task. */
	const char *in_name, *task_name; /* the second is "task", "owner", or a name as "pid" */
	size_t in, task;

	/* ->value is also "size", "pages", "times" or "timeout". A time is in nanoseconds. */
	struct step_number value, request, pid, cpu, group_fd, flags, offset, shrink_to;
	const char *text; /* a filter, the hex of "tail", "run" or "program" */
	const char *cgroup, *map;
	int choice;
	bool group, munmap, writable, aux, replace, fault, async;

	const json_t *set_json;
	struct page_write *writes;
	size_t write_count;

	const json_t *attr_json;
	struct attr_change *change;
	struct strings words; /* of "run" */
	struct action *actions;
};

static inline int step_signal(const struct step *step)
{
	if (step->value.given)
		return (int)step->value.value;
	return step->id == STEP_kill ? SIGKILL : SIGRTMIN;
}

static inline u64 step_rounds(const struct step *repeat)
{
	return repeat->value.given ? repeat->value.value : STEP_ROUNDS_DEFAULT;
}

/* Whether a task that gets the signal prints a SIGNAL line. */
static inline bool signal_is_caught(int number)
{
	return number == SIGIO || number == SIGTRAP || number >= SIGRTMIN;
}

static inline bool signal_is_fatal(int number)
{
	return !signal_is_caught(number) && number != SIGCHLD && number != SIGCONT &&
	       number != SIGURG && number != SIGWINCH;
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
	bool has_handler, has_until, has_async;
	size_t task_count; /* with the runner */
	const char *task_names[SCRIPT_TASKS_MAX];
	u64 threads; /* a bit for each task that a `thread` step starts */
};

/* The step that @step is inside, or null. */
static inline const struct step *step_parent(const struct script *script, const struct step *step)
{
	return step->parent == NO_PARENT ? NULL : &script->steps[step->parent];
}

/* The "until" that the record of @step is matched against, or null. */
static inline const json_t *step_until(const struct script *script, const struct step *step)
{
	const struct step *parent = step_parent(script, step);

	return parent && parent->end == step->end ? parent->until : NULL;
}

/* Puts the place of the step with that @index, such as /steps/3/steps/0, before @err->where. */
struct error *step_blame(struct error *err, const struct script *script, size_t index);

/* The JSON Schema of one step. It refers to the request schema's $defs. */
json_t *steps_schema(void);
