/*
 * A perf ring: a header page and a power of two of data pages, shared with the
 * kernel. Positions only ever count on, and are taken modulo the size.
 *
 * In a forward ring the kernel owns the head and we own the tail; it drops what
 * would pass the tail. A backward ring has no tail, and overwrites instead.
 */
#pragma once

#include "lib/base/types.h"

/* The start of the header page, as far as it is used here. */
struct ring_header {
	u8 other[1024];
	u64 head, tail;
};

struct ring {
	struct ring_header *header; /* null until it is mapped */
	const u8 *data;
	size_t size;
	int fd; /* not owned */
	bool backward;
	u64 position; /* the tail; in a backward ring, the head at the last dump */
	size_t room;  /* how much was free when records were last taken */
};

/* Returns 0 or the errno. */
int ring_map(struct ring *ring, int fd, size_t pages, bool backward);
void ring_unmap(struct ring *ring);

/* How many bytes of whole records wait in a forward ring. */
size_t ring_pending(const struct ring *ring);

/* Copies that many out, in one piece even where they wrap, and frees their space. */
void ring_take(struct ring *ring, u8 *out, size_t size);

/*
 * Copies out what a backward ring holds that no earlier dump gave, oldest
 * first. @out has room for ->size bytes. Returns how many it wrote.
 */
size_t ring_dump(struct ring *ring, u8 *out);
