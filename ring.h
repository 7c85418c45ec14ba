/*
 * A perf ring: a header page and a power of two of data pages, shared with the kernel. A position
 * never wraps, and is taken modulo the size.
 *
 * In a forward ring the kernel advances the head and perf2json the tail; the kernel drops a record
 * that would pass the tail. A backward ring has no tail, and the kernel overwrites its oldest
 * records.
 *
 * A ring may also have an AUX area, which a PMU fills with bytes of its own format. That has a head
 * and a tail too, and each PERF_RECORD_AUX in the ring names a part of it.
 */
#pragma once

#include "lib/abi/calls.h"
#include "lib/record/record.h"

/*
 * The kernel writes records, and then the head. Loading the head with acquire keeps our reads of
 * the records after the load. Storing the tail with release keeps those reads before the kernel
 * reuses the space.
 */
static inline u64 ring_load_head(const struct mmap_page *header)
{
	return __atomic_load_n(&header->data_head, __ATOMIC_ACQUIRE);
}

static inline void ring_store_tail(struct mmap_page *header, u64 tail)
{
	__atomic_store_n(&header->data_tail, tail, __ATOMIC_RELEASE);
}

static inline void ring_store_aux_tail(struct mmap_page *header, u64 tail)
{
	__atomic_store_n(&header->aux_tail, tail, __ATOMIC_SEQ_CST);
}

/*
 * Whether an AUX area of @size bytes has no room above @tail. The kernel keeps one byte free, and
 * writes no record when it finds the area full and disables the event.
 */
static inline bool ring_aux_is_full(const struct mmap_page *header, u64 tail, size_t size)
{
	return __atomic_load_n(&header->aux_head, __ATOMIC_SEQ_CST) - tail >= size - 1;
}

/* A range of bytes in a ring. ->second is empty unless the range wraps round the end. */
struct ring_span {
	struct bytes first, second;
};

/* The @size bytes at @position, where @area is all the data pages. */
static inline struct ring_span ring_span_at(struct bytes area, u64 position, size_t size)
{
	size_t start = position & (area.size - 1);
	size_t first = min_u64(size, area.size - start);

	return (struct ring_span){ { area.data + start, first }, { area.data, size - first } };
}

/*
 * Of @size bytes copied from a backward ring, the first @whole are whole records. If the ring has
 * @wrapped, the rest is normally one record that was partly overwritten. Returns true if the rest
 * cannot be that: a record had an impossible size, or was larger than the ring.
 */
static inline bool ring_rest_is_damage(size_t size, size_t whole, bool wrapped)
{
	return whole < size && (!wrapped || !whole || size - whole > UINT16_MAX);
}

struct ring {
	struct mmap_page *header; /* null until the ring is mapped */
	const u8 *data;
	size_t size;
	int fd; /* not owned */
	bool backward;
	u64 position;	  /* the tail; in a backward ring, the head at the last dump */
	size_t room;	  /* bytes free just after the kernel's latest write */
	size_t damage;	  /* the bytes that the last dump could not read */
	u64 seen_head;	  /* the head when ->room was measured */
	size_t largest;	  /* record so far; whoever parses the records updates it */
	struct bytes aux; /* the AUX area, if one is mapped */
};

/* Returns 0 or the errno. */
int ring_map(struct ring *ring, int fd, size_t pages, bool backward);
void ring_unmap(struct ring *ring);

/* Maps the AUX area of a forward ring, whose ->fd is on a PMU that has one. Returns 0 or the errno.
 */
int ring_map_aux(struct ring *ring, size_t pages, bool overwrites);

/*
 * Copies @size bytes at @offset in the AUX area to @out, and gives the space up to their end back
 * to the kernel. Returns whether the area was full.
 */
bool ring_take_aux(struct ring *ring, u64 offset, u8 *out, size_t size);

/* How many bytes of whole records wait in a forward ring. */
size_t ring_pending(const struct ring *ring);

/*
 * How many of the waiting bytes, up to @limit, make whole records. At a header with an impossible
 * size it returns all waiting bytes, so that the caller takes the damaged part out of the ring.
 */
size_t ring_whole_records(const struct ring *ring, size_t limit);

/*
 * The size of the record at @data, or 0 if its header cannot be right for the @available bytes.
 * The kernel does write such headers, since it lets the size of a huge sample wrap round.
 */
static inline size_t ring_record_size(const u8 *data, size_t available)
{
	size_t size = available < sizeof(struct record_header) ? 0 : record_header_at(data).size;

	return size < sizeof(struct record_header) || size > available || size % 8 ? 0 : size;
}

/* Copies the oldest @size bytes to @out, and gives their space back to the kernel. */
void ring_take(struct ring *ring, u8 *out, size_t size);

/* Copies the whole records of @in to @out, in reverse order. Returns the bytes written. */
size_t ring_reverse(const u8 *in, size_t size, u8 *out);

/*
 * Copies the records written to a backward ring since its last dump, oldest first. @out must have
 * room for ->size bytes. Returns the bytes written.
 */
size_t ring_dump(struct ring *ring, u8 *out);
