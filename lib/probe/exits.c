#include "lib/probe/exits.h"

#include "lib/elf/search.h"

/* How many routines one function's parts and tail calls may reach. */
#define ROUTINES_MAX 64

struct walk {
	struct code *code;
	u64 function;
	struct probe_points *points;
	struct reached {
		const struct routine *routine;
		bool is_own; /* the function or a part of it, and not a callee */
		bool is_visited;
	} reached[ROUTINES_MAX];
	size_t count;
	bool has_table;	   /* the routine that is being visited jumps through a table */
	bool callee_calls; /* so an exception or a longjmp() can leave a callee without a ret */
};

/* Keeps the first reason why the exits are unknown. @what follows "the code at ADDRESS". */
static void give_up(struct walk *walk, u64 address, const char *what)
{
	if (!walk->points->no_samples)
		walk->points->no_samples = mem_printf("the code at 0x%llx %s", address, what);
}

static void forbid_count(struct walk *walk, u64 address)
{
	if (!walk->points->no_count)
		walk->points->no_count = mem_printf(
			"the jump at 0x%llx does not always leave the function", address);
}

static const struct reached *find_reached(const struct walk *walk, u64 address)
{
	for (const struct reached *at = walk->reached; at < walk->reached + walk->count; at++)
		if (address >= at->routine->start && address < at->routine->end)
			return at;
	return NULL;
}

static void reach(struct walk *walk, const struct routine *routine, bool is_own)
{
	if (find_reached(walk, routine->start))
		return;
	if (walk->count == ROUTINES_MAX)
		give_up(walk, walk->function, "leads to too many tail calls");
	else
		walk->reached[walk->count++] = (struct reached){ routine, is_own };
}

static void add_return(struct walk *walk, const struct instruction *ret, bool is_own)
{
	/* Only x86 has ret take its address from the stack, where code may have pushed another. */
	if (ret->is_awkward ||
	    (ret->popped && code_frame_at(walk->code, ret->address) == FRAME_IS_PRESENT))
		give_up(walk, ret->address, "is not a plain return");

	/* The kernel may run two probes on one instruction in either order. */
	if (ret->address == walk->function)
		give_up(walk, ret->address, "is both the function's entry and its exit");
	points_add(walk->points, ret->address, walk->function,
		   is_own ? POINT_RETURN : POINT_CALLEE_RETURN,
		   METHOD_SAMPLES | (is_own ? METHOD_COUNT : 0))
		->popped = ret->popped;
}

/* Whether @address is in a .cold part. No function has a frame at its first instruction. */
static bool is_in_part(const struct walk *walk, const struct routine *routine, u64 address)
{
	return (routine->name && symbol_is_fragment(routine->name)) ||
	       code_frame_at(walk->code, address) == FRAME_IS_PRESENT;
}

static void follow_jump(struct walk *walk, const struct instruction *jump, bool is_own)
{
	const struct reached *known = find_reached(walk, jump->target);

	if (known && known->is_own && !is_own && jump->target == walk->function)
		give_up(walk, jump->address, "calls the function again, by a jump");

	/* In a stripped file, a .cold part without a frame looks like a callee, but jumps back. */
	if (known && known->is_own && !is_own)
		forbid_count(walk, jump->address);
	if (known && (known->is_own || !is_own))
		return;

	const struct routine *routine = code_routine_at(walk->code, jump->target);

	if (!routine) {
		give_up(walk, jump->address, "jumps to code whose extent is not known");
		return;
	}

	bool is_tail_call = is_own && !is_in_part(walk, routine, jump->target);

	reach(walk, routine, is_own && !is_tail_call);
	if (is_tail_call)
		points_add(walk->points, jump->address, walk->function, POINT_TAIL_CALL,
			   METHOD_SAMPLES | METHOD_COUNT);
	if (is_tail_call && jump->flow == FLOW_BRANCH)
		forbid_count(walk, jump->address);
	if (is_tail_call && jump->is_awkward)
		give_up(walk, jump->address, "cannot be probed");
}

