/*
 * The runner is the process that opens a script's events and makes its calls. It is usually
 * measuring itself, so between the first step and the last it does nothing that an event could
 * see: no system call, no page fault and no sleep that a step did not ask for.
 *
 * So all that it needs is worked out, allocated and touched beforehand, and it reports through
 * shared memory. The files runner*.c are not sanitized, and call the kernel by syscall().
 */
#pragma once

#include <poll.h>

#include "lib/request/steps.h"
#include "lib/script/channel.h"

/* More signals than this in one step mean that catching one raises the next. */
#define RUNNER_SIGNALS_MAX 100000

/* What perf2json works out for the runner. */

struct runner_event {
	struct attr attr;
	const char *probe_text;
	char *filter;
	size_t first_fd, fd_count;
	size_t leader, next_member; /* NO_EVENT for none */
	bool is_cgroup, size_is_written;
	bool opens_first; /* before the first step */
	bool maps_at_open;
	bool may_lack_ring; /* on cpu -1, where the kernel would not map it */
};

struct runner_place {
	size_t event;
	int pid, cpu;
};

struct runner_setup {
	const struct script *script;
	struct runner_event *events;
	size_t event_count;
	struct runner_place *places; /* one for each fd */
	size_t fd_count;
	char **filters; /* of each filter step, by its index */

	u64 pages;
	u64 max_stack, tick; /* the machine's deepest callchain; how often a waiting step drains */
	bool pages_may_shrink;
	size_t mappings_max;
	bool drains_itself;  /* after each step, and not only at a drain step */
	bool watches_others; /* so records may come while the runner sleeps */
	bool sees_faults;    /* an event counts them, so preventing one is worth an extra call */
	bool has_command;
	bool stays_for_symbols; /* which are found through its mappings in /proc */
	bool is_trial;		/* open the events, and take no step */
	char *workload_path;

	struct channel *channel;
	int socket;
};

/* Never returns. Call it in a child that has just been forked. */
_Noreturn void runner_main(const struct runner_setup *setup);

/* The arguments that perf_event_open() gets, but for the group. @step may be null. */
struct open_args {
	int pid, cpu;
	unsigned long flags;
	u32 size;
};

struct open_args runner_open_args(const struct runner_setup *setup, const struct step *step,
				  size_t fd);

/* The fd of the event @other that goes with @fd. */
size_t runner_partner(const struct runner_setup *setup, size_t fd, size_t other);

/* The rest is private to the runner. */

/* A ring of the kernel's. Positions count the bytes written, in a backward ring too. */
struct runner_ring {
	const struct mmap_page *page; /* of any mapping of it; null once there is none */
	u64 size, position;
	bool backward;
};

struct runner_mapping {
	struct mmap_page *page;
	size_t size;
	bool writable;
	struct runner_ring *ring;
	struct runner_fd *fd;
	struct runner_mapping *older;	    /* of the same fd */
	struct runner_mapping *prev, *next; /* among all */
};

struct runner_fd {
	int number; /* -1 while it is closed */
	int pid, cpu;
	bool id_is_logged;
	struct attr attr;		/* as the kernel has it now */
	struct runner_mapping *mapping; /* the latest */
	struct runner_ring *ring;	/* that it writes to */
};

struct runner {
	struct runner_setup setup;
	struct channel *channel;
	size_t page_size;
	int pid;
	struct runner_fd *fds;
	struct runner_ring *rings;
	size_t ring_count;
	struct runner_mapping *mappings, *first_mapping, *last_mapping;
	size_t mapping_count;
	struct pollfd *polled;
	u8 *scratch; /* for an attr with its tail, a read, or an ioctl's page */

	struct workload **workloads; /* of each work step that has "run", by its index */
	struct workload **held;
	size_t held_count;
	sigset_t own_signals;

	/* The private memory that the runner writes to, which a fork makes copy-on-write again. */
	struct bytes stack, data;

	volatile sig_atomic_t busy; /* with the log, so that a stop must wait */
	volatile sig_atomic_t stopping;
	volatile sig_atomic_t waiting; /* in a step that blocks */
	struct log_entry result;       /* of the call that is being made */
	struct bytes payload;
	const struct runner_fd *subject, *other; /* for the evidence, should it fail */
	struct evidence evidence;
};

#define RUNNER_SCRATCH (128 << 10)

/* Makes the call of @step, on @fd unless the step is the runner's own, and sets ->result. */
typedef void call_function(struct runner *r, const struct step *step, struct runner_fd *fd);

#define DECLARE_CALL(name, ...) call_function call_##name;
STEP_TABLE(DECLARE_CALL)

#define UNUSED __attribute__((unused))

/* runner.c. These two set ->result, and return whether the call succeeded. */
bool runner_returned(struct runner *r, long ret);
bool runner_failed(struct runner *r, enum failure failure, int code);
void runner_log(struct runner *r, struct log_entry entry);
void runner_log_start(struct runner *r, struct log_entry entry);
void runner_log_bytes(struct runner *r, const void *data, size_t size);
void runner_log_end(struct runner *r);
void runner_wake_parent(struct runner *r);
_Noreturn void runner_stop(struct runner *r);

static inline s32 runner_fd_index(const struct runner *r, const struct runner_fd *fd)
{
	return fd ? (s32)(fd - r->fds) : NO_FD;
}

/* runner_open.c */
bool runner_open_first(struct runner *r);
struct runner_fd *runner_fd_numbered(struct runner *r, int number);
void runner_ask_id(struct runner *r, struct runner_fd *fd);

/* runner_rings.c. With a null @fd, runner_drain() takes every ring. */
bool runner_map_by_default(struct runner *r, struct runner_fd *fd);
void runner_unmap(struct runner *r, struct runner_fd *fd);
void runner_attach(struct runner *r, struct runner_fd *fd, struct runner_ring *ring);
void runner_drain(struct runner *r, const struct runner_fd *fd);

/* runner_wait.c: drains for as long as the command runs, until the runner is stopped. */
_Noreturn void runner_linger(struct runner *r);

/* runner_signals.c */
void runner_catch_signals(struct runner *r);

/* runner_memory.c. runner_new() returns null, with errno set, if memory is short. */
struct runner *runner_new(const struct runner_setup *setup);
void runner_fault_in(struct runner *r, const u8 *stack_top);
void runner_fault_in_again(const struct runner *r);
void runner_fault_in_tail(struct mmap_page *page);
