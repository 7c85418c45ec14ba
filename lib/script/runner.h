/*
 * The runner is the process that opens a script's events and makes its calls. It is usually
 * measuring itself, so between the first step and the last it does nothing that an event could see:
 * no system call, no page fault and no sleep that a step did not ask for.
 *
 * So all that the runner needs is computed, allocated and touched beforehand, and it reports
 * through shared memory. The files runner*.c are not sanitized, and call the kernel by syscall().
 *
 * The tasks of `fork` and `thread` steps run the same code, each with a struct runner of its own,
 * and a signal handler has another. All share the log and the tables of fds, rings and tasks, under
 * one spinning lock. A task holds the lock except during a step's own call: see RUNNER_CALL().
 */
#pragma once

#include <poll.h>

#include "lib/base/value.h"
#include "lib/request/steps.h"
#include "lib/script/channel.h"

/* So many signals in one step are taken for a loop, in which handling a signal raises the next. */
#define RUNNER_SIGNALS_MAX 100000

/* The next four structures are filled in by setup.c, before the fork. */

struct runner_event {
	struct attr attr;
	const char *probe_text;
	char *filter;
	size_t first_fd, fd_count;
	/*
	 * How many sets of ->fd_count fds start at ->first_fd; an open step in a repeat opens a new
	 * set in each round.
	 */
	size_t copies;
	size_t leader, next_member; /* NO_EVENT for none */
	bool is_cgroup, size_is_written;
	bool opens_first; /* before the first step */
	bool maps_at_open;
	bool maps_aux_at_open, overwrites_aux;
	/*
	 * The event has inherit and is there for its signals, so on cpu -1, where the kernel
	 * refuses to map it, it is left without a ring.
	 */
	bool may_lack_ring;
};

struct runner_place {
	size_t event;
	int pid, cpu;
};

struct runner_step {
	char *filter;
	int fd;	      /* of an open step's cgroup, or a bpf step's program or map; else 0 */
	u32 id, keys; /* the id of the BPF program or map, and the map's max_entries */
};

struct runner_setup {
	const struct script *script;
	struct runner_event *events;
	size_t event_count;
	struct runner_place *places; /* one for each fd */
	size_t fd_count;
	struct runner_step *steps; /* by the index of the step */

	u64 pages, aux_pages;
	u64 max_stack, tick; /* kernel.perf_event_max_stack; a waiting step's ns between drains */
	bool pages_may_shrink, aux_may_shrink;
	size_t mappings_max;
	bool drains_itself;  /* after each step, and not only at a drain step */
	bool watches_others; /* other tasks may make records while the runner sleeps */
	bool sees_faults;    /* an event counts page faults, so prevent even rare ones */
	bool has_command;
	bool stays_for_symbols; /* stay alive at the end: --symbols reads our mappings */
	bool is_trial;		/* open the events, and take no step */
	char *workload_path, *own_path;

	struct channel *channel;
	size_t channel_size; /* with the log and the tables */
	int channel_fd;	     /* 0 unless the script has an exec, which must map the channel again */
	int socket;
};

/* Never returns. Call it in a child that has just been forked. */
_Noreturn void runner_main(const struct runner_setup *setup);

/*
 * The rest is private to the runner. Tasks are known by their index in ->tasks, and a process by
 * the index of its first task.
 */

/* A ring of the kernel's. Positions count the bytes written, in a backward ring too. */
struct runner_ring {
	size_t mappings, writers; /* the kernel frees the ring with its last mapping */
	u64 size, position;
	bool backward;
	bool has_aux; /* an AUX area has been mapped for it */
	/* A page step has set data_head to ->forged_head, in place of the kernel's ->true_head. */
	bool is_forged;
	u64 forged_head, true_head;
	struct runner_ring *next_free;
};

struct runner_mapping {
	struct mmap_page *page;
	size_t size, process; /* only ->process has the mapping, as a fork does not copy it */
	bool writable, is_aux;
	bool has_page, has_data; /* false for an AUX area, and once a part has been taken away */
	bool has_aux_data;	 /* true for an AUX area, until a part has been taken away */
	struct bytes moved;	 /* the part that an mremap took away */
	struct runner_ring *ring;
	struct runner_fd *fd;
	struct runner_mapping *older;	    /* of the same fd */
	struct runner_mapping *prev, *next; /* among all */
};

struct runner_fd {
	int number;  /* -1 while it is closed */
	u64 holders; /* a bit for each process that has it open */
	int pid, cpu;
	bool id_is_logged, is_opening, closes_on_exec;
	size_t handler; /* 1 + the index of the signal step that gave the fd a handler, or 0 */
	u64 signals_handled;
	struct attr attr;		/* as the kernel has it now */
	struct runner_mapping *mapping; /* the latest */
	struct runner_ring *ring;	/* that the event writes to */
};

struct runner_copies {
	size_t next, used; /* the copy that an open takes next, and how many have ever been open */
};

