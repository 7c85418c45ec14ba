#include "lib/unwind/frame_rules.h"

#include <elf.h>

#include "lib/base/mem.h"
#include "lib/unwind/frame_expression.h"

/*
 * If the frame pointer register is further than this above the stack pointer, it is being used for
 * something else.
 */
#define FRAME_SIZE_MAX (8 << 20)

/*
 * On x86-64 and arm64 the frame pointer points at the caller's saved frame pointer, and the return
 * address follows that.
 */
static const struct frame_rules x86_frame_pointer = {
	.cfa = { .base = 6, .offset = 16 },
	.rules = (const struct frame_rule[]){ { 6, FRAME_CFA, true, .offset = -16 },
					      { 16, FRAME_CFA, true, .offset = -8 } },
	.count = 2,
	.return_reg = 16,
	.frame_pointer = true,
};

static const struct frame_rules arm64_frame_pointer = {
	.cfa = { .base = 29, .offset = 16 },
	.rules = (const struct frame_rule[]){ { 29, FRAME_CFA, true, .offset = -16 },
					      { 30, FRAME_CFA, true, .offset = -8 } },
	.count = 2,
	.return_reg = 30,
	.frame_pointer = true,
	.inexact_cfa = true,
};

static const struct frame_abi abis[] = {
	{
		.arch = "x86_64",
		.machine = EM_X86_64,
		.sp = 7,
		.fp = 6,
		.pc = 16,
		.perf_number = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
		.usual = BIT(6) | BIT(7) | BIT(16),
		.preserved = BIT(3) | BIT(6) | 0xf << 12, /* bx, bp and r12 to r15 */
		.frame_pointer = &x86_frame_pointer,
	},
	{
		.arch = "aarch64",
		.machine = EM_AARCH64,
		.sp = 31,
		.fp = 29,
		.pc = 32,
		.perf_number = { 0,  1,	 2,  3,	 4,  5,	 6,  7,	 8,  9,	 10, 11, 12, 13, 14, 15, 16,
				 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
		.usual = BIT(29) | BIT(30) | BIT(31) | BIT(32),
		.preserved = 0x7ff << 19, /* x19 to x29 */
		.signs_addresses = true,
		.frame_pointer = &arm64_frame_pointer,
	},
};

const struct frame_abi *frame_abi_named(const char *arch)
{
	for (size_t i = 0; i < ARRAY_SIZE(abis); i++)
		if (!strcmp(abis[i].arch, arch))
			return &abis[i];
	return NULL;
}

const struct frame_abi *frame_abi_of(u16 machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(abis); i++)
		if (abis[i].machine == machine)
			return &abis[i];
	return NULL;
}

static void copy_ops(struct frame_rule *rule, struct frame_op **room)
{
	if (rule->op_count)
		rule->ops = memcpy(*room, rule->ops, rule->op_count * sizeof(**room));
	*room += rule->op_count;
}

struct frame_rules *frame_rules_copy(const struct frame_rules *rules)
{
	if (!rules)
		return NULL;

	size_t op_count = rules->cfa.op_count;

	for (size_t i = 0; i < rules->count; i++)
		op_count += rules->rules[i].op_count;

	struct frame_rules *copy =
		mem_alloc(sizeof(*copy) + rules->count * sizeof(struct frame_rule) +
			  op_count * sizeof(struct frame_op));
	struct frame_rule *items = (struct frame_rule *)(copy + 1);
	struct frame_op *room = (struct frame_op *)(items + rules->count);

	*copy = *rules;
	copy->rules = items;
	copy_ops(&copy->cfa, &room);
	for (size_t i = 0; i < rules->count; i++) {
		items[i] = rules->rules[i];
		copy_ops(&items[i], &room);
	}
	return copy;
}

bool frame_start(struct frame_state *state, const struct frame_abi *abi, u64 wanted, u64 mask,
		 struct bytes values, struct bytes stack)
{
	*state = (struct frame_state){
		.abi = abi, .interrupted = true, .address_mask = ~0ULL, .stack = stack
	};
	for (wanted &= 2 * BIT(abi->pc) - 1; wanted; wanted &= wanted - 1) {
		unsigned int reg = __builtin_ctzll(wanted);
		u64 bit = BIT(abi->perf_number[reg]);
		size_t at = sizeof(u64) * __builtin_popcountll(mask & (bit - 1));

		if (mask & bit && at + sizeof(u64) <= values.size) {
			state->regs[reg] = load_u64(values.data + at);
			state->known |= BIT(reg);
		}
	}
	state->stack_start = state->regs[abi->sp];
	return state->known & BIT(abi->pc) && state->known & BIT(abi->sp);
}

void frame_set_highest_code(struct frame_state *state, u64 highest)
{
	if (state->abi->signs_addresses)
		state->address_mask = ~0ULL >> __builtin_clzll(highest | state->stack_start | 1);
}

bool frame_load(struct frame_state *state, u64 address, size_t size, u64 *value)
{
	u64 at = address - state->stack_start;

	if (at >= state->stack.size || size > state->stack.size - at) {
		state->ran_out |= address >= state->regs[state->abi->sp];
		return false;
	}
	*value = 0;
	if (size == sizeof(*value))
		*value = load_u64(state->stack.data + at);
	else
		memcpy(value, state->stack.data + at, size);
	return true;
}

static bool compute(struct frame_state *state, const struct frame_rule *rule, u64 cfa, u64 *value)
{
	if (rule->op_count)
		return frame_evaluate(state, rule, cfa, value);
	*value = (rule->base == FRAME_CFA ? cfa : state->regs[rule->base]) + rule->offset;
	return rule->base == FRAME_CFA || state->known & BIT(rule->base);
}

