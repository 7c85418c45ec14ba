#include "lib/perfdata/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/clock.h"

/* A file is mapped in steps of this size. Each mapping goes once its records are printed. */
#define MAP_STEP (2 << 20)

size_t window_compact(struct window *window)
{
	struct shared *old = window->shared;
	bool is_own = old && old->users == 1 && !old->mapped_size;
	struct shared *shared = is_own ? shared_get(old) : shared_new(WINDOW_SIZE);
	size_t size = window->end - window->start;

	if (old)
		memmove(shared->data, old->data + window->start, size);
	shared_put(old);
	*window = (struct window){ shared, 0, size };
	return WINDOW_SIZE - size;
}

static u64 time_written(const struct stat *st)
{
	return (u64)st->st_mtim.tv_sec * NS_PER_SECOND + st->st_mtim.tv_nsec;
}

void input_init(struct input *in, int fd)
{
	struct stat st;

	*in = (struct input){ .fd = fd, .limit = INPUT_NO_LIMIT };
	window_compact(&in->window);

	/* Offsets count from byte 0, so treat a file whose position is past 0 as a pipe. */
	if (!fstat(fd, &st) && S_ISREG(st.st_mode) && lseek(fd, 0, SEEK_CUR) == 0) {
		in->seekable = true;
		in->size = st.st_size;
		in->written_at = time_written(&st);
	}
}

void input_free(struct input *in)
{
	shared_put(TAKE(in->window.shared));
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

struct error *input_check(const struct input *in)
{
	const char *stacks = in->maps ? ", so the last stacks may be wrong" : "";
	struct error *err = NULL;
	struct stat st;

	if (!in->seekable || fstat(in->fd, &st))
		return NULL;
	if ((u64)st.st_size < in->size)
		err = error_new(ERROR_DATA, "shrank from %llu to %llu bytes while it was read%s",
				in->size, (u64)st.st_size, stacks);
	else if (in->maps && time_written(&st) != in->written_at)
		err = error_new(ERROR_DATA, "was written to while it was read%s", stacks);
	else if (in->maps && shared_has_lost_pages())
		return error_errno(ERROR_DATA, EIO, "cannot be read in full%s", stacks);
	return err ? error_hint(err, "decode a copy that no other program writes to") : NULL;
}

/* Moves the window to a mapping that reaches further. False if nothing follows, or on failure. */
static bool map_more(struct input *in)
{
	u64 start = in->offset - in->offset % sysconf(_SC_PAGESIZE);
	u64 from = in->offset + window_view(&in->window).size;
	u64 end = min_u64(min_u64(in->limit, in->size), (from / MAP_STEP + 1) * MAP_STEP);
	struct shared *mapping = from < end ? shared_map(in->fd, start, end - start) : NULL;

	if (!mapping)
		return false;
	shared_put(in->window.shared);
	in->window = (struct window){ mapping, in->offset - start, end - start };
	return true;
}

static struct error *read_more(struct input *in)
{
	size_t room = window_compact(&in->window);
	u8 *to = in->window.shared->data + in->window.end;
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
	return got ? NULL : input_check(in);
}

struct error *input_fill(struct input *in)
{
	struct error *err = in->maps ? input_check(in) : NULL;

	return err || (in->maps && map_more(in)) ? err : read_more(in);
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
