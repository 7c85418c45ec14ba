/* Steps of a stack walk that no compiler can be made to give, on both processors. */
#include <dwarf.h>
#include <elf.h>

#include "lib/unwind/frame_expression.h"
#include "lib/unwind/frame_rules.h"
#include "tests/unit/unit.h"

#define SP 0x7000
#define PC 0x400000

static struct frame_state state;

/* Every register holds 100 plus its number, but for these three. The stack ends at a guard. */
static void begin(u16 machine, u64 fp, const u64 *words, size_t count)
{
	const struct frame_abi *abi = frame_abi_of(machine);
	u64 values[64] = { 0 };

	for (unsigned int reg = 0; reg <= abi->pc; reg++)
		values[abi->perf_number[reg]] = 100 + reg;
	values[abi->perf_number[abi->sp]] = SP;
	values[abi->perf_number[abi->fp]] = fp;
	values[abi->perf_number[abi->pc]] = PC;
	CHECK(frame_start(&state, abi, FRAME_ALL_REGS, ~0ULL,
			  (struct bytes){ (u8 *)values, sizeof(values) },
			  (struct bytes){ unit_guarded(words, 8 * count), 8 * count }));
	frame_set_highest_code(&state, BIT(48) - 1);
}

static u64 pc(void)
{
	return state.regs[state.abi->pc];
}

static void test_x86(void)
{
	const struct frame_rule saved[] = { { 6, FRAME_CFA, true, .offset = -16 },
					    { 16, FRAME_CFA, true, .offset = -8 } };
	struct frame_rules rules = { { .base = 7, .offset = 16 }, saved, 2, 16 };
	const u64 stack[] = { 55, PC + 1, 66 };

	begin(EM_X86_64, 44, stack, 3);
	CHECK_EQUAL(frame_unwind(&state, &rules), FRAME_CALLER);
	CHECK(pc() == PC + 1 && state.regs[6] == 55 && state.regs[7] == SP + 16);
	CHECK(state.known & BIT(3) && !(state.known & BIT(0)) && !state.interrupted);
	CHECK_EQUAL(frame_unwind(&state, &rules), FRAME_NO_STACK);

	/* After "pop %rbp", its slot is below the stack and the register is the caller's. */
	rules.cfa.offset = 8;
	begin(EM_X86_64, 44, stack + 1, 2);
	CHECK_EQUAL(frame_unwind(&state, &rules), FRAME_CALLER);
	CHECK(state.known & BIT(6) && state.regs[6] == 44);

	/* A walk never goes down the stack, nor stays in one place. */
	rules.cfa.offset = 0;
	CHECK_EQUAL(frame_unwind(&state, &rules), FRAME_BAD_RULES);
	begin(EM_X86_64, 44, stack, 3);
	CHECK_EQUAL(frame_unwind(&state, state.abi->frame_pointer), FRAME_BAD_RULES);
}

/* Generated code may keep its frame record anywhere, and its caller's CFA follows from x29. */
static void test_arm64(void)
{
	const struct frame_rule saved[] = { { 29, FRAME_CFA, true, .offset = -32 },
					    { 30, FRAME_CFA, true, .offset = -24 } };
	const struct frame_rules framed = { { .base = 31, .offset = 32 }, saved, 2, 30 };
	const struct frame_rules leaf = { { .base = 31 }, .return_reg = 30 };
	const u64 signature = 0x002a000000000000;
	const u64 stack[] = { SP + 32, PC + 4, 0, 0, 77, signature | (PC + 8) };

	begin(EM_AARCH64, SP, stack, 6);
	CHECK_EQUAL(frame_unwind(&state, &leaf), FRAME_CALLER);
	CHECK_EQUAL(pc(), 130);
	CHECK_EQUAL(frame_unwind(&state, state.abi->frame_pointer), FRAME_CALLER);
	CHECK_EQUAL(pc(), PC + 4);
	CHECK_EQUAL(frame_unwind(&state, &framed), FRAME_CALLER);
	CHECK(pc() == PC + 8 && state.regs[31] == SP + 64);
	CHECK_EQUAL(frame_unwind(&state, &leaf), FRAME_BAD_RULES);
}

/* The value of an expression, or -1. */
#define EVALUATE(...) \
	evaluate((struct frame_op[]){ __VA_ARGS__ }, \
		 ARRAY_SIZE(((struct frame_op[]){ __VA_ARGS__ })))

static s64 evaluate(const struct frame_op *ops, size_t count)
{
	u64 value;

	begin(EM_X86_64, 0, (u64[]){ 0x1122334455667788 }, 1);
	return frame_evaluate(&state, &(struct frame_rule){ .ops = ops, .op_count = count }, 9,
			      &value)
		       ? (s64)value
		       : -1;
}

static void test_expressions(void)
{
	CHECK_EQUAL(EVALUATE({ DW_OP_call_frame_cfa }, { DW_OP_lit2 }, { DW_OP_minus }), 7);
	CHECK_EQUAL(EVALUATE({ DW_OP_lit2 }, { DW_OP_lit5 }, { DW_OP_swap }, { DW_OP_minus }), 3);
	CHECK_EQUAL(EVALUATE({ DW_OP_breg7, 6 }, { DW_OP_deref_size, 2 }), 0x1122);
	CHECK_EQUAL(EVALUATE({ DW_OP_lit4 }, { DW_OP_lit1 }, { DW_OP_bra, 4 }, { DW_OP_lit5 }), 4);
	CHECK_EQUAL(EVALUATE({ DW_OP_breg7, 1 }, { DW_OP_deref }), -1);
	CHECK_EQUAL(EVALUATE({ DW_OP_bregx, 99 }), -1);
	CHECK_EQUAL(EVALUATE({ DW_OP_lit1 }, { DW_OP_plus }), -1);
	CHECK_EQUAL(EVALUATE({ DW_OP_lit1 }, { DW_OP_skip, 1 }), -1);
	CHECK_EQUAL(EVALUATE({ DW_OP_lit1 }, { DW_OP_skip, 0 }), -1);
}

/* A signature fills the bits above the kernel's size of address, which may be 39 to 52 bits. */
static void test_signed_returns(void)
{
	const struct frame_rule saved = { 30, FRAME_CFA, true, .offset = -8 };
	const struct frame_rules rules = { { .base = 31, .offset = 8 }, &saved, 1, 30 };
	static const int sizes[] = { 39, 42, 47, 48, 52 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		u64 caller = BIT(sizes[i]) - 0x10000, signature = BIT(55) - BIT(sizes[i]);
		const u64 stack[] = { caller | signature };

		begin(EM_AARCH64, 44, stack, 1);
		frame_set_highest_code(&state, caller + 0xfff);

		struct frame_state quick = state;

		CHECK_EQUAL(frame_unwind(&state, &rules), FRAME_CALLER);
		CHECK_EQUAL(pc(), caller);
		CHECK(frame_take_shortcut(&quick, frame_shortcut_of(quick.abi, &rules)));
		CHECK_EQUAL(frame_pc(&quick), caller);
	}
}

int main(void)
{
	test_x86();
	test_arm64();
	test_signed_returns();
	test_expressions();
	return 0;
}
