#include "lib/abi/arch.h"

#include <fnmatch.h>
#include <string.h>

static const char *const x86_regs[] = {
	"ax", "bx", "cx", "dx", "si", "di", "bp",  "sp",  "ip",	 "flags", "cs",	 "ss",
	"ds", "es", "fs", "gs", "r8", "r9", "r10", "r11", "r12", "r13",	  "r14", "r15",
};

static const char *const arm64_regs[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",	    "x10", "x11",
	"x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",	    "x22", "x23",
	"x24", "x25", "x26", "x27", "x28", "x29", "lr",	 "sp",	"pc",  [46] = "vg",
};

static const char *const arm_regs[] = {
	"r0", "r1", "r2",  "r3", "r4", "r5", "r6", "r7",
	"r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc",
};

static const char *const riscv_regs[] = {
	"pc", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
	"a1", "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
	"s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
};

#define REGS(names) names, ARRAY_SIZE(names)

static const struct {
	const char *pattern;
	struct arch arch;
} arches[] = {
	/* Arguments: di, si, dx, cx, r8, r9. */
	{ "x86_64", { "x86_64", 8, REGS(x86_regs), 0x3003c, 0x1, 0xff01ff, BIT(7), 8 } },
	/* The kernel passes arguments in ax, dx and cx; programs pass them at sp. */
	{ "i?86", { "i686", 4, x86_regs, 16, 0x8d, 0x1, 0x1ff } },
	{ "aarch64*", { "aarch64", 8, REGS(arm64_regs), 0xff, 0x1, BIT(33) - 1, BIT(31) } },
	{ "arm64", { "aarch64", 8, REGS(arm64_regs), 0xff, 0x1, BIT(33) - 1, BIT(31) } },
	{ "arm*", { "arm", 4, REGS(arm_regs), 0xf, 0x1, 0xffff } },
	{ "riscv64", { "riscv64", 8, REGS(riscv_regs), 0x3fc00, 0x400, 0xffffffff } },
};

const struct arch *arch_find(const char *machine)
{
	static const struct arch unknown = { .name = "unknown", .long_size = 8 };

	for (size_t i = 0; i < ARRAY_SIZE(arches); i++)
		if (!fnmatch(arches[i].pattern, machine, 0))
			return &arches[i].arch;
	return &unknown;
}

const struct arch *arch_host(void)
{
#if defined(__x86_64__)
	return arch_find("x86_64");
#elif defined(__i386__)
	return arch_find("i686");
#elif defined(__aarch64__)
	return arch_find("aarch64");
#elif defined(__arm__)
	return arch_find("arm");
#elif defined(__riscv) && __riscv_xlen == 64
	return arch_find("riscv64");
#else
	return arch_find("");
#endif
}

const char *arch_reg_name(const struct arch *arch, unsigned int number)
{
	return number < arch->reg_count ? arch->regs[number] : NULL;
}

const char *arch_reg_usual_name(const struct arch *arch, const char *name)
{
	static const struct {
		const char *const *regs;
		const char *other, *usual;
	} synonyms[] = {
		{ arm64_regs, "fp", "x29" },	 { arm64_regs, "x30", "lr" },
		{ arm_regs, "r11", "fp" },	 { arm_regs, "r12", "ip" },
		{ arm_regs, "r13", "sp" },	 { arm_regs, "r14", "lr" },
		{ arm_regs, "r15", "pc" },	 { riscv_regs, "fp", "s0" },
		{ x86_regs, "eflags", "flags" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (synonyms[i].regs == arch->regs && !strcasecmp(synonyms[i].other, name))
			return synonyms[i].usual;
	return name;
}
