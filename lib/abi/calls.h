/* The perf_event ABI beyond the attr and the records: flags, ioctls and the header page. */
#pragma once

#include <sys/ioctl.h>

#include "lib/base/types.h"

/* The flags argument of perf_event_open() */
#define PERF_FLAG_FD_NO_GROUP BIT(0)
#define PERF_FLAG_FD_OUTPUT BIT(1)
#define PERF_FLAG_PID_CGROUP BIT(2)
#define PERF_FLAG_FD_CLOEXEC BIT(3)

/* The ioctls of an event's fd */
#define PERF_IOC_ENABLE _IO('$', 0)
#define PERF_IOC_DISABLE _IO('$', 1)
#define PERF_IOC_REFRESH _IO('$', 2)
#define PERF_IOC_RESET _IO('$', 3)
#define PERF_IOC_PERIOD _IOW('$', 4, u64)
#define PERF_IOC_SET_OUTPUT _IO('$', 5)
#define PERF_IOC_SET_FILTER _IOW('$', 6, char *)
#define PERF_IOC_ID _IOR('$', 7, u64 *)
#define PERF_IOC_SET_BPF _IOW('$', 8, u32)
#define PERF_IOC_PAUSE_OUTPUT _IOW('$', 9, u32)
#define PERF_IOC_QUERY_BPF _IOWR('$', 10, void *)
#define PERF_IOC_MODIFY_ATTRIBUTES _IOW('$', 11, void *)
#define PERF_IOC_FLAG_GROUP 1

/* No read() of an event returns more. */
#define PERF_READ_MAX (16 << 10)

/* struct perf_event_mmap_page, with the bit-fields as one word. */
struct mmap_page {
	u32 version, compat_version, lock, index;
	s64 offset;
	u64 time_enabled, time_running, capabilities;
	u16 pmc_width, time_shift;
	u32 time_mult;
	u64 time_offset, time_zero;
	u32 size, reserved_1;
	u64 time_cycles, time_mask;
	u8 reserved[116 * 8];
	u64 data_head, data_tail, data_offset, data_size;
	u64 aux_head, aux_tail, aux_offset, aux_size;
};

_Static_assert(offsetof(struct mmap_page, data_head) == 1024, "the positions start at 1 KiB");

#define PERF_CAP_USER_RDPMC BIT(2)

/* The si_code of a sigtrap, and what its siginfo has from si_addr on. */
#define PERF_TRAP_CODE 6

struct perf_trap {
	unsigned long addr, data;
	u32 type, flags;
};