#define TASK_ORDERS 256

/* What a task is told to do: the index of a step, or one of the following. */
enum {
	ORDER_NOTHING = -1,
	ORDER_DRAIN = -2,
	ORDER_EXIT = -3,
};

struct task_order {
	s32 step;
	u64 round; /* or the status, for ORDER_EXIT */
};

struct runner_task {
	enum {
		TASK_ABSENT,
		TASK_STARTING,
		TASK_LIVE
	} state;
	int pid, tid;
	size_t process;
	atomic_bool
		is_doomed; /* the process is about to end, and its tasks must not take the lock */
	bool has_matched;  /* copied from the task's struct runner after each order */
	atomic_uint posted, done;
	struct task_order orders[TASK_ORDERS];
};

struct runner_shared {
	atomic_uint lock;     /* 1 + the index of the task that holds the lock, or 0 */
	atomic_bool has_left; /* the runner has ended the log, and keeps the lock */
	bool has_failed;      /* a step has failed, which ends the script */
	struct runner_mapping *first_mapping, *last_mapping, *free_mappings;
	struct runner_ring *free_rings;
	size_t mapping_count, ring_count;
};

#define PENDING_MAX 4096

struct runner {
	struct runner_setup setup;
	struct channel *channel;
	size_t page_size;

	/* In the channel. */
	struct runner_shared *shared;
	struct runner_fd *fds;
	struct runner_copies *copies; /* of each event */
	struct runner_ring *rings;
	struct runner_mapping *mappings;
	struct runner_task *tasks;

	size_t task, process;
	struct runner *all; /* the struct runner of every task; see runner_for_task() */
	/* This struct, or in a handler's struct the interrupted task's. */
	struct runner *own;
	struct runner *for_handler; /* null if the script has no handler */
	struct pollfd *polled;
	u8 *scratch;	      /* for an attr with its tail, a read, or an ioctl's page */
	struct values record; /* for "until"; never grows */

	struct workload **workloads; /* of each work step that has "run", by its index */
	struct workload **held;
	size_t held_count;
	int gate_fd;
	sigset_t own_signals;

	/* The private memory that the runner writes to. Each fork makes it copy-on-write. */
	struct bytes stack, data;
	struct bytes memory, gates; /* shared, but absent from a new child's page tables */

	/* The fds whose signal came while the task had the lock, or was in its handler. */
	struct runner_fd **pending;
	atomic_uint pending_added, pending_taken;
	volatile sig_atomic_t is_handling;
	u8 registers[sizeof(mcontext_t)]; /* at the last signal */

	volatile sig_atomic_t stopping;
	volatile sig_atomic_t waiting; /* in a step that blocks */
	s32 step;
	u64 round, records;	 /* ->records is how many records the step has drained */
	bool has_matched;	 /* a result of the step has matched its repeat's "until" */
	struct log_entry result; /* of the call that is being made */
	struct bytes payload;
	const struct runner_fd *subject, *other; /* described in ->evidence if the call fails */
	struct evidence evidence;
};

#define RUNNER_SCRATCH (128 << 10)

/* Makes the call of @step, and sets ->result. @fd is null if the step's scope is ON_RUNNER. */
typedef void call_function(struct runner *r, const struct step *step, struct runner_fd *fd);

#define DECLARE_CALL(name, ...) call_function call_##name;
STEP_TABLE(DECLARE_CALL)

#define UNUSED __attribute__((unused))

/* runner_returned() and runner_failed() set ->result, and return whether the call succeeded. */
bool runner_returned(struct runner *r, long ret);
bool runner_failed(struct runner *r, enum failure failure, int code);
void runner_log(struct runner *r, struct log_entry entry);
void runner_log_bytes(struct runner *r, const void *data, size_t size);
void runner_wake_parent(struct runner *r);
void runner_log_result(struct runner *r);

/* Ends the log and the runner. The caller has the lock. */
_Noreturn void runner_leave(struct runner *r);

/* Drains the rings and leaves, wherever the runner is. The caller must not have the lock. */
_Noreturn void runner_stop(struct runner *r);

/* Takes the script's steps from the index @first on, and leaves. */
_Noreturn void runner_run(struct runner *r, size_t first);

/* What a step with "fault" passes in place of a pointer. */
#define BAD_POINTER ((uintptr_t)8)

static inline uintptr_t runner_pointer(const struct step *step, const void *pointer)
{
	return step && step->fault ? BAD_POINTER : (uintptr_t)pointer;
}

static inline s32 runner_fd_index(const struct runner *r, const struct runner_fd *fd)
{
	return fd ? (s32)(fd - r->fds) : NO_FD;
}

static inline bool runner_has_open(const struct runner *r, const struct runner_fd *fd)
{
	return fd->holders & BIT(r->process);
}

static inline const struct runner_step *runner_step_of(const struct runner *r,
						       const struct step *step)
{
	return &r->setup.steps[step - r->setup.script->steps];
}
