#include "lib/host/perf_call.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/base/clock.h"
#include "lib/base/mem.h"
#include "lib/record/record.h"

enum {
	FLAG_PID_CGROUP = 1 << 2,
	FLAG_FD_CLOEXEC = 1 << 3
};

/* The kernel reads as much as attr.size says, up to the largest page there is. */
#define LARGEST_ATTR 65536

int perf_open(const struct perf_call *call)
{
	size_t size = max_u64(ATTR_SIZE, min_u64(call->attr.size, LARGEST_ATTR));
	AUTO_FREE struct attr *attr = mem_alloc(size);
	unsigned long flags = FLAG_FD_CLOEXEC | (call->is_cgroup ? FLAG_PID_CGROUP : 0);

	*attr = call->attr;
	if (call->probe_text)
		attr->config1 = (uintptr_t)call->probe_text;

	long fd = syscall(SYS_perf_event_open, attr, call->pid, call->cpu, call->group_fd, flags);

	return fd < 0 ? -errno : (int)fd;
}

int perf_try(const struct perf_call *call)
{
	AUTO_CLOSE int fd = perf_open(call);

	return fd < 0 ? -fd : 0;
}

struct perf_call perf_dummy_call(void)
{
	return (struct perf_call){
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .size = ATTR_SIZE,
			  .config = PERF_COUNT_SW_DUMMY,
			  .flags = ATTR_DISABLED | ATTR_EXCLUDE_KERNEL },
		.cpu = -1,
		.group_fd = -1,
	};
}

/* The kernel answers a size that it cannot use by writing its own over it. */
u32 perf_attr_size(void)
{
	struct attr attr = { .size = 1 };

	syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0UL);
	return attr.size == 1 ? 0 : attr.size;
}

bool perf_may_see_kernel(void)
{
	struct perf_call call = perf_dummy_call();

	call.attr.flags &= ~ATTR_EXCLUDE_KERNEL;
	return perf_try(&call) != EACCES;
}

bool perf_supports(u64 flags, u64 read_format)
{
	struct perf_call call = perf_dummy_call();

	call.attr.flags |= flags;
	call.attr.read_format = read_format;
	return perf_try(&call) != EINVAL;
}

static s64 time_a_fault(int fd, const struct attr *attr, const u8 *data, volatile u8 *fresh)
{
	struct record rec;

	/* The first reading of the clock may fault too, so it comes before the event. */
	u64 before = clock_read(CLOCK_MONOTONIC_RAW);

	ioctl(fd, PERF_IOC_ENABLE, 0);
	*fresh = 1;
	ioctl(fd, PERF_IOC_DISABLE, 0);

	u64 middle = before + (clock_read(CLOCK_MONOTONIC_RAW) - before) / 2;

	if (record_header_at(data).type != PERF_RECORD_SAMPLE)
		return 0;
	record_locate(&rec, attr, data);
	return (s64)(rec.sample.time - middle);
}

s64 perf_clock_offset(void)
{
	const size_t page = sysconf(_SC_PAGESIZE);
	struct perf_call call = perf_dummy_call();
	s64 offset = 0;

	call.attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	call.attr.sample_period = 1;
	call.attr.sample_type = PERF_SAMPLE_TIME;

	AUTO_CLOSE int fd = perf_open(&call);
	u8 *area = mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (area == MAP_FAILED)
		return 0;

	/* The ring's header page, its data page, and a page that has never been touched. */
	if (mmap(area, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == area)
		offset = time_a_fault(fd, &call.attr, area + page, area + 2 * page);
	munmap(area, 3 * page);
	return offset;
}
