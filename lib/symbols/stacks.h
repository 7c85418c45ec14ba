/*
 * The frames of a sample. The kernel's part comes from the callchain. The user's
 * part comes from unwinding, from an LBR call stack, or from the callchain too.
 */
#pragma once

#include "lib/symbols/address_cache.h"

struct frame_list {
	const struct frame **items;
	size_t count, capacity;
};

/* Zeroed but for ->cache, it is ready. */
struct stacks {
	struct address_cache *cache;
	struct frame_list frames, branch_ends; /* of the last record */
	struct idmap refused; /* the sources that cannot be unwound and have had their warning */
	size_t walked_size;   /* how much of the last unwound stack its frames took */

	/* The user callchains seen, and how many were broken: had no mapped caller. */
	u64 chains, broken_chains;
	char *broken_in;	    /* the dso where most of them broke */
	s64 broken_in_lead;	    /* its votes, less those of the other dsos */
	bool broken_outside_faults; /* page faults come mostly from start-up code */
	bool warned_of_chains, warned_of_return_probe;
};

/* Whether samples have what it takes to find the caller that a user callchain may skip. */
static inline bool attr_can_mend_callchain(const struct attr *attr)
{
	const u64 needed = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

	return (attr->sample_type & needed) == needed &&
	       !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_USER);
}

/*
 * These set the frames and the ->branch_ends of @rec, if the sample has what they need. The results
 * are valid until the next call.
 */
void stacks_add_frames(struct stacks *stacks, struct process *process, struct record *rec);
void stacks_add_branches(struct stacks *stacks, struct process *process, struct record *rec);

/* Warns of broken callchains in a run that was too short to reach the usual threshold. */
void stacks_finish(struct stacks *stacks);
void stacks_free(struct stacks *stacks);