/* Some compilers' tables show a frame up to the end of the epilogue, and so prove nothing. */
static bool has_exact_tables(const struct walk *walk, const struct instructions *list)
{
	for (const struct instruction *at = list->items; at < list->items + list->count; at++)
		if (at->flow == FLOW_RETURN)
			return code_frame_at(walk->code, at->address) == FRAME_IS_ABSENT;
	return false;
}

/* Where the element at @index in the table of the indirect @jump leads. */
static u64 case_of(const struct walk *walk, const struct instruction *jump, size_t index)
{
	if (jump->flow == FLOW_SWITCH)
		return jump->target + (s32)code_word_at(walk->code, jump->target + 4 * index);
	return code_word_at(walk->code, jump->target + 8 * index);
}

/* Whether an indirect @jump is a switch or a computed goto. A tail call has dropped its frame. */
static bool stays_inside(const struct walk *walk, const struct routine *routine,
			 const struct instruction *jump)
{
	u64 first_case = jump->target ? case_of(walk, jump, 0) : 0;

	return jump->flow == FLOW_SWITCH ||
	       (first_case > routine->start && first_case < routine->end) ||
	       (code_frame_at(walk->code, jump->address) == FRAME_IS_PRESENT &&
		has_exact_tables(walk, &routine->instructions));
}

static bool starts_instruction(const struct routine *routine, u64 address)
{
	const struct instruction *at = instructions_find(&routine->instructions, address);

	return at && at->address == address;
}

/* In a stripped file, only the table of @jump may show that the function has a .cold part. */
static void follow_table(struct walk *walk, const struct reached *in,
			 const struct instruction *jump)
{
	const struct routine *part = code_next_in_eh_frame(walk->code, in->routine);

	/* Linkers put the .cold parts before the functions. */
	if (!part || part->name || part->start > in->routine->start)
		return;
	if (is_in_part(walk, part, part->start)) {
		reach(walk, part, in->is_own);
		return;
	}

	size_t index = 0;

	while (jump->target && starts_instruction(in->routine, case_of(walk, jump, index)))
		index++;
	if (jump->target && starts_instruction(part, case_of(walk, jump, index)))
		reach(walk, part, in->is_own);
	else if (!index && code_frame_at(walk->code, jump->address) != FRAME_IS_PRESENT)
		give_up(walk, jump->address, "jumps through a table that may lead to a .cold part");
}

static void visit_instruction(struct walk *walk, const struct reached *in,
			      const struct instruction *at)
{
	switch (at->flow) {
	case FLOW_RETURN:
		add_return(walk, at, in->is_own);
		break;
	case FLOW_JUMP:
	case FLOW_BRANCH:
		follow_jump(walk, at, in->is_own);
		break;
	case FLOW_SWITCH:
	case FLOW_INDIRECT:
		walk->has_table = true;
		if (!stays_inside(walk, in->routine, at))
			give_up(walk, at->address,
				"jumps through a pointer, as a tail call to a library does");
		else
			follow_table(walk, in, at);
		break;
	case FLOW_CALL:
		walk->callee_calls |= !in->is_own;
		if (at->target > in->routine->start && at->target < in->routine->end)
			give_up(walk, at->address,
				"calls into its own function, as a retpoline does");
		break;
	case FLOW_STRANGE:
		give_up(walk, at->address, "is not a plain return");
		break;
	default:
		break;
	}
}

/* Assembly code may run on into the next symbol. A call at the end is one that never returns. */
static bool runs_off_end(const struct instructions *list)
{
	size_t count = list->count;

	while (count && list->items[count - 1].flow == FLOW_NOP)
		count--;
	return !count || list->items[count - 1].flow == FLOW_NEXT ||
	       list->items[count - 1].flow == FLOW_BRANCH;
}

