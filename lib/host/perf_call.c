#include "lib/host/perf_call.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/base/cursor.h"
#include "lib/base/mem.h"

/* The kernel reads attr.size bytes, up to one page. This is the largest page size. */
#define LARGEST_ATTR 65536

int perf_open(const struct perf_call *call)
{
	size_t size = max_u64(ATTR_SIZE_MAX, min_u64(call->attr.size, LARGEST_ATTR));
	AUTO_FREE struct attr *attr = mem_alloc(size);
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (call->is_cgroup ? PERF_FLAG_PID_CGROUP : 0);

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

/* Given an attr.size that is too small, the kernel fails and writes its own size there. */
u32 perf_attr_size(void)
{
	static u32 known;
	struct attr attr = { .size = 1 };

	if (!known && syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0UL) && attr.size != 1)
		known = attr.size;
	return known;
}

bool perf_may_see_kernel(void)
{
	static int code = -1;
	struct perf_call call = perf_dummy_call();

	call.attr.flags &= ~ATTR_EXCLUDE_KERNEL;
	if (code < 0)
		code = perf_try(&call);
	return code != EACCES;
}

bool perf_may_watch_cpus(void)
{
	static int code = -1;
	struct perf_call call = perf_dummy_call();

	call.pid = -1;
	call.cpu = sched_getcpu();
	if (code < 0)
		code = perf_try(&call);
	return !code;
}

bool perf_supports(u64 flags, u64 read_format)
{
	static struct answer {
		u64 flags, read_format;
		bool supported;
	} answers[16];
	static size_t count;
	struct perf_call call = perf_dummy_call();

	for (size_t i = 0; i < count; i++)
		if (answers[i].flags == flags && answers[i].read_format == read_format)
			return answers[i].supported;
	call.attr.flags |= flags;
	call.attr.read_format = read_format;

	bool supported = perf_try(&call) != EINVAL;

	if (count < ARRAY_SIZE(answers))
		answers[count++] = (struct answer){ flags, read_format, supported };
	return supported;
}

/* The IDENTIFIER of the newest sample in a ring of one data page, or 0 if there is none. */
static u64 newest_identifier(const u8 *ring, size_t page)
{
	u64 head = ((const volatile struct mmap_page *)ring)->data_head;

	return head ? load_u64(ring + page + (head - sizeof(u64)) % page) : 0;
}

/* The trial of perf_shares_samples(). Returns true, the safe answer, if it cannot be made. */
static bool try_sharing_samples(void)
{
	size_t page = (size_t)getpagesize();
	struct perf_call call = perf_dummy_call();

	call.attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	call.attr.sample_period = 1;
	call.attr.sample_type = PERF_SAMPLE_IDENTIFIER;
	call.attr.flags &= ~ATTR_DISABLED;

	AUTO_CLOSE int first = perf_open(&call);
	AUTO_CLOSE int second = perf_open(&call);
	u8 *maps[] = { mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, first, 0),
		       mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, second, 0),
		       mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) };
	bool shares = true;

	if (maps[0] != MAP_FAILED && maps[1] != MAP_FAILED && maps[2] != MAP_FAILED) {
		(void)*(volatile u8 *)maps[2]; /* a page fault */
		shares = newest_identifier(maps[0], page) == newest_identifier(maps[1], page);
	}
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		if (maps[i] != MAP_FAILED)
			munmap(maps[i], 2 * page);
	return shares;
}

bool perf_shares_samples(void)
{
	static int shares = -1;

	if (shares < 0)
		shares = try_sharing_samples();
	return shares;
}
