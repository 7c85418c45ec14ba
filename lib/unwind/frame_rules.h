/*
 * Unwinding one frame: from a function's registers to its caller's. The rules for an instruction
 * say where its function keeps the caller's registers, relative to the canonical frame address
 * (CFA), which is the stack pointer before the call. The rules are applied to a sample's copy of
 * the top of the stack, and nothing outside the copy is read.
 *
 * Registers go by their DWARF numbers.
 */
#pragma once

#include "lib/base/cursor.h"

#define FRAME_REGS 33
#define FRAME_CFA FRAME_REGS /* as the base of a rule */

/* What unwinding needs to know about a processor. */
struct frame_abi {
	const char *arch; /* as in lib/abi/arch.h */
	u16 machine;	  /* EM_* */
	u8 sp, fp, pc;
	u8 perf_number[FRAME_REGS]; /* perf's number for each register up to ->pc, the last */
	u64 usual; /* the registers that nearly all rules need: sp, fp, pc and any link register */
	u64 preserved;	      /* the registers that a call leaves as they were */
	bool signs_addresses; /* a return address may have a signature in its unused high bits */
	const struct frame_rules *frame_pointer; /* the rules that follow a frame pointer */
};

/* Null for a processor whose stacks cannot be unwound. */
const struct frame_abi *frame_abi_named(const char *arch);
const struct frame_abi *frame_abi_of(u16 machine);

/* One operation of a DWARF expression. A branch has the index of its target in ->operand. */
struct frame_op {
	u8 code; /* DW_OP_* */
	u64 operand, second;
};

/* A value is ->base plus ->offset, or the result of an expression if there is one. */
struct frame_rule {
	u8 reg; /* the register that the rule recovers */
	u8 base;
	bool saved; /* the value is the address where the register is saved */
	u8 op_count;
	s32 offset;
	const struct frame_op *ops;
};

struct frame_rules {
	struct frame_rule cfa;
	const struct frame_rule *rules; /* a preserved register that has none is unchanged */
	u8 count;
	u8 return_reg;
	bool outermost;	    /* the function has no caller */
	bool signal;	    /* the kernel made this frame, and the caller was interrupted */
	bool frame_pointer; /* only the frame pointer is trusted, and other registers are lost */
	bool inexact_cfa;   /* the caller's stack pointer may be anywhere above the CFA */
};

/* A copy of @rules and of all that they point to, as one block for free(). Null gives null. */
struct frame_rules *frame_rules_copy(const struct frame_rules *rules);

struct frame_state {
	const struct frame_abi *abi;
	u64 regs[FRAME_REGS];
	u64 known;	  /* a bit for each register */
	bool interrupted; /* the pc is the next instruction to run, and not a return address */
	u64 address_mask; /* removes the signature from a return address */

	struct bytes stack;
	u64 stack_start; /* the address that it was copied from */
	bool ran_out;	 /* something was needed from beyond the copy */
};

enum frame_outcome {
	FRAME_CALLER, /* the state is now the caller's */
	FRAME_OUTERMOST,
	FRAME_NO_STACK,
	FRAME_BAD_RULES,
};

#define FRAME_ALL_REGS (~0ULL)

/*
 * Starts a walk with the @wanted registers of a sample, whose @values have a word for each bit of
 * perf's @mask. False if they lack the instruction pointer or the stack pointer.
 */
bool frame_start(struct frame_state *state, const struct frame_abi *abi, u64 wanted, u64 mask,
		 struct bytes values, struct bytes stack);

/*
 * Tells a started walk the @highest address of the process's code. The kernel's size of address is
 * not recorded, but a signature lies above every mapping, and a return address lies in one.
 */
void frame_set_highest_code(struct frame_state *state, u64 highest);

static inline u64 frame_pc(const struct frame_state *state)
{
	return state->regs[state->abi->pc];
}

enum frame_outcome frame_unwind(struct frame_state *state, const struct frame_rules *rules);

/*
 * Finds the caller that a walk along frame pointers skips: that of a function which has no frame of
 * its own yet, or any longer, or at all. Returns the return address, or 0 if no caller is skipped
 * or the copy of the stack does not reach the return address.
 */
u64 frame_skipped_caller(const struct frame_state *state, const struct frame_rules *rules);

/*
 * Most callers can be found from the stack pointer and frame pointer alone. A shortcut is a faster
 * form of such rules, which recovers only those two registers and the return address, and forgets
 * the others. A zeroed shortcut is never taken.
 */
struct frame_shortcut {
	s32 offset; /* of the CFA from the register ->base */
	u8 base;
	u16 return_below, fp_below; /* bytes below the CFA; 0 if the register is not saved */
};

struct frame_shortcut frame_shortcut_of(const struct frame_abi *abi,
					const struct frame_rules *rules);

/* Makes @state the caller's. Returns false, with @state unchanged, if frame_unwind() is needed. */
static inline bool frame_take_shortcut(struct frame_state *state, struct frame_shortcut shortcut)
{
	const u8 sp = state->abi->sp, fp = state->abi->fp, pc = state->abi->pc;
	u64 cfa = state->regs[shortcut.base] + shortcut.offset, top = cfa - state->stack_start;

	if (!shortcut.return_below || !(state->known & BIT(shortcut.base)) ||
	    cfa <= state->regs[sp] || top > state->stack.size ||
	    top < max_u64(shortcut.return_below, shortcut.fp_below))
		return false;

	const u8 *frame = state->stack.data + top;
	u64 caller = load_u64(frame - shortcut.return_below) & state->address_mask;

	if (!caller)
		return false;
	if (shortcut.fp_below)
		state->regs[fp] = load_u64(frame - shortcut.fp_below);
	state->known = (shortcut.fp_below ? BIT(fp) : state->known & BIT(fp)) | BIT(sp) | BIT(pc);
	state->regs[sp] = cfa;
	state->regs[pc] = caller;
	state->interrupted = false;
	return true;
}

/* Reads @size bytes at @address from the copy of the stack. False if they are outside the copy. */
bool frame_load(struct frame_state *state, u64 address, size_t size, u64 *value);
