#include "lib/script/runner_rings.h"

#include "lib/script/runner_aux.h"
#include "ring.h"

static bool is_own(const struct runner *r, const struct runner_mapping *m)
{
	return m->process == r->process;
}

static u64 head_in(const struct runner_mapping *m)
{
	const struct runner_ring *ring = m->ring;
	u64 head = ring_load_head(m->page);

	if (ring->is_forged && head == ring->forged_head)
		head = ring->true_head;
	return ring->backward ? -head : head;
}

/*
 * The head of @ring. If this process has not mapped it, the position of the last drain stands in.
 */
static u64 head_of(const struct runner *r, const struct runner_ring *ring)
{
	for (const struct runner_mapping *m = r->shared->last_mapping; m; m = m->prev)
		if (m->ring == ring && m->has_page && is_own(r, m))
			return head_in(m);
	return ring->position;
}

static void log_ring(struct runner *r, enum log_kind kind, const struct runner_fd *fd)
{
	runner_log(r, (struct log_entry){ kind, .fd = runner_fd_index(r, fd),
					  .ring = (s32)(fd->ring - r->rings),
					  .value = head_of(r, fd->ring) });
}

void runner_free_ring(struct runner *r, struct runner_ring *ring)
{
	if (!ring || ring->mappings || ring->writers)
		return;
	ring->next_free = r->shared->free_rings;
	r->shared->free_rings = ring;
}

void runner_set_ring(struct runner *r, struct runner_fd *fd, struct runner_ring *ring)
{
	struct runner_ring *before = fd->ring;

	fd->ring = ring;
	if (ring)
		ring->writers++;
	if (before)
		before->writers--;
	runner_free_ring(r, before);
}

void runner_attach(struct runner *r, struct runner_fd *fd, struct runner_ring *ring)
{
	if (fd->ring && fd->ring->mappings)
		log_ring(r, LOG_DETACHED, fd);
	runner_set_ring(r, fd, ring && ring->mappings ? ring : NULL);
	if (fd->ring)
		log_ring(r, LOG_ATTACHED, fd);
}

/*
 * An mmap that races with another thread's munmap may get the old ring, which has been drained
 * before. So in a script with async steps, draining starts at data_tail and not at 0.
 */
void runner_add_ring(struct runner *r, const struct runner_mapping *m)
{
	struct runner_shared *shared = r->shared;
	bool backward = m->fd->attr.flags & ATTR_WRITE_BACKWARD;

	runner_set_ring(r, m->fd, NULL);

	struct runner_ring *ring = shared->free_rings ?: &r->rings[shared->ring_count++];
	u64 tail = r->setup.script->has_async ? m->page->data_tail : 0;

	shared->free_rings = ring->next_free;
	*ring = (struct runner_ring){ .size = m->size - r->page_size,
				      backward ? -tail : tail,
				      backward };
	runner_set_ring(r, m->fd, ring);
	runner_log(r, (struct log_entry){ LOG_MAPPED, .fd = runner_fd_index(r, m->fd),
					  .ring = (s32)(ring - r->rings), .ret = m->writable,
					  .value = ring->size });
}

static u64 count_records(struct bytes area, u64 from, u64 size)
{
	u64 count = 0;

	for (u64 at = 0, length; at < size; at += length, count++)
		if (!(length = record_header_at(area.data + (from + at) % area.size).size) ||
		    length % 8)
			break;
	return count;
}

/* The kernel overwrites a read-only ring, so more may have been written than the ring still has. */
static void drain_mapping(struct runner *r, struct runner_mapping *mapping)
{
	if (!mapping->has_data || !is_own(r, mapping))
		return;

	struct runner_ring *ring = mapping->ring;
	struct bytes area = { (const u8 *)mapping->page + r->page_size, ring->size };
	u64 head = head_in(mapping), written = head - ring->position;
	u64 size = min_u64(written, ring->size), from = ring->backward ? -head : head - size;

	if (!size)
		return;

	struct ring_span span = ring_span_at(area, from, size);

	if (size == written)
		runner_drain_aux(r, mapping, from, size);
	runner_log(r,
		   (struct log_entry){ LOG_RECORDS, .ring = (s32)(ring - r->rings),
				       .ret = (s64)(written - size), .value = head, .size = size });
	runner_log_bytes(r, span.first.data, span.first.size);
	runner_log_bytes(r, span.second.data, span.second.size);
	if (r->setup.script->has_until)
		r->records += count_records(area, from, size);
	ring->position = head;
	if (mapping->writable)
		ring_store_tail(mapping->page, ring->backward ? -head : head);
}

void runner_drain(struct runner *r, const struct runner_fd *fd)
{
	for (struct runner_mapping *m = r->shared->first_mapping; m; m = m->next)
		if (!fd || m->fd == fd || m->ring == fd->ring)
			drain_mapping(r, m);
}

void runner_forsake(struct runner *r, struct runner_mapping *m)
{
	bool had_data = m->has_data;

	m->has_data = m->has_aux_data = false;
	for (const struct runner_mapping *other = r->shared->first_mapping; other;
	     other = other->next)
		if (other->ring == m->ring && other->has_data)
			return;
	if (had_data)
		runner_log(r,
			   (struct log_entry){ LOG_FORSAKEN, .ring = (s32)(m->ring - r->rings) });
}

void runner_forsake_others(struct runner *r)
{
	for (struct runner_mapping *m = r->shared->first_mapping; m; m = m->next)
		if (!is_own(r, m))
			runner_forsake(r, m);
}

void call_drain(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	if (step->event == NO_EVENT) {
		runner_drain(r, NULL);
		return;
	}

	const struct runner_event *event = &r->setup.events[step->event];

	for (size_t i = 0; i < event->fd_count * max_u64(r->copies[step->event].used, 1); i++)
		runner_drain(r, &r->fds[event->first_fd + i]);
}
