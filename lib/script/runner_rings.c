#include "lib/script/runner_rings.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/script/runner_memory.h"
#include "ring.h"

static u64 ring_head(const struct runner_ring *ring)
{
	u64 head = ring_load_head(ring->page);

	return ring->backward ? -head : head;
}

static void log_ring(struct runner *r, enum log_kind kind, const struct runner_fd *fd, u64 value)
{
	runner_log(r, (struct log_entry){ kind, .fd = runner_fd_index(r, fd),
					  .ring = (s32)(fd->ring - r->rings), .value = value });
}

void runner_attach(struct runner *r, struct runner_fd *fd, struct runner_ring *ring)
{
	if (fd->ring && fd->ring->page)
		log_ring(r, LOG_DETACHED, fd, ring_head(fd->ring));
	fd->ring = ring && ring->page ? ring : NULL;
	if (fd->ring)
		log_ring(r, LOG_ATTACHED, fd, ring_head(fd->ring));
}

/* The kernel overwrites a read-only ring, so more may have been written than the ring still has. */
static void drain_mapping(struct runner *r, struct runner_mapping *mapping)
{
	struct runner_ring *ring = mapping->ring;
	struct bytes area = { (const u8 *)mapping->page + r->page_size, ring->size };
	u64 head = ring_head(ring), written = head - ring->position;
	u64 size = min_u64(written, ring->size);

	if (!size)
		return;

	struct ring_span span = ring_span_at(area, ring->backward ? -head : head - size, size);

	runner_log_start(r, (struct log_entry){ LOG_RECORDS, .ring = (s32)(ring - r->rings),
						.ret = (s64)(written - size), .value = head,
						.size = size });
	runner_log_bytes(r, span.first.data, span.first.size);
	runner_log_bytes(r, span.second.data, span.second.size);
	ring->position = head;
	if (mapping->writable)
		ring_store_tail(mapping->page, ring->backward ? -head : head);
	runner_log_end(r);
}

void runner_drain(struct runner *r, const struct runner_fd *fd)
{
	if (!fd) {
		for (struct runner_mapping *m = r->first_mapping; m; m = m->next)
			drain_mapping(r, m);
		return;
	}
	for (struct runner_mapping *m = r->first_mapping; m; m = m->next)
		if (m->fd == fd || m->ring == fd->ring)
			drain_mapping(r, m);
}

/* Mapping an event that has a ring already gives the same ring again. */
static bool map(struct runner *r, struct runner_fd *fd, u64 pages, bool writable)
{
	size_t size = (pages + 1) * r->page_size;
	long address =
		syscall(SYS_mmap, NULL, size, PROT_READ | (writable ? PROT_WRITE : 0),
			MAP_SHARED | (r->setup.sees_faults ? MAP_POPULATE : 0), fd->number, 0L);

	r->result.value = pages;
	if (address == -1)
		return runner_failed(r, FAILED_MMAP, errno);

	struct runner_mapping *m = &r->mappings[r->mapping_count++];

	*m = (struct runner_mapping){
		(void *)address,	size, writable, .fd = fd, .older = fd->mapping,
		.prev = r->last_mapping
	};
	if (r->setup.sees_faults && writable && pages)
		runner_fault_in_tail(m->page);
	if (!fd->ring || !fd->ring->page) {
		fd->ring = &r->rings[r->ring_count++];
		*fd->ring =
			(struct runner_ring){ m->page, size - r->page_size,
					      .backward = fd->attr.flags & ATTR_WRITE_BACKWARD };
		runner_log(r, (struct log_entry){ LOG_MAPPED, .fd = runner_fd_index(r, fd),
						  .ring = (s32)(fd->ring - r->rings),
						  .ret = writable, .value = fd->ring->size });
	}
	m->ring = fd->ring;
	fd->mapping = m;
	*(m->prev ? &m->prev->next : &r->first_mapping) = m;
	r->last_mapping = m;
	return runner_returned(r, 0);
}

/* The user's other processes share the locked-memory budget, so halve the size until it fits. */
static bool map_what_fits(struct runner *r, struct runner_fd *fd, bool writable)
{
	for (u64 pages = r->setup.pages; !map(r, fd, pages, writable); pages /= 2)
		if (!r->setup.pages_may_shrink || pages == 1 ||
		    (r->result.code != EPERM && r->result.code != ENOMEM))
			return false;
	return true;
}

bool runner_map_by_default(struct runner *r, struct runner_fd *fd)
{
	return map_what_fits(r, fd, !(fd->attr.flags & ATTR_WRITE_BACKWARD));
}

void call_mmap(struct runner *r, const struct step *step, struct runner_fd *fd)
{
	if (step->value.given)
		map(r, fd, step->value.value, step->writable);
	else
		map_what_fits(r, fd, step->writable);
}

void runner_unmap(struct runner *r, struct runner_fd *fd)
{
	struct runner_mapping *m = fd->mapping;

	*(m->prev ? &m->prev->next : &r->first_mapping) = m->next;
	*(m->next ? &m->next->prev : &r->last_mapping) = m->prev;
	fd->mapping = m->older;

	const struct runner_mapping *other = r->first_mapping;

	while (other && other->ring != m->ring)
		other = other->next;
	m->ring->page = other ? other->page : NULL;
	runner_returned(r, syscall(SYS_munmap, m->page, m->size));
}

void call_munmap(struct runner *r, const struct step *step UNUSED, struct runner_fd *fd)
{
	runner_drain(r, fd);
	runner_unmap(r, fd);

	if (fd->mapping || fd->number >= 0)
		return;
	runner_attach(r, fd, NULL);
	runner_log(r, (struct log_entry){ LOG_RELEASED, .fd = runner_fd_index(r, fd) });
}

void call_drain(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	if (step->event == NO_EVENT) {
		runner_drain(r, NULL);
		return;
	}

	const struct runner_event *event = &r->setup.events[step->event];

	for (size_t i = 0; i < event->fd_count; i++)
		runner_drain(r, &r->fds[event->first_fd + i]);
}

/* The kernel changes ->lock before and after each update, so a reader repeats if it has moved. */
static u32 page_lock(const struct mmap_page *page)
{
	atomic_thread_fence(memory_order_acquire);
	return __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
}

void call_page(struct runner *r, const struct step *step UNUSED, struct runner_fd *fd)
{
	const struct mmap_page *page = fd->mapping->page;
	u32 lock;

	do {
		lock = page_lock(page);
		*(struct mmap_page *)r->scratch = *page;
	} while (page_lock(page) != lock);
	r->payload = (struct bytes){ r->scratch, sizeof(*page) };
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

/* The payload says whether a counter was read, or the value is only the page's offset. */
void call_rdpmc(struct runner *r, const struct step *step UNUSED, struct runner_fd *fd)
{
	const volatile struct mmap_page *page = fd->mapping->page;
	u32 lock, index;

	do {
		lock = page_lock(fd->mapping->page);
		index = page->capabilities & PERF_CAP_USER_RDPMC ? page->index : 0;
		r->result.value = page->offset;
		if (index) {
			unsigned int unused_bits = (64 - page->pmc_width) % 64;

			r->result.value +=
				(s64)(read_counter(index - 1) << unused_bits) >> unused_bits;
		}
	} while (page_lock(fd->mapping->page) != lock);
	r->scratch[0] = !!(page->capabilities & PERF_CAP_USER_RDPMC);
	r->payload = (struct bytes){ r->scratch, 1 };
#ifdef NO_USER_COUNTERS
	if (index)
		runner_failed(r, FAILED_CALL, EOPNOTSUPP);
#endif
}
