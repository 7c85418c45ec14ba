/*
 * The numbers and structures of the perf_event ABI that the code branches on.
 *
 * The project never includes <linux/perf_event.h>, because the build machine's
 * headers say nothing about the kernel that it will run on. Names for input and
 * output are in names.c; a unit test compares them with the system's header.
 */
#pragma once

#include "lib/base/types.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bit positions assume little-endian");

/* struct perf_event_attr, with each union as its first member and the bit-fields as one word. */
struct attr {
	u32 type, size;
	u64 config;
	u64 sample_period;
	u64 sample_type, read_format;
	u64 flags;
	u32 wakeup_events, bp_type;
	u64 config1, config2;
	u64 branch_sample_type;
	u64 sample_regs_user;
	u32 sample_stack_user;
	s32 clockid;
	u64 sample_regs_intr;
	u32 aux_watermark;
	u16 sample_max_stack, reserved_2;
	u32 aux_sample_size, aux_action;
	u64 sig_data;
	u64 config3, config4;
	u16 sample_simd_regs_enabled, sample_simd_pred_reg_qwords, sample_simd_vec_reg_qwords;
	u16 reserved_4;
	u32 sample_simd_pred_reg_intr, sample_simd_pred_reg_user;
	u64 sample_simd_vec_reg_intr, sample_simd_vec_reg_user;
};

#define ATTR_SIZE_MIN 64
#define ATTR_SIZE 144 /* unless the request sets size, or a field past byte 144 */
#define ATTR_SIZE_MAX 176
_Static_assert(sizeof(struct attr) == ATTR_SIZE_MAX, "struct attr has no padding");

/* attr.flags */
#define ATTR_DISABLED BIT(0)
#define ATTR_INHERIT BIT(1)
#define ATTR_PINNED BIT(2)
#define ATTR_EXCLUSIVE BIT(3)
#define ATTR_EXCLUDE_USER BIT(4)
#define ATTR_EXCLUDE_KERNEL BIT(5)
#define ATTR_EXCLUDE_HV BIT(6)
#define ATTR_EXCLUDE_IDLE BIT(7)
#define ATTR_MMAP BIT(8)
#define ATTR_COMM BIT(9)
#define ATTR_FREQ BIT(10)
#define ATTR_INHERIT_STAT BIT(11)
#define ATTR_ENABLE_ON_EXEC BIT(12)
#define ATTR_TASK BIT(13)
#define ATTR_WATERMARK BIT(14)
#define ATTR_PRECISE_SHIFT 15
#define ATTR_PRECISE_IP (3ULL << ATTR_PRECISE_SHIFT)
#define ATTR_MMAP_DATA BIT(17)
#define ATTR_SAMPLE_ID_ALL BIT(18)
#define ATTR_EXCLUDE_HOST BIT(19)
#define ATTR_EXCLUDE_GUEST BIT(20)
#define ATTR_EXCLUDE_CALLCHAIN_KERNEL BIT(21)
#define ATTR_EXCLUDE_CALLCHAIN_USER BIT(22)
#define ATTR_MMAP2 BIT(23)
#define ATTR_COMM_EXEC BIT(24)
#define ATTR_USE_CLOCKID BIT(25)
#define ATTR_CONTEXT_SWITCH BIT(26)
#define ATTR_WRITE_BACKWARD BIT(27)
#define ATTR_NAMESPACES BIT(28)
#define ATTR_KSYMBOL BIT(29)
#define ATTR_BPF_EVENT BIT(30)
#define ATTR_AUX_OUTPUT BIT(31)
#define ATTR_CGROUP BIT(32)
#define ATTR_TEXT_POKE BIT(33)
#define ATTR_BUILD_ID BIT(34)
#define ATTR_INHERIT_THREAD BIT(35)
#define ATTR_REMOVE_ON_EXEC BIT(36)
#define ATTR_SIGTRAP BIT(37)
#define ATTR_DEFER_CALLCHAIN BIT(38)
#define ATTR_DEFER_OUTPUT BIT(39)
#define ATTR_KNOWN_FLAGS (BIT(40) - 1)

/* attr.type */
enum {
	PERF_TYPE_HARDWARE,
	PERF_TYPE_SOFTWARE,
	PERF_TYPE_TRACEPOINT,
	PERF_TYPE_HW_CACHE,
	PERF_TYPE_RAW,
	PERF_TYPE_BREAKPOINT,
	PERF_TYPE_MAX, /* PMUs in sysfs have types from here on */
};

