#include "lib/perfdata/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

size_t window_compact(struct window *window)
{
	memmove(window->buffer, window->buffer + window->start, window->end - window->start);
	window->end -= window->start;
	window->start = 0;
	return WINDOW_SIZE - window->end;
}

void input_init(struct input *in, int fd)
{
	struct stat st;

	*in = (struct input){ .fd = fd, .limit = INPUT_NO_LIMIT };
	in->window.buffer = mem_resize(NULL, WINDOW_SIZE);

	/* Offsets count from the start, so a file that someone has read into is like a pipe. */
	if (!fstat(fd, &st) && S_ISREG(st.st_mode) && lseek(fd, 0, SEEK_CUR) == 0) {
		in->seekable = true;
		in->size = st.st_size;
	}
}

void input_free(struct input *in)
{
	free(TAKE(in->window.buffer));
}

void input_seek(struct input *in, u64 offset, u64 limit)
{
	in->window.start = in->window.end = 0;
	in->offset = offset;
	in->limit = limit;
	in->ended = false;
}

bool input_wait(const struct input *in, int ms)
{
	struct pollfd wanted = { .fd = in->fd, .events = POLLIN };

	return in->seekable || poll(&wanted, 1, ms) > 0;
}

struct error *input_fill(struct input *in)
{
	size_t room = window_compact(&in->window);
	u8 *to = in->window.buffer + in->window.end;
	u64 from = in->offset + in->window.end;
	u64 end = min_u64(in->limit, in->size);
	ssize_t got;

	do {
		if (in->seekable)
			got = from < end ? pread(in->fd, to, min_u64(room, end - from), from) : 0;
		else if ((got = read(in->fd, to, room)) < 0 && errno == EAGAIN)
			input_wait(in, -1);
	} while (got < 0 && (errno == EINTR || errno == EAGAIN));
	if (got < 0)
		return error_errno(ERROR_DATA, errno, "cannot read byte %llu", from);
	in->window.end += got;
	in->ended = !got;
	return NULL;
}

struct error *input_take(struct input *in, u64 size, u8 **copy)
{
	size_t copied = 0, capacity = 0;

	if (!copy && in->seekable && size > window_view(&in->window).size) {
		u64 left = min_u64(in->limit, in->size) - in->offset;

		input_seek(in, in->offset + min_u64(size, left), in->limit);
		return NULL;
	}
	for (;;) {
		struct bytes part = window_view(&in->window);

		part.size = min_u64(part.size, size);
		if (copy && part.size) {
			if (copied + part.size > capacity) {
				capacity = copied + min_u64(size, copied + part.size);
				*copy = mem_resize(*copy, capacity);
			}
			memcpy(*copy + copied, part.data, part.size);
			copied += part.size;
		}
		input_consume(in, part.size);
		size -= part.size;
		if (!size || in->ended)
			return NULL;

		struct error *err = input_fill(in);

		if (err)
			return err;
	}
}

const char *input_temporary_directory(void)
{
	const char *directory = getenv("TMPDIR");

	return directory && *directory ? directory : "/tmp";
}

int input_temporary_file(void)
{
	AUTO_FREE char *path = mem_printf("%s/perf2json-XXXXXX", input_temporary_directory());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
	return fd;
}

static struct error *copy_failed(void)
{
	return error_hint(error_errno(ERROR_DATA, errno, "cannot keep a copy in %s",
				      input_temporary_directory()),
			  "this recording has its event names at the end; name the file itself, "
			  "or set TMPDIR to a directory with room for it");
}

struct error *input_copy_to_file(struct input *in, int *fd)
{
	*fd = input_temporary_file();
	if (*fd < 0)
		return copy_failed();
	while (!in->ended) {
		struct bytes part = window_view(&in->window);
		ssize_t written = pwrite(*fd, part.data, part.size, in->offset);

		if (written < 0)
			return copy_failed();
		input_consume(in, written);

		struct error *err = (size_t)written == part.size ? input_fill(in) : NULL;

		if (err)
			return err;
	}
	input_free(in);
	input_init(in, *fd);
	return NULL;
}
