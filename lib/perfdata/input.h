/*
 * The bytes of a recording, from a regular file or from a pipe. An input keeps
 * its own position, so several can read one regular file at once, and it never
 * allocates room for bytes that it has not seen to exist.
 */
#pragma once

#include "lib/base/error.h"

/* Bytes that have arrived and are not yet consumed. There is room for any record. */
struct window {
	u8 *buffer;
	size_t start, end;
};

#define WINDOW_SIZE (128 << 10)

static inline struct bytes window_view(const struct window *window)
{
	return (struct bytes){ window->buffer + window->start, window->end - window->start };
}

/* Moves the bytes to the front, and returns the room that follows ->end. */
size_t window_compact(struct window *window);

struct input {
	int fd; /* not owned */
	bool seekable;
	u64 size;   /* of a seekable file */
	u64 offset; /* of the window's first byte */
	u64 limit;  /* reading stops at this offset */
	bool ended; /* nothing follows the window */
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

/* Drops @size bytes that the window holds. */
static inline void input_consume(struct input *in, size_t size)
{
	in->window.start += size;
	in->offset += size;
}

/*
 * Consumes @size bytes, or all that are left: ->offset tells which. Unless @copy
 * is null, it gets them in memory that the caller frees.
 */
struct error *input_take(struct input *in, u64 size, u8 **copy);

/* Makes a file in that directory, $TMPDIR, that has no name. Returns -1 with errno on failure. */
const char *input_temporary_directory(void);
int input_temporary_file(void);

/* Copies a pipe to a nameless temporary file, which the caller closes, and reads that instead. */
struct error *input_copy_to_file(struct input *in, int *fd);