static void visit(struct walk *walk, struct reached *in)
{
	const struct routine *routine = in->routine;
	const struct instructions *list = &routine->instructions;
	bool is_ambiguous = false;

	in->is_visited = true;
	walk->has_table = false;
	if (!routine->is_sound)
		give_up(walk, routine->start, "has bytes that are not instructions");
	else if (runs_off_end(list))
		give_up(walk, routine->start, "runs on past the end of its symbol");
	for (size_t i = 0; i < list->count && !walk->points->no_samples; i++)
		visit_instruction(walk, in, &list->items[i]);

	/* A table, or an exception, may be the only way into the .cold part. */
	const struct routine *cold = code_cold_part(walk->code, routine, &is_ambiguous);

	if (cold && !is_ambiguous)
		reach(walk, cold, in->is_own);
	else if (cold && walk->has_table)
		give_up(walk, routine->start, "shares its name, so its .cold part is not known");
}

/* The function's own parts come first, so that no part is taken for a callee's. */
static struct reached *next_to_visit(struct walk *walk)
{
	struct reached *callee = NULL;

	for (struct reached *at = walk->reached; at < walk->reached + walk->count; at++) {
		if (!at->is_visited && at->is_own)
			return at;
		if (!at->is_visited)
			callee = at;
	}
	return callee;
}

/* Whether a mark on the first instruction of @reached can tell a call of it from a jump to it. */
static bool can_mark_entry(const struct walk *walk, const struct reached *reached)
{
	const struct instruction *first = reached->routine->instructions.items;

	return !reached->is_own && !is_in_part(walk, reached->routine, first->address) &&
	       !first->is_awkward && first->flow != FLOW_RETURN && !instruction_is_jump(first);
}

/*
 * If an exception leaves a callee, the mark of the tail call to that callee is never used up. Marks
 * on the callees' entries, and on their jumps to an entry, keep a later call of the callee from
 * being taken for that tail call.
 */
static void mark_callees(struct walk *walk)
{
	for (const struct reached *in = walk->reached; in < walk->reached + walk->count; in++) {
		const struct instructions *list = &in->routine->instructions;

		if (can_mark_entry(walk, in))
			points_add(walk->points, in->routine->start, walk->function,
				   POINT_CALLEE_ENTRY, METHOD_SAMPLES);
		for (size_t i = 1; !in->is_own && i < list->count; i++) {
			const struct instruction *at = &list->items[i];
			const struct reached *to =
				instruction_is_jump(at) ? find_reached(walk, at->target) : NULL;

			if (!to || to->routine->start != at->target || !can_mark_entry(walk, to))
				continue;
			if (at->is_awkward)
				give_up(walk, at->address, "cannot be probed");
			points_add(walk->points, at->address, walk->function, POINT_CALLEE_JUMP,
				   METHOD_SAMPLES);
		}
	}
	if (!walk->points->no_count)
		walk->points->no_count = mem_strdup("a tail call may end in an exception");
}

void exits_find(struct code *code, u64 address, struct probe_points *points)
{
	struct walk walk = { code, address, points };
	const struct binary *binary = code_binary(code);
	const struct routine *routine = code_routine_at(code, address);

	if (!binary_is_64_bit(binary) || !instructions_can_decode(binary->header.e_machine))
		give_up(&walk, address,
			binary->header.e_machine == EM_X86_64
				? "cannot be decoded, since this build leaves out Zydis"
				: "is not 64-bit code for x86 or Arm");
	else if (!routine || routine->start != address)
		give_up(&walk, address, "has no symbol or unwind table that gives its size");
	else
		reach(&walk, routine, true);
	for (struct reached *next; !points->no_samples && (next = next_to_visit(&walk));)
		visit(&walk, next);
	if (walk.callee_calls && !points->no_samples)
		mark_callees(&walk);
	if (!points->count)
		give_up(&walk, address, "never returns");
	if (!points->no_samples)
		return;
	points->count = 0;
	points->has_marks = false;
	free(points->no_count);
	points->no_count = mem_strdup(points->no_samples);
}
