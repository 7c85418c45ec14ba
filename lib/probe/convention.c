#include "lib/probe/convention.h"

#include <assert.h>
#include <stdio.h>

#include "lib/abi/arch.h"
#include "lib/probe/fetch.h"

/* Both architectures have this many registers for floating-point arguments. */
#define FLOAT_REGISTERS 8
#define NESTING_MAX 8

#define LIST(names) names, ARRAY_SIZE(names)

static const char *const x86_c[] = { "di", "si", "dx", "cx", "r8", "r9" };
static const char *const x86_go[] = { "ax", "bx", "cx", "di", "si", "r8", "r9", "r10", "r11" };

/* Register names, indexed by DWARF register number. */
static const char *const x86_registers[] = { "ax", "dx", "cx",	"bx",  "si",  "di",  "bp",  "sp",
					     "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15" };
static const char *const arm64_registers[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",  "x10",
	"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",
};

/* For each machine, C's convention and then Go's. */
static const struct convention conventions[][2] = {
	{ { EM_X86_64, LIST(x86_c), "ax", 8 }, { EM_X86_64, LIST(x86_go), "ax", 8 } },
	{ { EM_AARCH64, arm64_registers, 8, "x0", 0 },
	  { EM_AARCH64, arm64_registers, 16, "x0", 8 } },
};

const struct convention *convention_find(unsigned int machine, bool is_go)
{
	if (!machine)
		machine = arch_host() == arch_find("x86_64")	? EM_X86_64
			  : arch_host() == arch_find("aarch64") ? EM_AARCH64
								: EM_NONE;
	for (size_t i = 0; i < ARRAY_SIZE(conventions); i++)
		if (conventions[i]->machine == machine)
			return &conventions[i][is_go];
	return NULL;
}

static struct probe_value in_register(const char *name)
{
	struct probe_value value = { 0 };

	snprintf(value.text, sizeof(value.text), "%%%s", name);
	return value;
}

static struct probe_value on_stack(const struct convention *convention, u64 slot)
{
	struct probe_value pointer = in_register("sp");

	return fetch_through(&pointer, (s64)(convention->first_slot + 8 * slot));
}

struct probe_value convention_argument(const struct convention *convention, u64 index)
{
	return index < convention->argument_count
		       ? in_register(convention->arguments[index])
		       : on_stack(convention, index - convention->argument_count);
}

/* The registers and stack slots that the preceding parameters have used. */
struct usage {
	const struct probe_scope *scope;
	u64 registers, floats, slots;
	bool is_unknown, is_packed;
	unsigned int depth;
};

/* Floating-point and 16-byte members bring rules of their own, which are not followed here. */
static void check_member(const struct type_member *member, void *context)
{
	struct usage *usage = context;
	const struct prototype *prototype = &usage->scope->prototype;
	struct type_shape shape = prototype_shape(prototype, member->type);
	u64 type = member->type;

	for (unsigned int i = 0; shape.class == TYPE_ARRAY && i < NESTING_MAX; i++)
		shape = prototype_shape(prototype, type = shape.target);
	usage->is_unknown |= shape.is_overaligned || member->is_overaligned;
	if (shape.class != TYPE_STRUCT) {
		usage->is_packed |=
			shape.size && !member->bit_size && member->bit_offset % (8 * shape.size);
		usage->is_unknown |= shape.class == TYPE_FLOAT || !shape.size || shape.size > 8 ||
				     usage->is_packed;
		return;
	}
	usage->is_unknown |= ++usage->depth > NESTING_MAX;
	if (!usage->is_unknown)
		prototype->reader->members(prototype->data, type, check_member, usage);
	usage->depth--;
}

static struct probe_value take_words(struct usage *usage, u64 words, bool may_use_registers)
{
	const struct convention *convention = usage->scope->convention;
	struct probe_value value = on_stack(convention, usage->slots);

	if (may_use_registers && usage->registers + words <= convention->argument_count) {
		value = convention_argument(convention, usage->registers);
		usage->registers += words;
		return value;
	}
	usage->slots += words;
	if (convention->machine == EM_AARCH64)
		usage->registers = convention->argument_count;
	return value;
}

