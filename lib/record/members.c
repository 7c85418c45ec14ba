#include "lib/record/members.h"

/* clang-format off */

#define TEXT(name) { name, MEMBER_TEXT, .hex_name = name "_hex" }
#define TASK { "pid", MEMBER_PID }, { "tid", MEMBER_PID }
#define RANGE { "addr", MEMBER_ADDRESS }, { "len", MEMBER_U64 }, { "pgoff", MEMBER_U64 }
#define THROTTLING { "time", MEMBER_TIME }, { "id", MEMBER_U64 }, { "stream_id", MEMBER_U64 }
#define LINEAGE { "pid", MEMBER_PID }, { "ppid", MEMBER_PID }, \
	{ "tid", MEMBER_PID }, { "ptid", MEMBER_PID }, { "time", MEMBER_TIME }

const struct record_body record_bodies[PERF_RECORD_MAX] = {
	[PERF_RECORD_MMAP] = { "A task mapped memory.",
		{ TASK, RANGE, TEXT("filename") } },
	[PERF_RECORD_LOST] = { "A ring was full, and records were dropped.",
		{ { "id", MEMBER_U64 }, { "lost", MEMBER_U64 } } },
	[PERF_RECORD_COMM] = { "A thread got a new name.",
		{ TASK, TEXT("comm") } },
	[PERF_RECORD_EXIT] = { "A thread exited.", { LINEAGE } },
	[PERF_RECORD_THROTTLE] = { "The kernel paused an event that sampled too fast.",
		{ THROTTLING } },
	[PERF_RECORD_UNTHROTTLE] = { "The kernel resumed it.", { THROTTLING } },
	[PERF_RECORD_FORK] = { "A thread or process was created.", { LINEAGE } },
	[PERF_RECORD_READ] = { "A count: an inherited one, or a counting event's total.",
		{ TASK, { "values", MEMBER_COUNTS } } },
	[PERF_RECORD_SAMPLE] = { "A sample; all of it is under \"sample\"." },
	[PERF_RECORD_MMAP2] = { "A task mapped memory; with the file's inode or build id.",
		{ TASK, RANGE,
		  { "maj", MEMBER_U32, WHEN_INODE }, { "min", MEMBER_U32, WHEN_INODE },
		  { "ino", MEMBER_U64, WHEN_INODE }, { "ino_generation", MEMBER_U64, WHEN_INODE },
		  { "build_id_size", MEMBER_BUILD_ID_SIZE, WHEN_BUILD_ID },
		  { "build_id", MEMBER_BUILD_ID, WHEN_BUILD_ID },
		  { "prot", MEMBER_U32 }, { "flags", MEMBER_U32 }, TEXT("filename") } },
	[PERF_RECORD_AUX] = { "New bytes lie in the AUX area; \"data\" has them, in hex.",
		{ { "aux_offset", MEMBER_U64 }, { "aux_size", MEMBER_U64 },
		  { "flags", MEMBER_U64, .flags = &aux_flag_names } } },
	[PERF_RECORD_ITRACE_START] = { "Instruction tracing began.", { TASK } },
	[PERF_RECORD_LOST_SAMPLES] = { "A PMU dropped samples.", { { "lost", MEMBER_U64 } } },
	[PERF_RECORD_SWITCH] = { "The task went on or off a CPU." },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { "A CPU switched tasks; with the other task.",
		{ { "next_prev_pid", MEMBER_PID }, { "next_prev_tid", MEMBER_PID } } },
	[PERF_RECORD_NAMESPACES] = { "A task's namespaces.",
		{ TASK, { "nr_namespaces", MEMBER_U64 }, { "namespaces", MEMBER_NAMESPACES } } },
	[PERF_RECORD_KSYMBOL] = { "A kernel symbol came or went.",
		{ { "addr", MEMBER_ADDRESS }, { "len", MEMBER_U32 },
		  { "ksym_type", MEMBER_U16, .choices = &ksymbol_type_names },
		  { "flags", MEMBER_U16, .flags = &ksymbol_flag_names }, TEXT("name") } },
	[PERF_RECORD_BPF_EVENT] = { "A BPF program was loaded or unloaded.",
		{ { "type", MEMBER_U16, .choices = &bpf_event_names }, { "flags", MEMBER_U16 },
		  { "id", MEMBER_U32 }, { "tag", MEMBER_TAG } } },
	[PERF_RECORD_CGROUP] = { "A cgroup was created.",
		{ { "id", MEMBER_U64 }, TEXT("path") } },
	[PERF_RECORD_TEXT_POKE] = { "Kernel code changed; the old bytes, then the new.",
		{ { "addr", MEMBER_ADDRESS }, { "old_len", MEMBER_U16 }, { "new_len", MEMBER_U16 },
		  { "bytes", MEMBER_POKED } } },
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = { "The hardware's id for an event in the AUX area.",
		{ { "hw_id", MEMBER_U64 } } },
	[PERF_RECORD_CALLCHAIN_DEFERRED] = { "The user frames of the samples with this cookie.",
		{ { "cookie", MEMBER_ADDRESS }, { "nr", MEMBER_U64 }, { "ips", MEMBER_ADDRESSES } } },
};

