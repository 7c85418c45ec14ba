#include "lib/probe/entry.h"

#include "lib/probe/exits.h"

/* Go's check of the stack's size is among this many instructions. */
#define STACK_CHECK_MAX 8

#define INSTRUCTION_SIZE_MAX 15

/* Whether the code at @address makes a call, and then goes straight back to @routine's start. */
static bool grows_stack(const struct routine *routine, u64 address)
{
	const struct instructions *list = &routine->instructions;
	const struct instruction *at = instructions_find(list, address);
	bool has_call = false;

	for (; at && at < list->items + list->count; at++) {
		if (at->flow != FLOW_NEXT && at->flow != FLOW_NOP && at->flow != FLOW_CALL)
			return has_call && at->flow == FLOW_JUMP && at->target == routine->start;
		has_call |= at->flow == FLOW_CALL;
	}
	return false;
}

/* Go's check changes neither the stack pointer nor a register that holds an argument. */
static const struct instruction *skip_stack_check(const struct routine *routine)
{
	const struct instructions *list = &routine->instructions;
	const struct instruction *entry = list->items;

	for (size_t i = 0; i + 1 < list->count && i < STACK_CHECK_MAX; i++) {
		const struct instruction *at = &list->items[i];

		if (at->flow == FLOW_BRANCH && grows_stack(routine, at->target))
			entry = at + 1;
		else if (at->flow != FLOW_NEXT && at->flow != FLOW_NOP)
			break;
	}
	return entry;
}

static void mark_loops(const struct routine *routine, u64 function, struct probe_points *points)
{
	const struct instructions *list = &routine->instructions;
	bool follows_branch = false;

	for (const struct instruction *at = list->items; at < list->items + list->count; at++) {
		bool loops = instruction_is_jump(at) && at->target == function &&
			     at->address != function;

		if (loops || follows_branch)
			points_add(points, at->address, function,
				   loops ? POINT_LOOP_JUMP : POINT_LOOP_END, METHOD_SAMPLES);
		follows_branch = loops && at->flow == FLOW_BRANCH;
	}
}

/* A count cannot read marks, so a function with such a loop is counted at its exits. */
static void count_at_exits(struct code *code, u64 function, struct probe_points *points)
{
	struct probe_points exits = { 0 };

	exits_find(code, function, &exits);
	for (size_t i = 0; i < exits.count; i++)
		if (exits.items[i].methods & METHOD_COUNT)
			points_add(points, exits.items[i].address, function, POINT_PLAIN,
				   METHOD_COUNT);
	points->no_count = TAKE(exits.no_count);
	points_free(&exits);
}

void entry_find(struct code *code, u64 address, struct probe_points *points)
{
	const struct routine *routine = code_routine_at(code, address), *cold;
	bool is_ambiguous;

	if (!routine || routine->start != address || !routine->is_sound) {
		points_add(points, address, address, POINT_ENTRY, METHOD_SAMPLES | METHOD_COUNT);
		return;
	}

	const struct instruction *entry =
		points->is_go ? skip_stack_check(routine) : routine->instructions.items;

	if (entry->address == address) {
		mark_loops(routine, address, points);
		if ((cold = code_cold_part(code, routine, &is_ambiguous)) && cold->is_sound)
			mark_loops(cold, address, points);
	}
	points_add(points, entry->address, address, POINT_ENTRY,
		   METHOD_SAMPLES | (points->has_marks ? 0 : METHOD_COUNT));
	if (points->has_marks)
		count_at_exits(code, address, points);
}

bool entry_may_repeat(struct code *code, u64 address)
{
	const struct routine *routine = code_routine_at(code, address), *cold;
	bool is_ambiguous;

	if (!routine || routine->start != address)
		return false;
	cold = code_cold_part(code, routine, &is_ambiguous);
	return code_may_jump_to(code, routine, address) ||
	       (cold && code_may_jump_to(code, cold, address));
}

const char *entry_doubt(struct code *code, u64 address)
{
	const struct routine *routine = code_routine_at(code, address);

	if (!routine || routine->is_sound || !entry_may_repeat(code, address))
		return NULL;
	return instructions_can_decode(code_binary(code)->header.e_machine)
		       ? "may jump back to its start, and has bytes that are not instructions"
		       : "may jump back to its start, and this build leaves out Zydis";
}

static struct error *unverified(const char *name, const char *reason)
{
	return error_hint(error_new(ERROR_REQUEST,
				    "%s may be inside an instruction, where a probe would corrupt "
				    "the program: %s",
				    name, reason),
			  "check the offset in objdump -dF, then pass --exact or write a raw attr");
}

/* The start of the PLT section that has @address, or 0. Such a section has only instructions. */
static u64 plt_start(const struct binary *binary, u64 address)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (binary_section(binary, names[i], &header) &&
		    address - header.sh_addr < header.sh_size)
			return header.sh_addr;
	return 0;
}

struct error *entry_check_offset(struct code *code, u64 address, const char *name, u64 origin,
				 bool origin_is_symbol)
{
	u16 machine = code_binary(code)->header.e_machine;
	const struct routine *routine = code_routine_at(code, address);
	u64 start = origin_is_symbol ? origin
		    : routine	     ? routine->start
				     : plt_start(code_binary(code), address);
	struct instructions list = { 0 };

	if (machine == EM_AARCH64)
		start = address & ~3ULL;
	else if ((machine != EM_X86_64 && machine != EM_386) || start == address)
		return NULL;
	else if (!instructions_can_decode(machine))
		return unverified(name, "this build leaves out Zydis, which decodes x86");
	else if (!start)
		return unverified(name, "no symbol or unwind table says where its function starts");

	u64 end = address + INSTRUCTION_SIZE_MAX;

	code_decode(code, start, (routine ? min_u64(end, routine->end) : end) - start, &list);

	AUTO_FREE struct instruction *items __attribute__((unused)) = list.items;
	const struct instruction *at = instructions_find(&list, address);

	if (!at)
		return unverified(name, "some bytes before it are not instructions");
	if (at->address == address)
		return NULL;
	return error_hint(error_new(ERROR_REQUEST,
				    "%s is inside an instruction, where a probe would corrupt the "
				    "program",
				    name),
			  "the nearest instructions start at offsets 0x%llx and 0x%llx",
			  at->address - origin, at->address + at->size - origin);
}
