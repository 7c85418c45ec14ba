/*
 * The bytes of a recording, from a regular file or from a pipe. An input keeps
 * its own position, so several can read one regular file at once, and it never
 * allocates room for bytes that it has not seen to exist.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/base/shared.h"

/* Bytes that have arrived and are not yet consumed. There is room for any record. */
struct window {
	struct shared *shared; /* another user may keep the consumed bytes */
	size_t start, end;
};

#define WINDOW_SIZE (128 << 10)

static inline struct bytes window_view(const struct window *window)
{
	return (struct bytes){ window->shared->data + window->start, window->end - window->start };
}

/* Moves the bytes to the front of memory that has no other user. Returns the room after ->end. */
size_t window_compact(struct window *window);

struct input {
	int fd; /* not owned */
	bool seekable;
	bool maps; /* set it to map a seekable file from here on, where that is possible */
	u64 size, written_at; /* of a seekable file; the time is in nanoseconds */
	u64 offset;	      /* of the window's first byte */
	u64 limit;	      /* reading stops at this offset */
	bool ended;	      /* nothing follows the window */
	struct window window;
};

#define INPUT_NO_LIMIT (~0ULL)

void input_init(struct input *in, int fd);
void input_free(struct input *in);

/* Confines a seekable input to the bytes from @offset to @limit. */
void input_seek(struct input *in, u64 offset, u64 limit);

/* Whether input_fill() would return at once, after waiting up to @ms for that. */
bool input_wait(const struct input *in, int ms);

/* Adds at least one byte to the window, which must not be full, or sets ->ended. */
struct error *input_fill(struct input *in);

/* Fails if a seekable file has shrunk since input_init(), or has changed while it is mapped. */
struct error *input_check(const struct input *in);

/* Drops @size bytes that the window holds. */
static inline void input_consume(struct input *in, size_t size)
{
	in->window.start += size;
	in->offset += size;
}

/*
 * Consumes @size bytes, or fewer if the input ends first, which ->offset then shows. Unless @copy
 * is null, *@copy gets the bytes, and the caller frees it.
 */
struct error *input_take(struct input *in, u64 size, u8 **copy);

/*
 * input_temporary_directory() is $TMPDIR, or else /tmp. input_temporary_file() opens a nameless
 * file there, and returns -1 with errno set on failure.
 */
const char *input_temporary_directory(void);
int input_temporary_file(void);

/* Copies a pipe to a nameless temporary file, which the caller closes, and reads that instead. */
struct error *input_copy_to_file(struct input *in, int *fd);
