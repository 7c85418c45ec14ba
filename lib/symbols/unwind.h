/*
 * A walk up a sampled user stack. It gives a frame only where the rules of the
 * one before lead to it, so a stack may end early but is not made up.
 */
#pragma once

#include "lib/elf/frame_rules.h"
#include "lib/symbols/tasks.h"

#define UNWIND_DEPTH_MAX 1024

struct unwinding {
	struct dsos *dsos;
	const struct process *process; /* null if it is unknown */
	struct frame_state state;      /* of the frame that has been reached */
	const struct range *range;     /* where that frame's code is, once it has been looked up */
	size_t depth;
	const char *cut; /* at the end, why it came early: "stack", "file", "tables" or "depth" */
};

static inline u64 unwinding_address(const struct unwinding *walk)
{
	return walk->state.regs[walk->state.abi->pc];
}

/* Moves on to the caller. False at the end of the walk. */
bool unwinding_next(struct unwinding *walk);
