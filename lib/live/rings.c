#include "lib/live/rings.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/diagnose/diagnose.h"
#include "lib/host/perf_call.h"

/*
 * A default ring has RING_BYTES_MAX, halved to keep all within TOTAL_BYTES, down to RING_BYTES_MIN.
 */
#define RING_BYTES_MAX (8 << 20)
#define RING_BYTES_MIN (512 << 10)
#define TOTAL_BYTES (32 << 20)

/* The least for samples with stacks: a tenth of a second of 8 KiB stacks at 4000 Hz. */
#define STACK_RING_BYTES_MIN (4 << 20)

/* The first event that writes to a ring: it is open, or will be when its CPU comes online. */
struct writer {
	const struct planned *event;
	const struct slot *slot;
	int fd;
};

static u64 choose_pages(size_t count, u64 least_bytes, const struct limits *limits)
{
	u64 bytes = RING_BYTES_MAX, free_space = limits_free_address_space();

	while (bytes > least_bytes && count * bytes > TOTAL_BYTES)
		bytes /= 2;

	u64 pages = max_u64(bytes / limits->page_size, 1);
	u64 budget = min_u64(limits_ring_budget(limits), free_space / 4 / limits->page_size);

	while (pages > 1 && count * (pages + 1) > budget)
		pages /= 2;
	return pages;
}

u64 rings_default_pages(size_t count, const struct limits *limits)
{
	return choose_pages(count, RING_BYTES_MIN, limits);
}

static size_t count_aux_areas(const struct plan *plan)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->ring_count; i++)
		count += plan->rings[i].first->event->has_aux;
	return count;
}

static u64 default_pages(const struct plan *plan, const struct limits *limits)
{
	size_t count = plan->ring_count + count_aux_areas(plan);

	/* Requested events come first in the plan, so in this case none of them writes records. */
	if (plan->rings[0].first->event->role == ROLE_LIFETIME)
		return 1;
	plan_for_each(p, plan)
		if (p->attr.sample_type & PERF_SAMPLE_STACK_USER &&
		    plan->ring_count <= 2 * limits->online_cpus)
			return choose_pages(count, STACK_RING_BYTES_MIN, limits);
	return rings_default_pages(count, limits);
}

/*
 * Opens the dummy event that owns a CPU's ring, so that the ring outlives the targets. The kernel
 * uses only the owner's watermark, so the watermark is set without changing the user's attr.
 */
static int open_owner(const struct writer *writer, u64 bytes)
{
	const struct attr *like = &writer->event->attr;
	struct perf_call call = perf_dummy_call();

	call.cpu = writer->slot->cpu;
	call.attr.flags |=
		ATTR_WATERMARK | (like->flags & (ATTR_USE_CLOCKID | ATTR_WRITE_BACKWARD));
	call.attr.clockid = attr_clockid(like);
	call.attr.wakeup_events = min_u64(bytes / 4, 1 << 30);
	if (like->flags & ATTR_WATERMARK && like->wakeup_events)
		call.attr.wakeup_events = like->wakeup_events;
	return perf_open(&call);
}

static void unmap_one(struct rings *rings, size_t index)
{
	ring_unmap(&rings->items[index]);
	scope_close(&rings->owner_fds[index]);
}

/* Packs the number of rings and their size, a power of two, into a key for ->known_sizes. */
static int size_key(const struct rings *rings)
{
	return (int)rings->count * 64 + __builtin_ffsll((s64)rings->pages);
}

static void remember_size(const struct rings *rings)
{
	for (size_t i = 0; i < rings->count; i++)
		if (!rings->items[i].header)
			return;
	numbers_add(rings->known_sizes, size_key(rings));
	numbers_sort(rings->known_sizes);
}

/* Maps the rings that have a writer, or none of them. Returns 0, or the errno and *@failed. */
static int map_all(struct rings *rings, const struct plan *plan, const struct writer *writers,
		   u64 page_size, size_t *failed)
{
	bool is_known = rings->known_sizes && numbers_contain(rings->known_sizes, size_key(rings));

	for (size_t i = 0; i < rings->count; i++) {
		if (!writers[i].slot)
			continue;

		int fd = writers[i].fd;

		if (plan->rings[i].has_dummy_owner)
			fd = rings->owner_fds[i] =
				open_owner(&writers[i], rings->pages * page_size);

		int code = fd < 0 ? -fd
				  : ring_map(&rings->items[i], fd, is_known ? 1 : rings->pages,
					     writers[i].event->attr.flags & ATTR_WRITE_BACKWARD);

		if (!code)
			continue;
		*failed = i;
		for (size_t j = 0; j <= i; j++)
			if (writers[j].slot)
				unmap_one(rings, j);
		return code;
	}
	if (rings->known_sizes && !is_known)
		remember_size(rings);
	return 0;
}

