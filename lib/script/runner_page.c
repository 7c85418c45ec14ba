#include "lib/script/runner_page.h"

#include <errno.h>

#include "lib/script/runner_maps.h"

static struct runner_mapping *readable_page(struct runner *r, const struct runner_fd *fd)
{
	struct runner_mapping *m = runner_mapping_of(r, fd, false);

	if (m && m->has_page)
		return m;
	runner_failed(r, FAILED_NOT_MAPPED, EINVAL);
	return NULL;
}

struct runner_mapping *runner_writable_page(struct runner *r, const struct runner_fd *fd)
{
	struct runner_mapping *m = readable_page(r, fd);

	if (!m || m->writable)
		return m;
	runner_failed(r, FAILED_READ_ONLY, EACCES);
	return NULL;
}

/*
 * If the step writes data_head, remember the kernel's value. A drain that trusted the step's value
 * would print stale bytes.
 */
static void write_field(struct runner_mapping *m, const struct page_write *write)
{
	volatile void *field = (u8 *)m->page + write->offset;
	struct runner_ring *ring = m->ring;

	if (write->offset == offsetof(struct mmap_page, data_head)) {
		if (!ring->is_forged || m->page->data_head != ring->forged_head)
			ring->true_head = m->page->data_head;
		ring->forged_head = write->value;
		ring->is_forged = true;
	}
	if (write->size == sizeof(u64))
		*(volatile u64 *)field = write->value;
	else if (write->size == sizeof(u32))
		*(volatile u32 *)field = write->value;
	else
		*(volatile u16 *)field = write->value;
}

/* The kernel changes ->lock before and after each update, so a reader repeats if it has moved. */
static u32 page_lock(const struct mmap_page *page)
{
	atomic_thread_fence(memory_order_acquire);
	return __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
}

void call_page(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	struct runner_mapping *m =
		step->write_count ? runner_writable_page(r, fd) : readable_page(r, fd);
	u32 lock;

	if (!m)
		return;
	for (size_t i = 0; i < step->write_count; i++)
		write_field(m, &step->writes[i]);
	do {
		lock = page_lock(m->page);
		*(struct mmap_page *)r->scratch = *m->page;
	} while (page_lock(m->page) != lock);
	r->payload = (struct bytes){ r->scratch, sizeof(*m->page) };
}

#if defined(__x86_64__)
static u64 read_counter(u32 counter)
{
	return __builtin_ia32_rdpmc((int)counter);
}
#elif defined(__aarch64__)
/* Each counter is a register of its own, whose name is part of the instruction. */
#define COUNTER(number, name) \
	case number: \
		__asm__ volatile("mrs %0, " name : "=r"(value)); \
		break;
#define ONE(n) COUNTER(n, "pmevcntr" #n "_el0")
#define FIVE(a, b, c, d, e) ONE(a) ONE(b) ONE(c) ONE(d) ONE(e)

static u64 read_counter(u32 counter)
{
	u64 value = 0;

	/* clang-format off */
	switch (counter) {
	FIVE(0, 1, 2, 3, 4) FIVE(5, 6, 7, 8, 9) FIVE(10, 11, 12, 13, 14)
	FIVE(15, 16, 17, 18, 19) FIVE(20, 21, 22, 23, 24) FIVE(25, 26, 27, 28, 29) ONE(30)
	COUNTER(31, "pmccntr_el0")
	COUNTER(32, "s3_3_c9_c4_0") /* PMICNTR_EL0, which older assemblers do not know */
	}
	/* clang-format on */
	return value;
}
#else
#define NO_USER_COUNTERS
#define read_counter(counter) 0ULL
#endif

/* The payload is the page's cap_user_rdpmc. Without that, the value is only the page's ->offset. */
void call_rdpmc(struct runner *r, const struct step *step UNUSED, struct runner_fd *fd)
{
	const struct runner_mapping *m = readable_page(r, fd);
	u32 lock, index;

	if (!m)
		return;

	const volatile struct mmap_page *page = m->page;

	do {
		lock = page_lock(m->page);
		index = page->capabilities & PERF_CAP_USER_RDPMC ? page->index : 0;
		r->result.value = page->offset;
		if (index) {
			unsigned int unused_bits = (64 - page->pmc_width) % 64;

			r->result.value +=
				(s64)(read_counter(index - 1) << unused_bits) >> unused_bits;
		}
	} while (page_lock(m->page) != lock);
	r->scratch[0] = !!(page->capabilities & PERF_CAP_USER_RDPMC);
	r->payload = (struct bytes){ r->scratch, 1 };
#ifdef NO_USER_COUNTERS
	if (index)
		runner_failed(r, FAILED_CALL, EOPNOTSUPP);
#endif
}
