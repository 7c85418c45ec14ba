#include "lib/live/default_clock.h"

#include <sys/mman.h>

#include "lib/base/clock.h"
#include "lib/base/scope.h"
#include "lib/host/perf_call.h"
#include "ring.h"

/* A sample with only PERF_SAMPLE_TIME. */
struct time_sample {
	struct record_header header;
	u64 time;
};

static s64 time_a_fault(struct ring *ring, volatile u8 *untouched)
{
	struct time_sample sample;

	/* The first reading of the clock may fault too, so it comes before the event starts. */
	u64 before = clock_read(CLOCK_MONOTONIC_RAW);

	ioctl(ring->fd, PERF_IOC_ENABLE, 0);
	*untouched = 1;
	ioctl(ring->fd, PERF_IOC_DISABLE, 0);

	u64 middle = before + (clock_read(CLOCK_MONOTONIC_RAW) - before) / 2;

	if (ring_pending(ring) < sizeof(sample))
		return 0;
	ring_take(ring, (u8 *)&sample, sizeof(sample));
	return sample.header.type == PERF_RECORD_SAMPLE ? (s64)(sample.time - middle) : 0;
}

static s64 measure(void)
{
	struct perf_call call = perf_dummy_call();
	struct ring ring = { 0 };
	s64 offset = 0;

	call.attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	call.attr.sample_period = 1;
	call.attr.sample_type = PERF_SAMPLE_TIME;

	AUTO_CLOSE int fd = perf_open(&call);
	u8 *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return 0;
	if (fd >= 0 && !ring_map(&ring, fd, 1, false))
		offset = time_a_fault(&ring, page);
	ring_unmap(&ring);
	munmap(page, 1);
	return offset;
}

s64 default_clock_offset(void)
{
	static s64 offset;

	if (!offset)
		offset = measure();
	return offset;
}
