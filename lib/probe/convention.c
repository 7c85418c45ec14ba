#include "lib/probe/convention.h"

#include <elf.h>

#include "lib/abi/arch.h"

#define LIST(items) items, ARRAY_SIZE(items)

static const char *const x86_names[] = { "ax", "dx", "cx",  "bx",  "si",  "di",	 "bp",	"sp",
					 "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15" };
static const char *const arm64_names[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",  "x10",
	"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",
};

enum {
	AX,
	DX,
	CX,
	BX,
	SI,
	DI,
	BP,
	SP,
	R8,
	R9,
	R10,
	R11
};

static const u8 x86_c[] = { DI, SI, DX, CX, R8, R9 };
static const u8 x86_go[] = { AX, BX, CX, DI, SI, R8, R9, R10, R11 };
static const u8 arm64[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

static const struct convention conventions[] = {
	{ EM_X86_64, false, LIST(x86_c), 8, { AX, DX }, SP, 8, 8, LIST(x86_names) },
	{ EM_X86_64, true, LIST(x86_go), 15, { AX, BX }, SP, 8, 8, LIST(x86_names) },
	{ EM_AARCH64, false, arm64, 8, 8, { 0, 1 }, 31, 0, 0, LIST(arm64_names) },
	{ EM_AARCH64, true, arm64, 16, 16, { 0, 1 }, 31, 0, 8, LIST(arm64_names) },
};

const struct convention *convention_find(unsigned int machine, bool is_go)
{
	if (!machine)
		machine = arch_host() == arch_find("x86_64")	? EM_X86_64
			  : arch_host() == arch_find("aarch64") ? EM_AARCH64
								: EM_NONE;
	for (size_t i = 0; i < ARRAY_SIZE(conventions); i++)
		if (conventions[i].machine == machine && conventions[i].is_go == is_go)
			return &conventions[i];
	return NULL;
}

struct origin convention_stack(const struct convention *convention, u64 offset)
{
	return (struct origin){ ORIGIN_MEMORY, convention->sp,
				.offset = (s64)(convention->first_slot + offset) };
}

struct origin convention_argument(const struct convention *convention, u64 index)
{
	if (index < convention->argument_count)
		return (struct origin){ ORIGIN_REGISTER, convention->arguments[index] };
	return convention_stack(convention, 8 * (index - convention->argument_count));
}

int convention_rank(const struct convention *convention, u8 reg)
{
	for (unsigned int i = 0; i < convention->argument_count; i++)
		if (convention->arguments[i] == reg)
			return (int)i;
	return -1;
}
