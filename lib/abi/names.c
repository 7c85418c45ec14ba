#include "lib/abi/names.h"

#include <ctype.h>
#include <string.h>

#include "lib/abi/perf.h"

#define FAMILY(family, prefix, ...) \
	static const struct name family##_items[] = { __VA_ARGS__ }; \
	const struct names family = { prefix, family##_items, ARRAY_SIZE(family##_items) }

/* clang-format off */

/* A constant that perf.h defines, because the code needs it too. */
#define NAME(constant) { #constant, constant }

FAMILY(type_names, "PERF_TYPE_",
	NAME(PERF_TYPE_HARDWARE),
	NAME(PERF_TYPE_SOFTWARE),
	NAME(PERF_TYPE_TRACEPOINT),
	NAME(PERF_TYPE_HW_CACHE),
	NAME(PERF_TYPE_RAW),
	NAME(PERF_TYPE_BREAKPOINT));

FAMILY(hardware_names, "PERF_COUNT_HW_",
	{ "PERF_COUNT_HW_CPU_CYCLES", 0 },
	{ "PERF_COUNT_HW_INSTRUCTIONS", 1 },
	{ "PERF_COUNT_HW_CACHE_REFERENCES", 2 },
	{ "PERF_COUNT_HW_CACHE_MISSES", 3 },
	{ "PERF_COUNT_HW_BRANCH_INSTRUCTIONS", 4 },
	{ "PERF_COUNT_HW_BRANCH_MISSES", 5 },
	{ "PERF_COUNT_HW_BUS_CYCLES", 6 },
	{ "PERF_COUNT_HW_STALLED_CYCLES_FRONTEND", 7 },
	{ "PERF_COUNT_HW_STALLED_CYCLES_BACKEND", 8 },
	{ "PERF_COUNT_HW_REF_CPU_CYCLES", 9 });

FAMILY(software_names, "PERF_COUNT_SW_",
	NAME(PERF_COUNT_SW_CPU_CLOCK),
	NAME(PERF_COUNT_SW_TASK_CLOCK),
	NAME(PERF_COUNT_SW_PAGE_FAULTS),
	NAME(PERF_COUNT_SW_CONTEXT_SWITCHES),
	NAME(PERF_COUNT_SW_CPU_MIGRATIONS),
	NAME(PERF_COUNT_SW_PAGE_FAULTS_MIN),
	NAME(PERF_COUNT_SW_PAGE_FAULTS_MAJ),
	NAME(PERF_COUNT_SW_ALIGNMENT_FAULTS),
	NAME(PERF_COUNT_SW_EMULATION_FAULTS),
	NAME(PERF_COUNT_SW_DUMMY),
	NAME(PERF_COUNT_SW_BPF_OUTPUT),
	NAME(PERF_COUNT_SW_CGROUP_SWITCHES));

FAMILY(clock_names, "CLOCK_",
	{ "CLOCK_REALTIME", 0 },
	{ "CLOCK_MONOTONIC", 1 },
	{ "CLOCK_PROCESS_CPUTIME_ID", 2 },
	{ "CLOCK_THREAD_CPUTIME_ID", 3 },
	{ "CLOCK_MONOTONIC_RAW", 4 },
	{ "CLOCK_REALTIME_COARSE", 5 },
	{ "CLOCK_MONOTONIC_COARSE", 6 },
	{ "CLOCK_BOOTTIME", 7 },
	{ "CLOCK_TAI", 11 });

FAMILY(sample_names, "PERF_SAMPLE_",
	NAME(PERF_SAMPLE_IP),
	NAME(PERF_SAMPLE_TID),
	NAME(PERF_SAMPLE_TIME),
	NAME(PERF_SAMPLE_ADDR),
	NAME(PERF_SAMPLE_READ),
	NAME(PERF_SAMPLE_CALLCHAIN),
	NAME(PERF_SAMPLE_ID),
	NAME(PERF_SAMPLE_CPU),
	NAME(PERF_SAMPLE_PERIOD),
	NAME(PERF_SAMPLE_STREAM_ID),
	NAME(PERF_SAMPLE_RAW),
	NAME(PERF_SAMPLE_BRANCH_STACK),
	NAME(PERF_SAMPLE_REGS_USER),
	NAME(PERF_SAMPLE_STACK_USER),
	NAME(PERF_SAMPLE_WEIGHT),
	NAME(PERF_SAMPLE_DATA_SRC),
	NAME(PERF_SAMPLE_IDENTIFIER),
	NAME(PERF_SAMPLE_TRANSACTION),
	NAME(PERF_SAMPLE_REGS_INTR),
	NAME(PERF_SAMPLE_PHYS_ADDR),
	NAME(PERF_SAMPLE_AUX),
	NAME(PERF_SAMPLE_CGROUP),
	NAME(PERF_SAMPLE_DATA_PAGE_SIZE),
	NAME(PERF_SAMPLE_CODE_PAGE_SIZE),
	NAME(PERF_SAMPLE_WEIGHT_STRUCT));

FAMILY(read_format_names, "PERF_FORMAT_",
	NAME(PERF_FORMAT_TOTAL_TIME_ENABLED),
	NAME(PERF_FORMAT_TOTAL_TIME_RUNNING),
	NAME(PERF_FORMAT_ID),
	NAME(PERF_FORMAT_GROUP),
	NAME(PERF_FORMAT_LOST));

FAMILY(branch_sample_names, "PERF_SAMPLE_BRANCH_",
	{ "PERF_SAMPLE_BRANCH_USER", BIT(0) },
	{ "PERF_SAMPLE_BRANCH_KERNEL", BIT(1) },
	{ "PERF_SAMPLE_BRANCH_HV", BIT(2) },
	{ "PERF_SAMPLE_BRANCH_ANY", BIT(3) },
	{ "PERF_SAMPLE_BRANCH_ANY_CALL", BIT(4) },
	{ "PERF_SAMPLE_BRANCH_ANY_RETURN", BIT(5) },
	{ "PERF_SAMPLE_BRANCH_IND_CALL", BIT(6) },
	{ "PERF_SAMPLE_BRANCH_ABORT_TX", BIT(7) },
	{ "PERF_SAMPLE_BRANCH_IN_TX", BIT(8) },
	{ "PERF_SAMPLE_BRANCH_NO_TX", BIT(9) },
	{ "PERF_SAMPLE_BRANCH_COND", BIT(10) },
	{ "PERF_SAMPLE_BRANCH_CALL_STACK", BIT(11) },
	{ "PERF_SAMPLE_BRANCH_IND_JUMP", BIT(12) },
	{ "PERF_SAMPLE_BRANCH_CALL", BIT(13) },
	{ "PERF_SAMPLE_BRANCH_NO_FLAGS", BIT(14) },
	{ "PERF_SAMPLE_BRANCH_NO_CYCLES", BIT(15) },
	{ "PERF_SAMPLE_BRANCH_TYPE_SAVE", BIT(16) },
	NAME(PERF_SAMPLE_BRANCH_HW_INDEX),
	{ "PERF_SAMPLE_BRANCH_PRIV_SAVE", BIT(18) },
	NAME(PERF_SAMPLE_BRANCH_COUNTERS));

FAMILY(breakpoint_type_names, "HW_BREAKPOINT_",
	{ "HW_BREAKPOINT_EMPTY", 0 },
	NAME(HW_BREAKPOINT_R),
	NAME(HW_BREAKPOINT_W),
	{ "HW_BREAKPOINT_RW", HW_BREAKPOINT_R | HW_BREAKPOINT_W },
	NAME(HW_BREAKPOINT_X));

FAMILY(breakpoint_length_names, "HW_BREAKPOINT_",
	{ "HW_BREAKPOINT_LEN_1", 1 },
	{ "HW_BREAKPOINT_LEN_2", 2 },
	{ "HW_BREAKPOINT_LEN_3", 3 },
	{ "HW_BREAKPOINT_LEN_4", 4 },
	{ "HW_BREAKPOINT_LEN_5", 5 },
	{ "HW_BREAKPOINT_LEN_6", 6 },
	{ "HW_BREAKPOINT_LEN_7", 7 },
	{ "HW_BREAKPOINT_LEN_8", 8 });

FAMILY(record_names, "PERF_RECORD_",
	NAME(PERF_RECORD_MMAP),
	NAME(PERF_RECORD_LOST),
	NAME(PERF_RECORD_COMM),
	NAME(PERF_RECORD_EXIT),
	NAME(PERF_RECORD_THROTTLE),
	NAME(PERF_RECORD_UNTHROTTLE),
	NAME(PERF_RECORD_FORK),
	NAME(PERF_RECORD_READ),
	NAME(PERF_RECORD_SAMPLE),
	NAME(PERF_RECORD_MMAP2),
	NAME(PERF_RECORD_AUX),
	NAME(PERF_RECORD_ITRACE_START),
	NAME(PERF_RECORD_LOST_SAMPLES),
	NAME(PERF_RECORD_SWITCH),
	NAME(PERF_RECORD_SWITCH_CPU_WIDE),
	NAME(PERF_RECORD_NAMESPACES),
	NAME(PERF_RECORD_KSYMBOL),
	NAME(PERF_RECORD_BPF_EVENT),
	NAME(PERF_RECORD_CGROUP),
	NAME(PERF_RECORD_TEXT_POKE),
	NAME(PERF_RECORD_AUX_OUTPUT_HW_ID),
	NAME(PERF_RECORD_CALLCHAIN_DEFERRED));

FAMILY(cpu_mode_names, "PERF_RECORD_MISC_",
	NAME(PERF_RECORD_MISC_CPUMODE_UNKNOWN),
	NAME(PERF_RECORD_MISC_KERNEL),
	NAME(PERF_RECORD_MISC_USER),
	NAME(PERF_RECORD_MISC_HYPERVISOR),
	NAME(PERF_RECORD_MISC_GUEST_KERNEL),
	NAME(PERF_RECORD_MISC_GUEST_USER));

FAMILY(context_names, "PERF_CONTEXT_",
	NAME(PERF_CONTEXT_HV),
	NAME(PERF_CONTEXT_KERNEL),
	NAME(PERF_CONTEXT_USER),
	NAME(PERF_CONTEXT_USER_DEFERRED),
	NAME(PERF_CONTEXT_GUEST),
	NAME(PERF_CONTEXT_GUEST_KERNEL),
	NAME(PERF_CONTEXT_GUEST_USER));

FAMILY(regs_abi_names, "PERF_SAMPLE_REGS_ABI_",
	{ "PERF_SAMPLE_REGS_ABI_NONE", 0 },
	{ "PERF_SAMPLE_REGS_ABI_32", 1 },
	{ "PERF_SAMPLE_REGS_ABI_64", 2 });

/* clang-format on */

const char *names_name(const struct names *names, u64 value)
{
	for (size_t i = 0; i < names->count; i++)
		if (names->items[i].value == value)
			return names->items[i].name;
	return NULL;
}

/* Whether @text is the end of @name, from its start or from any word of its prefix. */
static bool spells(const char *text, const char *name, size_t prefix)
{
	size_t length = strlen(text), skipped = strlen(name) - length;

	if (length > strlen(name) || skipped > prefix || (skipped && name[skipped - 1] != '_'))
		return false;
	for (size_t i = 0; i < length; i++)
		if ((text[i] == '-' ? '_' : toupper((u8)text[i])) != name[skipped + i])
			return false;
	return true;
}

bool names_value(const struct names *names, const char *text, u64 *value)
{
	for (size_t i = 0; i < names->count; i++) {
		if (spells(text, names->items[i].name, strlen(names->prefix))) {
			*value = names->items[i].value;
			return true;
		}
	}
	return false;
}

void names_offer(const struct names *names, struct suggestion *suggestion)
{
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i].name;

		suggest_offer(suggestion, name);
		suggest_offer_as(suggestion, name + strlen(names->prefix), name);
	}
}

