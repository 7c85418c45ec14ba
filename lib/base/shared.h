/* Bytes that several users in one thread point into. The last user to leave frees them. */
#pragma once

#include "lib/base/types.h"

struct shared {
	u8 *data;
	size_t users;
	size_t mapped_size; /* 0 unless the bytes are a mapping of a file */
};

/* Room for @size bytes, which are not cleared. The caller is the only user. */
struct shared *shared_new(size_t size);

/*
 * Maps @size bytes of @fd for reading, from @offset, a multiple of the page size. Returns null if
 * the file cannot be mapped. Another process may change the bytes at any moment by writing to the
 * file, so read each byte only once. A page that the file no longer has, or that the disk cannot
 * give, reads as zeros, and from then on shared_has_lost_pages() is true.
 */
struct shared *shared_map(int fd, u64 offset, size_t size);
bool shared_has_lost_pages(void);

static inline struct shared *shared_get(struct shared *shared)
{
	shared->users++;
	return shared;
}

/* @shared may be null. */
void shared_put(struct shared *shared);
