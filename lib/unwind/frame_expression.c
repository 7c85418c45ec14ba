#include "lib/unwind/frame_expression.h"

#ifndef WITHOUT_LIBDW

#include <dwarf.h>

#define DEPTH_MAX 32
#define OPERATIONS_MAX 256 /* an expression may loop */

/* ->failed stays set after the first error, so that each operation need not check for one. */
struct machine {
	struct frame_state *state;
	u64 cfa;
	u64 stack[DEPTH_MAX];
	size_t depth;
	bool failed;
};

static void push(struct machine *m, u64 value)
{
	if (m->depth < DEPTH_MAX)
		m->stack[m->depth++] = value;
	else
		m->failed = true;
}

static u64 peek(struct machine *m, u64 below_top)
{
	m->failed |= below_top >= m->depth;
	return m->failed ? 0 : m->stack[m->depth - 1 - below_top];
}

static u64 pop(struct machine *m)
{
	u64 value = peek(m, 0);

	m->depth -= !m->failed;
	return value;
}

static u64 read_register(struct machine *m, u64 reg)
{
	m->failed |= reg >= FRAME_REGS || !(m->state->known & BIT(reg));
	return m->failed ? 0 : m->state->regs[reg];
}

static u64 read_memory(struct machine *m, u64 address, u64 size)
{
	u64 value = 0;

	m->failed = m->failed || size > 8 || !frame_load(m->state, address, size, &value);
	return value;
}

static u64 combine(struct machine *m, u8 code)
{
	u64 b = pop(m), a = pop(m);

	switch (code) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_shra:
		return (s64)a >> min_u64(b, 63);
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_lt:
		return (s64)a < (s64)b;
	case DW_OP_le:
		return (s64)a <= (s64)b;
	case DW_OP_gt:
		return (s64)a > (s64)b;
	case DW_OP_ge:
		return (s64)a >= (s64)b;
	default:
		m->failed = true;
		return 0;
	}
}

/* The value that @op pushes, once it has popped its arguments. */
static u64 operate(struct machine *m, const struct frame_op *op)
{
	switch (op->code) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op->code - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->operand;
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(m, op->code - DW_OP_breg0) + op->operand;
	case DW_OP_bregx:
		return read_register(m, op->operand) + op->second;
	case DW_OP_call_frame_cfa:
		return m->cfa;
	case DW_OP_dup:
		return peek(m, 0);
	case DW_OP_over:
		return peek(m, 1);
	case DW_OP_pick:
		return peek(m, op->operand);
	case DW_OP_deref:
		return read_memory(m, pop(m), 8);
	case DW_OP_deref_size:
		return read_memory(m, pop(m), op->operand);
	case DW_OP_plus_uconst:
		return pop(m) + op->operand;
	case DW_OP_neg:
		return -pop(m);
	case DW_OP_not:
		return ~pop(m);
	default:
		return combine(m, op->code);
	}
}

static void swap(struct machine *m)
{
	u64 top = pop(m), next = pop(m);

	push(m, top);
	push(m, next);
}

bool frame_evaluate(struct frame_state *state, const struct frame_rule *rule, u64 cfa, u64 *value)
{
	struct machine m = { state, cfa };

	for (u64 next = 0, executed = 0; next < rule->op_count && !m.failed; executed++) {
		const struct frame_op *op = &rule->ops[next++];

		if (op->code == DW_OP_skip || op->code == DW_OP_bra)
			next = op->code == DW_OP_skip || pop(&m) ? op->operand : next;
		else if (op->code == DW_OP_drop)
			pop(&m);
		else if (op->code == DW_OP_swap)
			swap(&m);
		else if (op->code != DW_OP_nop)
			push(&m, operate(&m, op));
		m.failed |= executed == OPERATIONS_MAX;
	}
	*value = pop(&m);
	return !m.failed;
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool frame_evaluate(struct frame_state *state, const struct frame_rule *rule, u64 cfa, u64 *value)
{
	return false;
}

#endif
