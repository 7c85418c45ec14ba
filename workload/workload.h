/*
 * A workload does things whose trace is known in advance. It is a list of actions, run in order
 * by the program perf2json-workload or, for a script's `work`, by the script's runner.
 *
 * The whole list is parsed before the first action, and an action does only what its row in the
 * table says, so that every system call, fault and mapping in a trace can be accounted for. For the
 * same reason this directory uses nothing else of the project, and is never sanitized.
 */
#pragma once

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* The variable that tells a child where the gate is after an exec, as "FD:OFFSET". */
#define WORKLOAD_GATE_VARIABLE "PERF2JSON_WORKLOAD_GATE"

struct action;
struct workload;

/* A row of the table of actions. */
struct action_kind {
	const char *name;     /* null ends the table */
	const char *argument; /* for help; null if it takes none */
	enum {
		TAKES_NOTHING,
		TAKES_NUMBER,
		TAKES_TEXT,
		TAKES_SWITCH, /* enable or disable, as the number 1 or 0 */
	} takes;
	/* Returns false, through workload_fail(), if the action could not be done. */
	bool (*run)(struct workload *w, const struct action *action);
	const char *doc;
};

extern const struct action_kind action_kinds[];

/* One use of an action kind, with its argument. */
struct action {
	const struct action_kind *kind; /* null after the last */
	long number;
	const char *text;
	char **rest; /* the words after this action */
	long tasks;  /* how many tasks will run this action */
};

/* Shared memory where the tasks of a script's workload wait at `hold`, and report a failure. */
struct workload_gate {
	atomic_int arrived; /* tasks at the present `hold` */
	atomic_int round;   /* incremented to let the waiting tasks pass */
	atomic_bool failed;
	int code;      /* the errno of the first failure */
	int status;    /* if the failure was a child's exit, its status */
	char what[24]; /* the call or action that failed */
};

/* The threads or children that one `threads` or `forks` action has started. */
struct spawned {
	const struct action *action;
	struct spawned_task *tasks;
	long count;
};

/* One run of a list of actions. Its pointers lead to memory that children share. */
struct workload {
	const struct action *actions;
	atomic_long *arrived; /* for each action, how many tasks have reached it */
	const char *program;  /* what `exec` executes; null for the running program */

	/* Only in a script. Without a gate, a failure ends the process. */
	struct workload_gate *gate;
	int gate_fd; /* a file that has the gate at ->gate_offset, for children that call exec */
	long gate_offset;
	const sigset_t *runner_signals; /* new threads block these, leaving them to the runner */

	/* How far workload_advance() has come. */
	const struct action *next;
	struct spawned spawned;
	bool has_forked; /* set by `forks`; the runner clears it */
};

/* What is wrong with a list of words: a format with one %s, and the word for it. */
struct workload_error {
	const char *format, *word;
	bool is_unknown; /* ->word stands where an action's name must, but names no action */
};

/* @words ends with a null. @actions must be zeroed, with room for one more than the words. */
struct workload_error workload_parse(char **words, struct action *actions);

/* The first action from @action on whose kind is @name, or null. */
const struct action *workload_find(const struct action *action, const char *name);

/* Runs the actions from @action to the end. */
bool workload_run(struct workload *w, const struct action *action);

enum workload_progress {
	WORKLOAD_DONE,
	WORKLOAD_HELD,
	WORKLOAD_FAILED, /* the gate says why */
};

/* For the runner: goes on from ->next, until every task is asleep at a `hold` or has ended. */
enum workload_progress workload_advance(struct workload *w);

/* Maps the page that `poke` and `peek` use, so that neither has to call mmap() or fault. */
bool workload_map_word(void);
