/*
 * The memory that the runner shares with perf2json. The runner may make no system call of its
 * own between steps, so this is the only way that its results, records and signals get out.
 *
 * The log is a pipe in memory. Its one writer is the task that has the runner's lock. Signals have
 * a queue of their own, since any thread or child of the runner may catch one, at any point of
 * writing the log.
 */
#pragma once

#include <stdatomic.h>

#include "lib/abi/calls.h"
#include "lib/abi/perf.h"

#define NO_STEP (-1) /* before the first step */
#define NO_FD (-1)

enum log_kind {
	LOG_READY,    /* the events are open, and the first step comes next */
	LOG_RESULT,   /* the result of a step on ->fd; the payload is what the step read */
	LOG_OPENED,   /* ->fd is open as descriptor ->ret; its leader is the fd ->value */
	LOG_RELEASED, /* ->fd is closed, and its last mapping is gone */
	LOG_ID,	      /* the id of ->fd is ->value */
	LOG_MAPPED,   /* ->fd has mapped a new ->ring of ->value bytes, writable if ->ret */
	LOG_ATTACHED, /* ->fd writes to ->ring from the position ->value */
	LOG_DETACHED, /* ->fd has stopped writing to ->ring at the position ->value */
	/*
	 * The payload is the records of ->ring up to the position ->value; ->ret bytes before them
	 * were overwritten.
	 */
	LOG_RECORDS,
	/*
	 * The payload is the bytes at the offset ->value in the AUX area of ->ring; ->ret says
	 * whether the area was full.
	 */
	LOG_AUX,
	LOG_FORSAKEN, /* ->ring can no longer be drained, though it may get records */
	LOG_START,    /* perf2json is to let the command run */
	LOG_OVER,     /* the script has ended; ->code is not 0 if a step's failure ended it */
	LOG_STOPPED,  /* the rings have had their last drain */
	LOG_SIGNAL,   /* added by perf2json; the payload is a struct caught_signal */
};

/* Which part of a step failed. */
enum failure {
	FAILED_CALL, /* the system call that the step names */
	FAILED_OPEN,
	FAILED_FILTER,
	FAILED_MMAP,
	FAILED_MMAP_AUX, /* mapping an event's default AUX area, of ->value pages */
	FAILED_SETUP,
	/* The payload is a struct workload_gate; every other failure has a struct evidence. */
	FAILED_WORK,
	FAILED_ALREADY_OPEN,
	FAILED_NOT_OPEN,
	FAILED_NOT_MAPPED,
	FAILED_SIGNAL_LOOP,
	FAILED_TABLE_FULL,
	FAILED_OUTSIDE,	  /* the step's "offset" or "pages" reach past the mapping */
	FAILED_READ_ONLY, /* the control page cannot be written */
	FAILED_STILL_HELD,
	FAILED_TASK_RUNS,
	FAILED_NO_TASK, /* the task ->value has not started, or has ended */
};

/* Here an "fd" is an index into the runner's table, which has one for each slot of the plan. */
struct log_entry {
	u16 kind;
	u16 failure;
	s32 step;
	s32 fd;
	s32 ring;
	int code; /* an errno */
	u16 task;
	bool is_matched; /* the step is last in a repeat, and matches that repeat's "until" */
	u64 round;	 /* of the repeat or handler that the step is in */
	s64 ret;
	u64 value;
	u64 signals; /* ->signals_queued of the channel when this was logged */
	u64 size;    /* of the payload that follows */
};

/* What the runner knew of one fd when a call failed. */
struct fd_state {
	s32 index; /* NO_FD if there is none */
	int pid, cpu;
	bool is_mapped, has_ring;
	u64 ring_size;
	struct attr attr;
};

struct evidence {
	/* The fd whose call failed; in an open step, it may be a member of the step's group. */
	struct fd_state subject;
	struct fd_state other; /* the subject's leader, or the target of an output step */
	struct attr refused;   /* the attr that a failed modify step passed */
};

struct caught_signal {
	atomic_bool filled;
	int number, code, tid, fd;
	struct perf_trap trap;
};

#define CHANNEL_SIGNALS 2048

enum command_state {
	COMMAND_HELD,
	COMMAND_RUNNING,
	COMMAND_ENDED,
};

struct channel {
	/* From the runner. */
	_Atomic u64 log_written, signals_queued;
	atomic_int step; /* the index of the step that the runner has reached */
	/* How many of this step's signals count toward RUNNER_SIGNALS_MAX. */
	_Atomic u64 step_signals;

	/* From perf2json, which also sends a byte on the socket when ->command_state changes. */
	_Atomic u64 log_taken, signals_taken;
	atomic_int command_state, command_status;
	atomic_bool stop; /* set before the signal that ends the runner */

	struct caught_signal signals[CHANNEL_SIGNALS];
	size_t log_size; /* a power of two */
	u8 log[];	 /* followed by the tables that the runner's tasks share */
};
