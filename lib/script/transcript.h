/*
 * The transcript turns the runner's log into lines: records, signals and steps. It runs on the
 * print thread, and tracks from the log which fds form a group, and which fd writes to which ring.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/live/engine.h"
#include "lib/script/runner.h"

/* One of the runner's fds. Groups are lists, in the order in which their members were opened. */
struct known_fd {
	u64 id; /* 0 unless the runner has logged it */
	int number;
	s32 leader, next_member; /* NO_FD for none; a leader is its own */
};

/* An event that writes to a ring, between two positions in it. */
struct ring_writer {
	s32 fd;
	u64 id, from, until;
};

struct known_ring {
	struct source *owner;
	u64 size;
	u64 largest; /* the largest record seen in it, or possible for it */
	bool writable;
	bool ended_full; /* at its last drain, so records may be lost with no LOST record */
	struct ring_writer *writers;
	size_t writer_count;
};

struct transcript {
	const struct runner_setup *setup;
	const struct plan *plan;
	struct pipeline *pipeline;
	struct known_fd *fds;
	struct known_ring *rings;
	size_t ring_count;
	/* By 1 + descriptor, the event of each fd that a signal step has set up. */
	struct idmap signallers;
	struct idmap nameless; /* the sources of records that carry no id */
	struct values values;
	u64 records; /* since the last step */
	bool has_unreleased;

	/*
	 * Records with times up to ->safe may be printed. ->newest was the newest time at
	 * ->seen_at, and becomes ->safe once ORDER_HOLD has passed.
	 */
	u64 safe, newest, seen_at;

	/* The kernel reports what a paused ring has dropped only if another record follows. */
	size_t paused;
	bool ran_while_paused;
	u64 lost_by_then;
	bool warned_of_overwrite, warned_of_gap, warned_of_rdpmc;

	bool any_ended_full; /* ->ended_full of any ring whose entry has been reused */
	bool warned_of_forsaken;

	bool *was_made;		    /* of each step */
	size_t steps_taken, misses; /* ->steps_taken counts only the top-level steps */
	bool is_over;
	struct error *failure; /* of the step that ended the script */
};

/* The first sources in @pipeline's catalog must be the events of @plan. */
void transcript_init(struct transcript *t, const struct runner_setup *setup,
		     const struct plan *plan, struct pipeline *pipeline);

/*
 * The print() of struct engine_ops. A batch in @pass holds whole log entries, each followed by its
 * payload, padded to a multiple of 8 bytes.
 */
u64 transcript_print(struct transcript *t, struct pass *pass);

/* Prints the records that are still held, and reports the loss that only the end shows. */
void transcript_end(struct transcript *t);

void transcript_free(struct transcript *t);

static inline size_t log_padded(size_t size)
{
	return (size + 7) & ~(size_t)7;
}

static inline const struct planned *transcript_event(const struct transcript *t, s32 fd)
{
	return &t->plan->events[t->setup->places[fd].event];
}