const struct part branch_parts[] = {
	{ "mispred", 0, 1, PART_BIT },
	{ "predicted", 1, 1, PART_BIT },
	{ "in_tx", 2, 1, PART_BIT },
	{ "abort", 3, 1, PART_BIT },
	{ "cycles", 4, 16, PART_NUMBER },
	{ "type", 20, 4, PART_CHOICE,
	  { "UNKNOWN", "COND", "UNCOND", "IND", "CALL", "IND_CALL", "RET", "SYSCALL", "SYSRET",
	    "COND_CALL", "COND_RET", "ERET", "IRQ", "SERROR", "NO_TX", "EXTEND_ABI" } },
	{ "spec", 24, 2, PART_CHOICE,
	  { "SPEC_NA", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH", "SPEC_CORRECT_PATH" } },
	{ "new_type", 26, 4, PART_NUMBER },
	{ "new_type_name", 26, 4, PART_NAME,
	  { "FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4",
	    "ARCH_5" }, .only_with = 15 << 20 /* the type EXTEND_ABI */ },
	{ "priv", 30, 3, PART_CHOICE, { "UNKNOWN", "USER", "KERNEL", "HV" } },
	{ NULL },
};

const struct part data_src_parts[] = {
	{ "mem_op", 0, 5, PART_FLAGS, { "NA", "LOAD", "STORE", "PFETCH", "EXEC" } },
	{ "mem_lvl", 5, 14, PART_FLAGS,
	  { "NA", "HIT", "MISS", "L1", "LFB", "L2", "L3", "LOC_RAM", "REM_RAM1", "REM_RAM2",
	    "REM_CCE1", "REM_CCE2", "IO", "UNC" } },
	{ "mem_snoop", 19, 5, PART_FLAGS, { "NA", "NONE", "HIT", "MISS", "HITM" } },
	{ "mem_lock", 24, 2, PART_FLAGS, { "NA", "LOCKED" } },
	{ "mem_dtlb", 26, 7, PART_FLAGS, { "NA", "HIT", "MISS", "L1", "L2", "WK", "OS" } },
	{ "mem_lvl_num", 33, 4, PART_CHOICE,
	  { NULL, "L1", "L2", "L3", "L4", "L2_MHB", "MSC", "L0", "UNC", "CXL", "IO", "ANY_CACHE",
	    "LFB", "RAM", "PMEM", "NA" } },
	{ "mem_remote", 37, 1, PART_BIT },
	{ "mem_snoopx", 38, 2, PART_FLAGS, { "FWD", "PEER" } },
	{ "mem_blk", 40, 3, PART_FLAGS, { "NA", "DATA", "ADDR" } },
	{ "mem_hops", 43, 3, PART_NUMBER },
	{ "mem_hops_name", 43, 3, PART_NAME, { NULL, "HOPS_0", "HOPS_1", "HOPS_2", "HOPS_3" } },
	{ "mem_region", 46, 5, PART_NUMBER },
	{ "mem_region_name", 46, 5, PART_NAME,
	  { "NA", "RSVD", "L_SHARE", "L_NON_SHARE", "O_IO", "O_SHARE", "O_NON_SHARE", "MMIO",
	    "MEM0", "MEM1", "MEM2", "MEM3", "MEM4", "MEM5", "MEM6", "MEM7" } },
	{ NULL },
};

const struct part weight_parts[] = {
	{ "var1_dw", 0, 32, PART_NUMBER },
	{ "var2_w", 32, 16, PART_NUMBER },
	{ "var3_w", 48, 16, PART_NUMBER },
	{ NULL },
};

/* clang-format on */

const char *namespace_name(u64 index)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };

	return index < ARRAY_SIZE(names) ? names[index] : NULL;
}