static struct error *redirect(const struct rings *rings, const struct fds *fds,
			      const struct planned *p)
{
	plan_for_each_slot(slot, p) {
		int fd = fds_at(fds, slot)->fd;

		if (fd < 0 || slot->ring == NO_RING || fd == rings->items[slot->ring].fd)
			continue;
		if (ioctl(fd, PERF_IOC_SET_OUTPUT, (long)rings->items[slot->ring].fd))
			return error_hint(error_stage(error_errno(ERROR_SYSTEM, errno,
								  "the event cannot share a ring"),
						      STAGE_SET_OUTPUT),
					  "--exact gives each event rings of its own");
	}
	return NULL;
}

/* The area is mapped through the fd that has mapped the ring, which is the same PMU's. */
static int map_aux(const struct rings *rings, const struct planned *p, const struct slot *slot)
{
	struct ring *ring = &rings->items[slot->ring];

	if (!ring->header || ring->aux.size)
		return 0;
	return ring_map_aux(ring, rings->aux_pages, p->overwrites_aux);
}

/* The areas that are mapped already stay as they are when a later one has to be smaller. */
static struct error *map_aux_areas(struct rings *rings, const struct planned *p, bool may_shrink)
{
	plan_for_each_slot(slot, p) {
		for (int code; p->event->has_aux && (code = map_aux(rings, p, slot));) {
			if (!may_shrink || rings->aux_pages == 1 ||
			    (code != EPERM && code != ENOMEM))
				return diagnose_mmap_aux(p->event, code, rings->aux_pages);
			rings->aux_pages /= 2;
		}
	}
	return NULL;
}

struct error *rings_map(struct rings *rings, const struct plan *plan, const struct fds *fds,
			bool after_exec, u64 pages, u64 aux_pages, const struct limits *limits)
{
	AUTO_FREE struct writer *writers = mem_array(plan->ring_count, sizeof(*writers));
	struct error *err = NULL;
	size_t failed = 0;
	int code;

	if (!rings->items) {
		rings->count = plan->ring_count;
		rings->items = mem_array(rings->count, sizeof(*rings->items));
		rings->owner_fds = memset(mem_array(rings->count, sizeof(int)), -1,
					  rings->count * sizeof(int));
		rings->pages = !rings->count ? 0 : pages ? pages : default_pages(plan, limits);
		if (count_aux_areas(plan))
			rings->aux_pages = aux_pages ?: default_pages(plan, limits);
	}
	assert(rings->count == plan->ring_count); /* the plan is final once a ring is mapped */
	plan_for_each(p, plan)
		plan_for_each_slot(slot, p)
			if ((fds_at(fds, slot)->fd >= 0 ||
			     (fds_at(fds, slot)->awaits_cpu && !p->event->has_aux)) &&
			    slot->ring != NO_RING && !rings->items[slot->ring].header &&
			    !writers[slot->ring].slot)
				writers[slot->ring] =
					(struct writer){ p, slot, fds_at(fds, slot)->fd };

	/*
	 * The user's other processes share the locked-memory budget, so only trying shows what
	 * fits.
	 */
	while ((code = map_all(rings, plan, writers, limits->page_size, &failed))) {
		if (pages || rings->pages == 1 || (code != EPERM && code != ENOMEM))
			return diagnose_mmap(writers[failed].event, writers[failed].slot, code,
					     rings->count, rings->pages);
		rings->pages /= 2;
	}
	plan_for_each(p, plan)
		if (!err && p->after_exec == after_exec)
			err = event_blame(p->event, redirect(rings, fds, p))
				      ?: map_aux_areas(rings, p, !aux_pages);
	return err;
}

void rings_let_go(struct rings *rings, const struct slot *slot, int fd)
{
	struct ring *ring = slot->ring == NO_RING ? NULL : &rings->items[slot->ring];

	if (ring && ring->header && ring->fd == fd)
		ring->fd = rings->owner_fds[slot->ring] = fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

/* A ring with an AUX area has no dummy owner, so it is not mapped until its CPU is online. */
int rings_join(struct rings *rings, const struct planned *p, const struct slot *slot, int fd)
{
	struct ring *ring = slot->ring == NO_RING ? NULL : &rings->items[slot->ring];

	if (ring && !ring->header && p->event->has_aux)
		return ring_map(ring, fd, rings->pages, false) ?: map_aux(rings, p, slot);
	return ring && ioctl(fd, PERF_IOC_SET_OUTPUT, (long)ring->fd) ? errno : 0;
}

void rings_free(struct rings *rings)
{
	for (size_t i = 0; i < rings->count; i++)
		unmap_one(rings, i);
	free(rings->items);
	free(rings->owner_fds);
	*rings = (struct rings){ 0 };
}
