#include "ring.h"

#include <assert.h>
#include <errno.h>
#include <sys/mman.h>

#include "lib/base/mem.h"
#include "lib/host/perf_call.h"

int ring_map(struct ring *ring, int fd, size_t pages, bool backward)
{
	size_t page = sysconf(_SC_PAGESIZE);

	/* The kernel overwrites old records when the mapping is read-only. */
	int protection = backward ? PROT_READ : PROT_READ | PROT_WRITE;
	u8 *area = mmap(NULL, (pages + 1) * page, protection, MAP_SHARED, fd, 0);

	if (area == MAP_FAILED)
		return errno;
	*ring = (struct ring){
		.header = (struct mmap_page *)area,
		.data = area + page,
		.size = pages * page,
		.room = pages * page,
		.fd = fd,
		.backward = backward,
	};
	return 0;
}

int ring_map_aux(struct ring *ring, size_t pages, bool overwrites)
{
	struct mmap_page *header = ring->header;

	header->aux_offset = ring->data + ring->size - (u8 *)header;
	header->aux_size = pages * sysconf(_SC_PAGESIZE);

	u8 *area = mmap(NULL, header->aux_size, overwrites ? PROT_READ : PROT_READ | PROT_WRITE,
			MAP_SHARED, ring->fd, (off_t)header->aux_offset);

	if (area == MAP_FAILED)
		return errno;
	ring->aux = (struct bytes){ area, header->aux_size };
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->aux.size)
		munmap((void *)ring->aux.data, ring->aux.size);
	ring->aux = (struct bytes){ 0 };
	if (ring->header)
		munmap(ring->header, ring->data + ring->size - (u8 *)ring->header);
	ring->header = NULL;
}

static void copy_span(struct ring_span span, u8 *out)
{
	memcpy(out, span.first.data, span.first.size);
	memcpy(out + span.first.size, span.second.data, span.second.size);
}

static void copy_out(const struct ring *ring, u64 position, u8 *out, size_t size)
{
	copy_span(ring_span_at((struct bytes){ ring->data, ring->size }, position, size), out);
}

bool ring_take_aux(struct ring *ring, u64 offset, u8 *out, size_t size)
{
	u64 tail = ring->header->aux_tail;

	copy_span(ring_span_at(ring->aux, offset, size), out);
	ring_store_aux_tail(ring->header, offset + size);
	return ring_aux_is_full(ring->header, tail, ring->aux.size);
}

size_t ring_pending(const struct ring *ring)
{
	return ring_load_head(ring->header) - ring->position;
}

size_t ring_whole_records(const struct ring *ring, size_t limit)
{
	size_t pending = ring_pending(ring), whole = 0;
	u8 header[sizeof(struct record_header)];

	while (whole < pending) {
		copy_out(ring, ring->position + whole, header, sizeof(header));

		size_t size = ring_record_size(header, pending - whole);

		if (!size)
			return pending;
		if (whole + size > limit)
			break;
		whole += size;
	}
	return whole;
}

void ring_take(struct ring *ring, u8 *out, size_t size)
{
	assert(!ring->backward);
	copy_out(ring, ring->position, out, size);

	/* The ring is at its fullest just before the tail moves, so measure its room now. */
	u64 head = ring_load_head(ring->header);

	if (head != ring->seen_head)
		ring->room = ring->size - (head - ring->position);
	ring->seen_head = head;
	ring->position += size;
	ring_store_tail(ring->header, ring->position);
}

size_t ring_reverse(const u8 *in, size_t size, u8 *out)
{
	size_t whole = 0;

	for (size_t length; (length = ring_record_size(in + whole, size - whole));)
		whole += length;
	for (size_t at = 0, length; at < whole; at += length) {
		length = record_header_at(in + at).size;
		memcpy(out + whole - at - length, in + at, length);
	}
	return whole;
}

/* In a backward ring the head runs down from 0, so reading up from it gives the newest first. */
size_t ring_dump(struct ring *ring, u8 *out)
{
	AUTO_FREE u8 *newest_first = mem_resize(NULL, ring->size);

	assert(ring->backward);
	ioctl(ring->fd, PERF_IOC_PAUSE_OUTPUT, 1UL);

	u64 head = ring_load_head(ring->header);
	size_t size = min_u64(ring->position - head, ring->size);

	copy_out(ring, head, newest_first, size);

	/* A write that began before the pause may have gone over the oldest bytes meanwhile. */
	__sync_synchronize();
	size = min_u64(size, ring->size - min_u64(head - ring_load_head(ring->header), ring->size));
	ioctl(ring->fd, PERF_IOC_PAUSE_OUTPUT, 0UL);

	size_t whole = ring_reverse(newest_first, size, out);

	ring->damage =
		ring_rest_is_damage(size, whole, size < ring->position - head) ? size - whole : 0;
	ring->position = head;
	return whole;
}