/* attr.config of a software event */
enum {
	PERF_COUNT_SW_CPU_CLOCK,
	PERF_COUNT_SW_TASK_CLOCK,
	PERF_COUNT_SW_PAGE_FAULTS,
	PERF_COUNT_SW_CONTEXT_SWITCHES,
	PERF_COUNT_SW_CPU_MIGRATIONS,
	PERF_COUNT_SW_PAGE_FAULTS_MIN,
	PERF_COUNT_SW_PAGE_FAULTS_MAJ,
	PERF_COUNT_SW_ALIGNMENT_FAULTS,
	PERF_COUNT_SW_EMULATION_FAULTS,
	PERF_COUNT_SW_DUMMY,
	PERF_COUNT_SW_BPF_OUTPUT,
	PERF_COUNT_SW_CGROUP_SWITCHES,
	PERF_COUNT_SW_MAX,
};

/* attr.sample_type */
#define PERF_SAMPLE_IP BIT(0)
#define PERF_SAMPLE_TID BIT(1)
#define PERF_SAMPLE_TIME BIT(2)
#define PERF_SAMPLE_ADDR BIT(3)
#define PERF_SAMPLE_READ BIT(4)
#define PERF_SAMPLE_CALLCHAIN BIT(5)
#define PERF_SAMPLE_ID BIT(6)
#define PERF_SAMPLE_CPU BIT(7)
#define PERF_SAMPLE_PERIOD BIT(8)
#define PERF_SAMPLE_STREAM_ID BIT(9)
#define PERF_SAMPLE_RAW BIT(10)
#define PERF_SAMPLE_BRANCH_STACK BIT(11)
#define PERF_SAMPLE_REGS_USER BIT(12)
#define PERF_SAMPLE_STACK_USER BIT(13)
#define PERF_SAMPLE_WEIGHT BIT(14)
#define PERF_SAMPLE_DATA_SRC BIT(15)
#define PERF_SAMPLE_IDENTIFIER BIT(16)
#define PERF_SAMPLE_TRANSACTION BIT(17)
#define PERF_SAMPLE_REGS_INTR BIT(18)
#define PERF_SAMPLE_PHYS_ADDR BIT(19)
#define PERF_SAMPLE_AUX BIT(20)
#define PERF_SAMPLE_CGROUP BIT(21)
#define PERF_SAMPLE_DATA_PAGE_SIZE BIT(22)
#define PERF_SAMPLE_CODE_PAGE_SIZE BIT(23)
#define PERF_SAMPLE_WEIGHT_STRUCT BIT(24)
#define PERF_SAMPLE_KNOWN (BIT(25) - 1)

/* The fields that sample_id_all puts at the end of every other record. */
#define PERF_SAMPLE_TRAILER \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* attr.read_format */
#define PERF_FORMAT_TOTAL_TIME_ENABLED BIT(0)
#define PERF_FORMAT_TOTAL_TIME_RUNNING BIT(1)
#define PERF_FORMAT_ID BIT(2)
#define PERF_FORMAT_GROUP BIT(3)
#define PERF_FORMAT_LOST BIT(4)
#define PERF_FORMAT_KNOWN (BIT(5) - 1)

/* attr.branch_sample_type: the two bits that add words to a sample */
#define PERF_SAMPLE_BRANCH_HW_INDEX BIT(17)
#define PERF_SAMPLE_BRANCH_COUNTERS BIT(19)

/* attr.bp_type */
#define HW_BREAKPOINT_R 1
#define HW_BREAKPOINT_W 2
#define HW_BREAKPOINT_X 4

struct record_header {
	u32 type;
	u16 misc;
	u16 size; /* with the header */
};

enum {
	PERF_RECORD_MMAP = 1,
	PERF_RECORD_LOST,
	PERF_RECORD_COMM,
	PERF_RECORD_EXIT,
	PERF_RECORD_THROTTLE,
	PERF_RECORD_UNTHROTTLE,
	PERF_RECORD_FORK,
	PERF_RECORD_READ,
	PERF_RECORD_SAMPLE,
	PERF_RECORD_MMAP2,
	PERF_RECORD_AUX,
	PERF_RECORD_ITRACE_START,
	PERF_RECORD_LOST_SAMPLES,
	PERF_RECORD_SWITCH,
	PERF_RECORD_SWITCH_CPU_WIDE,
	PERF_RECORD_NAMESPACES,
	PERF_RECORD_KSYMBOL,
	PERF_RECORD_BPF_EVENT,
	PERF_RECORD_CGROUP,
	PERF_RECORD_TEXT_POKE,
	PERF_RECORD_AUX_OUTPUT_HW_ID,
	PERF_RECORD_CALLCHAIN_DEFERRED,
	PERF_RECORD_MAX,
};