static struct probe_value take_place(struct usage *usage, u64 type)
{
	const struct probe_scope *scope = usage->scope;
	struct type_shape shape = prototype_shape(&scope->prototype, type);
	u64 words = (shape.size + 7) / 8;

	if (shape.class == TYPE_STRUCT) {
		usage->is_unknown |= !scope->prototype.is_c;
		check_member(&(struct type_member){ "", type }, usage);
	} else {
		usage->is_unknown |= words != 1;
	}
	if (usage->is_unknown)
		return (struct probe_value){ .missing = "is passed in a way that perf2json cannot "
							"work out from its function's types" };
	if (shape.class == TYPE_FLOAT && usage->floats++ < FLOAT_REGISTERS)
		return (struct probe_value){ .missing = "is in a floating-point register" };
	if (shape.class == TYPE_FLOAT)
		return on_stack(scope->convention, usage->slots++);
	if (words <= 2 || scope->convention->machine == EM_X86_64)
		return take_words(usage, words, words <= 2);

	struct probe_value copy = take_words(usage, 1, true);

	return fetch_through(&copy, 0);
}

/* Whether the result is too large or too oddly packed for registers. */
static bool result_is_in_memory(const struct probe_scope *scope)
{
	const struct prototype *prototype = &scope->prototype;
	struct type_shape result = prototype_shape(prototype, prototype->result);
	struct usage usage = { .scope = scope };

	if (result.class != TYPE_STRUCT)
		return false;
	check_member(&(struct type_member){ "", prototype->result }, &usage);
	return result.size > 16 || (usage.is_packed && scope->convention->machine == EM_X86_64);
}

struct probe_value convention_result(const struct probe_scope *scope)
{
	struct probe_value value = in_register(scope->convention->result);

	/* x86-64 gives the address of such a result back, and arm64 does not. */
	if (result_is_in_memory(scope) && scope->convention->machine == EM_X86_64)
		value = fetch_through(&value, 0);
	else if (result_is_in_memory(scope))
		value.missing = "is returned in memory whose address is not known";
	value.type = scope->prototype.result;
	return value;
}

static struct probe_value by_convention(const struct probe_scope *scope, size_t index)
{
	const struct prototype *prototype = &scope->prototype;
	struct type_shape result = prototype_shape(prototype, prototype->result);
	struct usage usage = { .scope = scope };
	struct probe_value value = { 0 };

	/* On x86-64, a result that goes in memory has its address passed as a first argument. */
	if (scope->convention->machine == EM_X86_64 && result.class == TYPE_STRUCT) {
		usage.registers = result_is_in_memory(scope);
		usage.is_unknown = result.size <= 16 && !prototype->is_c;
	}
	for (size_t i = 0; i <= index; i++)
		value = take_place(&usage, prototype->parameters[i].type);
	return value;
}

static struct probe_value by_dwarf_number(const struct convention *convention, u64 number)
{
	if (convention->machine == EM_X86_64 && number < ARRAY_SIZE(x86_registers))
		return in_register(x86_registers[number]);
	if (convention->machine == EM_AARCH64 && number < ARRAY_SIZE(arm64_registers))
		return in_register(arm64_registers[number]);
	return (struct probe_value){ .missing = "is in a floating-point register" };
}

struct probe_value convention_parameter(const struct probe_scope *scope, size_t index)
{
	assert(index < scope->prototype.count);

	const struct parameter *parameter = &scope->prototype.parameters[index];
	struct probe_value value = { 0 };

	if (parameter->place == PLACE_BY_CONVENTION ||
	    (parameter->place == PLACE_REGISTER && scope->prototype.places_may_be_late &&
	     !by_convention(scope, index).missing))
		value = by_convention(scope, index);
	else if (parameter->place == PLACE_REGISTER)
		value = by_dwarf_number(scope->convention, parameter->location);
	else if (parameter->place == PLACE_CONSTANT)
		snprintf(value.text, sizeof(value.text), "\\%lld", (s64)parameter->location);
	else
		value.missing = "is optimised out";
	value.type = parameter->type;
	return value;
}
