/*
 * A perf ring: a header page and a power of two of data pages, shared with the
 * kernel. Positions only ever count on, and are taken modulo the size.
 *
 * In a forward ring the kernel owns the head and we own the tail; it drops what
 * would pass the tail. A backward ring has no tail, and overwrites instead.
 */
#pragma once

#include "lib/abi/calls.h"
#include "lib/record/record.h"

/*
 * The kernel writes records and then the head. Loading the head with acquire
 * keeps our reads of those records after it, and storing the tail with release
 * keeps them before the moment that the kernel may write there again.
 */
static inline u64 ring_load_head(const struct mmap_page *header)
{
	return __atomic_load_n(&header->data_head, __ATOMIC_ACQUIRE);
}

static inline void ring_store_tail(struct mmap_page *header, u64 tail)
{
	__atomic_store_n(&header->data_tail, tail, __ATOMIC_RELEASE);
}

/* A stretch of a ring. ->second is empty unless it wraps round the end. */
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
 * Whether more of a backward ring's @size bytes lie past its @whole records than one record that
 * has been partly written over. That takes a record of impossible size, or one larger than the
 * ring.
 */
static inline bool ring_rest_is_damage(size_t size, size_t whole, bool wrapped)
{
	return whole < size && (!wrapped || !whole || size - whole > UINT16_MAX);
}

struct ring {
	struct mmap_page *header; /* null until it is mapped */
	const u8 *data;
	size_t size;
	int fd; /* not owned */
	bool backward;
	u64 position;	/* the tail; in a backward ring, the head at the last dump */
	size_t room;	/* how much was free when the kernel had last written */
	size_t damage;	/* the bytes that the last dump could not read */
	u64 seen_head;	/* the head at that time */
	size_t largest; /* the size of its largest record so far; for the reader to keep */
};

/* Returns 0 or the errno. */
int ring_map(struct ring *ring, int fd, size_t pages, bool backward);
void ring_unmap(struct ring *ring);

/* How many bytes of whole records wait in a forward ring. */
size_t ring_pending(const struct ring *ring);

/*
 * How many of the waiting bytes, up to @limit, make whole records. At a header that cannot be
 * right it returns them all, so that the caller takes the damaged part out of the ring.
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

/* Copies the oldest @size bytes out, in one piece even where they wrap, and frees their space. */
void ring_take(struct ring *ring, u8 *out, size_t size);

/* Reverses the order of the whole records in @in. Returns their size, less one that is cut off. */
size_t ring_reverse(const u8 *in, size_t size, u8 *out);

/*
 * Copies out what a backward ring holds that no earlier dump gave, oldest
 * first. @out has room for ->size bytes. Returns how many it wrote.
 */
size_t ring_dump(struct ring *ring, u8 *out);
