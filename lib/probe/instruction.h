/*
 * Machine code, decoded only as far as placing probes needs: where each instruction starts, and
 * where it sends control. x86 is decoded by Zydis. arm64's instructions are words, and need no
 * library.
 */
#pragma once

#include "lib/base/cursor.h"

enum flow {
	FLOW_NEXT,
	FLOW_NOP,
	FLOW_CALL,   /* ->target is 0 if the call is indirect */
	FLOW_JUMP,   /* to ->target */
	FLOW_BRANCH, /* to ->target, or to the next instruction */
	FLOW_SWITCH, /* through a table of offsets, which only a switch has; ->target is it, or 0 */
	FLOW_INDIRECT, /* ->target is the table of addresses that the jump indexes, or 0 */
	FLOW_RETURN,
	FLOW_TRAP,
	FLOW_STRANGE, /* leaves the function in a way that cannot be probed, as iret does */
};

struct instruction {
	u64 address, target;
	enum flow flow;
	u16 popped; /* the bytes that a return takes off the stack */
	u8 size;
	bool is_locked;	 /* has x86's lock prefix, which code may jump over */
	bool is_vector;	 /* works on several numbers at once */
	bool is_awkward; /* the kernel refuses a uprobe here, or some kernels run it wrongly */
};

struct instructions {
	struct instruction *items;
	size_t count;
};

/* Whether this build can decode code for @machine, which is an EM_*. */
bool instructions_can_decode(u16 machine);

/*
 * Decodes @code, which is linked at @address, from its first byte on. Returns false if some bytes
 * are no instruction; @out then has the instructions before those bytes.
 */
bool instructions_decode(u16 machine, struct bytes code, u64 address, struct instructions *out);

/* The instruction that @address is in, or null. */
const struct instruction *instructions_find(const struct instructions *list, u64 address);

/* Whether a jump or branch in @list goes to @address. */
bool instructions_jump_to(const struct instructions *list, u64 address);

/*
 * Calls @visit once for each instruction of @list that direct jumps can reach from @from, which is
 * in @list or just past its end. A path ends where @visit returns false.
 */
void instructions_walk(const struct instructions *list, const struct instruction *from,
		       bool (*visit)(const struct instruction *at, void *context), void *context);

/*
 * Whether some bytes of the x86 @code, which is linked at @address, would jump to @target if an
 * instruction started there. This needs no decoder, and misses no direct jump.
 */
bool instructions_may_jump_to(struct bytes code, u64 address, u64 target);

static inline bool instruction_is_jump(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH;
}

/* Whether the instruction after @instruction may run next. */
static inline bool instruction_goes_on(const struct instruction *instruction)
{
	return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_NOP ||
	       instruction->flow == FLOW_CALL || instruction->flow == FLOW_BRANCH;
}