/* The flags of a PERF_RECORD_AUX */
#define PERF_AUX_FLAG_TRUNCATED BIT(0)
#define PERF_AUX_FLAG_OVERWRITE BIT(1)
#define PERF_AUX_FLAG_PARTIAL BIT(2)
#define PERF_AUX_FLAG_COLLISION BIT(3)

/* record_header.misc: the CPU mode, then bits whose meaning depends on the record's type */
enum {
	PERF_RECORD_MISC_CPUMODE_UNKNOWN,
	PERF_RECORD_MISC_KERNEL,
	PERF_RECORD_MISC_USER,
	PERF_RECORD_MISC_HYPERVISOR,
	PERF_RECORD_MISC_GUEST_KERNEL,
	PERF_RECORD_MISC_GUEST_USER,
	PERF_RECORD_MISC_CPUMODE_MASK = 7,
	PERF_RECORD_MISC_MMAP_DATA = 1 << 13,
	PERF_RECORD_MISC_COMM_EXEC = 1 << 13,
	PERF_RECORD_MISC_FORK_EXEC = 1 << 13,
	PERF_RECORD_MISC_SWITCH_OUT = 1 << 13,
	PERF_RECORD_MISC_MMAP_BUILD_ID = 1 << 14,
};

/* Callchain entries from PERF_CONTEXT_MAX up are markers, not addresses. */
#define PERF_CONTEXT_HV ((u64)-32)
#define PERF_CONTEXT_KERNEL ((u64)-128)
#define PERF_CONTEXT_USER ((u64)-512)
#define PERF_CONTEXT_USER_DEFERRED ((u64)-640) /* the next entry is a cookie */
#define PERF_CONTEXT_GUEST ((u64)-2048)
#define PERF_CONTEXT_GUEST_KERNEL ((u64)-2176)
#define PERF_CONTEXT_GUEST_USER ((u64)-2560)
#define PERF_CONTEXT_MAX ((u64)-4095)

#define PERF_SAMPLE_REGS_ABI_32 1
#define PERF_SAMPLE_REGS_ABI_64 2
#define PERF_SAMPLE_REGS_ABI_SIMD 4 /* a flag, ORed with ABI_32 or ABI_64 */

#define BUILD_ID_MAX 20

static inline bool attr_is_software(const struct attr *attr, u64 config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static inline bool attr_is_dummy(const struct attr *attr)
{
	return attr_is_software(attr, PERF_COUNT_SW_DUMMY);
}

static inline bool attr_counts_faults(const struct attr *attr)
{
	return attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS) ||
	       attr_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MIN);
}

static inline bool attr_is_clock(const struct attr *attr)
{
	return attr_is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
	       attr_is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
}

/*
 * Many kernels prepare a software event's sample once for all the events that match the hit. The
 * later events' samples then have the first event's ids, and are padded to fit its fields.
 */
static inline bool attr_may_share_samples(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && !attr_is_clock(attr) && !attr_is_dummy(attr) &&
	       attr->config != PERF_COUNT_SW_BPF_OUTPUT;
}

/* The clockid that the kernel reads, which is 0 if attr.size cuts it off. */
static inline s32 attr_clockid(const struct attr *attr)
{
	return attr->size >= offsetof(struct attr, sample_regs_intr) ? attr->clockid : 0;
}

static inline bool attr_samples(const struct attr *attr)
{
	return attr->sample_period && !attr_is_dummy(attr);
}

/* Whether the event's result is a total, given on a READ line. */
static inline bool attr_counts(const struct attr *attr)
{
	return !attr->sample_period && !attr_is_dummy(attr);
}

/* Whether the event makes the kernel write records, and so needs a ring. */
static inline bool attr_writes_records(const struct attr *attr)
{
	const u64 sideband = ATTR_MMAP | ATTR_COMM | ATTR_INHERIT_STAT | ATTR_TASK |
			     ATTR_MMAP_DATA | ATTR_MMAP2 | ATTR_CONTEXT_SWITCH | ATTR_NAMESPACES |
			     ATTR_KSYMBOL | ATTR_BPF_EVENT | ATTR_CGROUP | ATTR_TEXT_POKE |
			     ATTR_DEFER_OUTPUT;

	return !attr_counts(attr) || attr->flags & sideband;
}