/*
 * After following a frame pointer on arm64, the stack pointer is unknown. If this function saved a
 * frame pointer too, the register points at the saved one, whose rule then gives the CFA.
 */
static bool cfa_from_frame_pointer(const struct frame_state *state, const struct frame_rules *rules,
				   u64 *cfa)
{
	const struct frame_abi *abi = state->abi;

	if (state->known & BIT(abi->sp) || !(state->known & BIT(abi->fp)))
		return false;
	for (size_t i = 0; i < rules->count; i++) {
		const struct frame_rule *rule = &rules->rules[i];

		if (rule->reg == abi->fp && rule->saved && rule->base == FRAME_CFA &&
		    !rule->op_count) {
			*cfa = state->regs[abi->fp] - rule->offset;
			return true;
		}
	}
	return false;
}

/* A caller's frame lies above its callee's. */
static bool is_plausible(const struct frame_state *state, const struct frame_rules *rules, u64 cfa)
{
	u64 sp = state->regs[state->abi->sp];

	if (rules->frame_pointer)
		return cfa % 8 == 0 && cfa > sp && cfa - 16 - sp < FRAME_SIZE_MAX;
	return rules->signal || cfa > sp || (cfa == sp && state->interrupted);
}

/* Replaces the registers that have rules, and returns a bit for each that was recovered. */
static u64 recover(struct frame_state *state, const struct frame_rules *rules, u64 cfa, u64 *lost)
{
	u64 values[FRAME_REGS], recovered = 0;

	for (size_t i = 0; i < rules->count; i++) {
		const struct frame_rule *rule = &rules->rules[i];
		bool found = compute(state, rule, cfa, &values[i]);

		/* In an epilogue, the rules still name the slots that have just been popped. */
		if (found && rule->saved && state->interrupted &&
		    values[i] < state->regs[state->abi->sp] && values[i] < state->stack_start)
			continue;
		if (found && (!rule->saved || frame_load(state, values[i], 8, &values[i])))
			recovered |= BIT(rule->reg);
		else
			*lost |= BIT(rule->reg);
	}
	for (size_t i = 0; i < rules->count; i++)
		if (recovered & BIT(rules->rules[i].reg))
			state->regs[rules->rules[i].reg] = values[i];
	return recovered;
}

enum frame_outcome frame_unwind(struct frame_state *state, const struct frame_rules *rules)
{
	const struct frame_abi *abi = state->abi;
	u64 cfa, lost = 0;

	if (rules->outermost)
		return FRAME_OUTERMOST;
	if (!compute(state, &rules->cfa, 0, &cfa) && !cfa_from_frame_pointer(state, rules, &cfa))
		return state->ran_out ? FRAME_NO_STACK : FRAME_BAD_RULES;
	if (!is_plausible(state, rules, cfa))
		return FRAME_BAD_RULES;

	u64 recovered = recover(state, rules, cfa, &lost);
	u64 unchanged = state->known & ~lost & ~BIT(abi->pc);

	/* Only a function that has made no call still has its return address in a register. */
	if (!((recovered | (state->interrupted ? unchanged : 0)) & BIT(rules->return_reg)) ||
	    lost & BIT(abi->sp))
		return state->ran_out ? FRAME_NO_STACK : FRAME_BAD_RULES;
	if (!(recovered & BIT(abi->sp)))
		state->regs[abi->sp] = cfa;
	state->regs[abi->pc] = state->regs[rules->return_reg] & state->address_mask;
	state->known = recovered | BIT(abi->pc) | (rules->inexact_cfa ? 0 : BIT(abi->sp)) |
		       (rules->frame_pointer ? 0 : unchanged & abi->preserved);
	state->interrupted = rules->signal;

	/*
	 * A null return address is not taken for the outermost frame: some runtimes end a stack
	 * that way, but so does a call through a null pointer.
	 */
	return state->regs[abi->pc] ? FRAME_CALLER : FRAME_BAD_RULES;
}

u64 frame_skipped_caller(const struct frame_state *state, const struct frame_rules *rules)
{
	const u8 sp = state->abi->sp, fp = state->abi->fp;
	struct frame_state caller = *state;

	if (rules->frame_pointer || rules->signal || frame_unwind(&caller, rules) != FRAME_CALLER)
		return 0;

	/*
	 * A function's own frame pointer points into its stack, at least two words below its
	 * caller's. A caller without frame pointers may leave any number in the register.
	 */
	bool has_frame =
		state->regs[fp] >= state->regs[sp] && state->regs[fp] < caller.regs[sp] - 8;

	return has_frame ? 0 : frame_pc(&caller);
}

struct frame_shortcut frame_shortcut_of(const struct frame_abi *abi,
					const struct frame_rules *rules)
{
	struct frame_shortcut none = { 0 }, shortcut = { rules->cfa.offset, rules->cfa.base };

	if (rules->outermost || rules->signal || rules->frame_pointer || rules->cfa.op_count ||
	    (shortcut.base != abi->sp && shortcut.base != abi->fp))
		return none;
	for (size_t i = 0; i < rules->count; i++) {
		const struct frame_rule *rule = &rules->rules[i];

		if (!rule->saved || rule->op_count || rule->base != FRAME_CFA ||
		    rule->offset > -8 || rule->offset < -UINT16_MAX || rule->reg == abi->sp)
			return none;
		if (rule->reg == rules->return_reg)
			shortcut.return_below = -rule->offset;
		if (rule->reg == abi->fp)
			shortcut.fp_below = -rule->offset;
	}
	return shortcut;
}