const char *names_misc_flag(u32 type, unsigned int bit)
{
	const u64 maps = BIT(PERF_RECORD_MMAP) | BIT(PERF_RECORD_MMAP2);
	const u64 switches = BIT(PERF_RECORD_SWITCH) | BIT(PERF_RECORD_SWITCH_CPU_WIDE);
	const struct {
		unsigned int bit;
		u64 types;
		const char *name;
	} flags[] = {
		{ 12, maps, "PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT" },
		{ 13, maps, "PERF_RECORD_MISC_MMAP_DATA" },
		{ 13, BIT(PERF_RECORD_COMM), "PERF_RECORD_MISC_COMM_EXEC" },
		{ 13, BIT(PERF_RECORD_FORK), "PERF_RECORD_MISC_FORK_EXEC" },
		{ 13, switches, "PERF_RECORD_MISC_SWITCH_OUT" },
		{ 14, BIT(PERF_RECORD_SAMPLE), "PERF_RECORD_MISC_EXACT_IP" },
		{ 14, switches, "PERF_RECORD_MISC_SWITCH_OUT_PREEMPT" },
		{ 14, maps, "PERF_RECORD_MISC_MMAP_BUILD_ID" },
		{ 15, ~0ULL, "PERF_RECORD_MISC_EXT_RESERVED" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].bit == bit && type < 64 && flags[i].types & BIT(type))
			return flags[i].name;
	return NULL;
}
