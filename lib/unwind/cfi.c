/* Turns libdw's description of a frame, which is slow to get, into rules to keep and apply. */
#include "lib/unwind/cfi.h"

#ifndef WITHOUT_LIBDW

#include <dwarf.h>

#include "lib/elf/debug_units.h"

#define OPS_MAX 255 /* in all the rules for one instruction */

struct cfi {
	const struct frame_abi *abi;
	Dwarf_CFI *eh_frame, *debug_frame;
};

/* Rules under construction. Each rule's ->ops points into this structure's ->ops. */
struct draft {
	struct frame_rules head;
	struct frame_rule rules[FRAME_REGS];
	struct frame_op ops[OPS_MAX];
	size_t op_count;
};

struct cfi *cfi_open(const struct binary *binary, struct debug_info *debug)
{
	struct cfi *cfi = mem_alloc(sizeof(*cfi));

	if (binary_is_64_bit(binary))
		cfi->abi = frame_abi_of(binary->header.e_machine);
	if (cfi->abi) {
		cfi->eh_frame = dwarf_getcfi_elf(binary->elf);
		cfi->debug_frame = debug ? dwarf_getcfi(debug->dwarf) : NULL;
	}
	return cfi;
}

void cfi_close(struct cfi *cfi)
{
	if (cfi)
		dwarf_cfi_end(cfi->eh_frame);
	free(cfi);
}

/* Nearly every rule is a register or the CFA plus a constant, and needs no expression. */
static bool simplify(const Dwarf_Op *ops, size_t count, struct frame_rule *rule)
{
	u64 offset = 0;

	if (count == 1 && (ops->atom == DW_OP_bregx || ops->atom == DW_OP_regx) &&
	    ops->number < FRAME_REGS) {
		rule->base = ops->number;
		rule->saved &= ops->atom != DW_OP_regx;
		offset = ops->atom == DW_OP_bregx ? ops->number2 : 0;
	} else if (ops->atom == DW_OP_call_frame_cfa &&
		   (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst))) {
		rule->base = FRAME_CFA;
		offset = count == 2 ? ops[1].number : 0;
	} else {
		return false;
	}
	rule->offset = (s32)offset;
	return rule->offset == (s64)offset;
}

/*
 * The index of the operation that @branch jumps to. DWARF gives the distance in bytes from the end
 * of the branch. A target that is no operation gives @count, which ends the expression.
 */
static u64 branch_target(const Dwarf_Op *ops, size_t count, const Dwarf_Op *branch)
{
	u64 offset = branch->offset + 3 + (int16_t)branch->number;
	size_t i = 0;

	while (i < count && ops[i].offset != offset)
		i++;
	return i;
}

static bool translate(struct draft *draft, const Dwarf_Op *ops, size_t count,
		      struct frame_rule *rule)
{
	if (count && ops[count - 1].atom == DW_OP_stack_value) {
		rule->saved = false;
		count--;
	}
	if (!count || count > OPS_MAX - draft->op_count)
		return false;
	if (simplify(ops, count, rule))
		return true;
	rule->ops = &draft->ops[draft->op_count];
	rule->op_count = count;
	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		bool branch = op->atom == DW_OP_skip || op->atom == DW_OP_bra;

		draft->ops[draft->op_count++] = (struct frame_op){
			op->atom, branch ? branch_target(ops, count, op) : op->number, op->number2
		};
	}
	return true;
}

static bool add_register(struct draft *draft, const struct frame_abi *abi, Dwarf_Frame *frame,
			 u8 reg)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, reg, room, &ops, &count))
		return false;

	/* With no operations, a null array means "unchanged", and any other "undefined". */
	if (!count) {
		draft->head.outermost |= ops && reg == draft->head.return_reg;
		return true;
	}

	struct frame_rule *rule = &draft->rules[draft->head.count];

	*rule = (struct frame_rule){ .reg = reg, .saved = true };
	if (!translate(draft, ops, count, rule))
		return false;

	/* Drop the rule "sp = CFA", which frame_unwind() applies by default. */
	if (reg != abi->sp || rule->saved || rule->op_count || rule->base != FRAME_CFA ||
	    rule->offset)
		draft->head.count++;
	return true;
}

static bool describe(struct draft *draft, const struct frame_abi *abi, Dwarf_Frame *frame)
{
	int return_reg = dwarf_frame_info(frame, NULL, NULL, &draft->head.signal);
	Dwarf_Op *ops;
	size_t count;

	if (return_reg < 0 || return_reg > abi->pc || dwarf_frame_cfa(frame, &ops, &count) ||
	    !translate(draft, ops, count, &draft->head.cfa))
		return false;
	draft->head.return_reg = return_reg;
	for (u8 reg = 0; reg <= abi->pc; reg++)
		if (!add_register(draft, abi, frame, reg))
			return false;
	return true;
}

struct frame_rules *cfi_rules(struct cfi *cfi, u64 address)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	struct draft draft;

	if (dwarf_cfi_addrframe(cfi->eh_frame, address, &frame) &&
	    dwarf_cfi_addrframe(cfi->debug_frame, address, &frame))
		return NULL;
	draft.head = (struct frame_rules){ .rules = draft.rules };
	draft.op_count = 0;
	return describe(&draft, cfi->abi, frame) ? frame_rules_copy(&draft.head) : NULL;
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct cfi *cfi_open(const struct binary *binary, struct debug_info *debug)
{
	return NULL;
}

void cfi_close(struct cfi *cfi)
{
}

struct frame_rules *cfi_rules(struct cfi *cfi, u64 address)
{
	return NULL;
}

#endif
