/*
 * The runner is the process that opens a script's events and makes its calls. It is usually
 * measuring itself, so between the first step and the last it does nothing that an event could see:
 * no system call, no page fault and no sleep that a step did not ask for.
 *
 * So all that the runner needs is computed, allocated and touched beforehand, and it reports
 * through shared memory. The files runner*.c are not sanitized, and call the kernel by syscall().
 */
#pragma once

#include <poll.h>

#include "lib/request/steps.h"
#include "lib/script/channel.h"

/* More signals than this in one step mean that catching one raises the next. */
#define RUNNER_SIGNALS_MAX 100000

/* The next three structures are filled in by setup.c, before the fork. */

struct runner_event {
	struct attr attr;
	const char *probe_text;
	char *filter;
	size_t first_fd, fd_count;
	size_t leader, next_member; /* NO_EVENT for none */
	bool is_cgroup, size_is_written;
	bool opens_first; /* before the first step */
	bool maps_at_open;
	bool may_lack_ring; /* inherited, so the kernel would not map it on cpu -1 */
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
	bool watches_others; /* other tasks may make records while the runner sleeps */
	bool sees_faults;    /* an event counts page faults, so prevent even rare ones */
	bool has_command;
	bool stays_for_symbols; /* stay alive at the end: --symbols reads our mappings */
	bool is_trial;		/* open the events, and take no step */
	char *workload_path;

	struct channel *channel;
	int socket;
};

/* Never returns. Call it in a child that has just been forked. */
_Noreturn void runner_main(const struct runner_setup *setup);

/* The rest is private to the runner. */

/* A ring of the kernel's. Positions count the bytes written, in a backward ring too. */
struct runner_ring {
	const struct mmap_page *page; /* of any mapping of the ring; null once there is none */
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
	struct runner_ring *ring;	/* that the event writes to */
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

	volatile sig_atomic_t busy; /* writing a log entry, so a stop must wait */
	volatile sig_atomic_t stopping;
	volatile sig_atomic_t waiting; /* in a step that blocks */
	struct log_entry result;       /* of the call that is being made */
	struct bytes payload;
	const struct runner_fd *subject, *other; /* described in ->evidence if the call fails */
	struct evidence evidence;
};

#define RUNNER_SCRATCH (128 << 10)

/* Makes the call of @step, on @fd unless the step is the runner's own, and sets ->result. */
typedef void call_function(struct runner *r, const struct step *step, struct runner_fd *fd);

#define DECLARE_CALL(name, ...) call_function call_##name;
STEP_TABLE(DECLARE_CALL)

#define UNUSED __attribute__((unused))

/* runner_returned() and runner_failed() set ->result, and return whether the call succeeded. */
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
