#include "lib/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "lib/base/clock.h"

#define WANTED_PIPE_SIZE (1 << 20)
#define HURRY_TIME (500 * NS_PER_MS)

static void do_nothing(int signal)
{
	(void)signal;
}

/* Makes @signal an errno. Unlike ignoring it, a handler is not passed on through exec. */
static void defuse(int signal)
{
	struct sigaction action = { .sa_handler = do_nothing, .sa_flags = SA_RESTART }, old;

	if (!sigaction(signal, NULL, &old) && old.sa_handler == SIG_DFL)
		sigaction(signal, &action, NULL);
}

/* Records hold addresses and paths, so a new file is for its owner alone. */
static int open_file(struct output *out, const char *path)
{
	int flags = O_WRONLY | O_CLOEXEC | O_CREAT | (out->append ? O_APPEND : 0);
	int fd = open(path, flags | O_EXCL, 0600);

	out->created = fd >= 0;
	return fd < 0 && errno == EEXIST ? open(path, flags, 0600) : fd;
}

struct error *output_open(struct output *out, const char *path, bool append)
{
	struct stat status;

	*out = (struct output){ .append = append };
	path = path && strcmp(path, "-") ? path : NULL;
	out->fd = path ? open_file(out, path) : STDOUT_FILENO;
	if (out->fd < 0 || fstat(out->fd, &status))
		return error_stage(error_errno(ERROR_DATA, errno, "cannot write to %s",
					       path ? path : "stdout"),
				   STAGE_OUTPUT);
	defuse(SIGPIPE);
	defuse(SIGXFSZ);
	out->path = path ? mem_strdup(path) : NULL;
	out->is_terminal = isatty(out->fd);
	out->is_file = S_ISREG(status.st_mode);
	if (S_ISFIFO(status.st_mode)) {
		fcntl(out->fd, F_SETPIPE_SZ, WANTED_PIPE_SIZE);
		out->pipe_size = max_u64(fcntl(out->fd, F_GETPIPE_SZ), PIPE_BUF);
	}
	return NULL;
}

/* The shell's >> gives a descriptor that cannot be read, so the file is opened again. */
static bool ends_in_torn_line(int fd)
{
	AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", fd);
	AUTO_CLOSE int reader = open(path, O_RDONLY | O_CLOEXEC);
	off_t size = reader < 0 ? 0 : lseek(reader, 0, SEEK_END);
	char last;

	return size > 0 && pread(reader, &last, 1, size - 1) == 1 && last != '\n';
}

static void fail(struct output *out, int code)
{
	out->ended = true;
	out->code = code == EPIPE || code == ECONNRESET ? 0 : code;
}

bool output_begin(struct output *out)
{
	bool first = !out->begun;

	out->begun = true;
	if (!first || !out->is_file)
		return false;
	if (out->path && !out->append && ftruncate(out->fd, 0))
		fail(out, errno);
	if (!(fcntl(out->fd, F_GETFL) & O_APPEND) || !ends_in_torn_line(out->fd))
		return false;
	if (write(out->fd, "\n", 1) < 0)
		fail(out, errno);
	return true;
}

/* Waits up to @ms for @events. False if there is no point in waiting any longer. */
static bool await_reader(struct output *out, short events, int ms, bool *ready)
{
	struct pollfd fd = { out->fd, events };
	u64 deadline = atomic_load(&out->deadline);

	*ready = poll(&fd, 1, ms) > 0;
	if (fd.revents & POLLERR)
		fail(out, EPIPE);
	return !out->ended && (*ready || !deadline || clock_now() < deadline);
}

static size_t whole_lines(const char *text, size_t size)
{
	const char *last = memrchr(text, '\n', size);

	return last ? (size_t)(last + 1 - text) : 0;
}

static size_t first_line(const char *text, size_t size)
{
	const char *end = memchr(text, '\n', size);

	return end ? (size_t)(end + 1 - text) : size;
}

/*
 * How much of @text can go into the pipe without blocking in mid-line, so that
 * whenever perf2json ends, the reader has whole lines. A pipe counts pages, and
 * in the worst case what is in it fills only half of each. Up to PIPE_BUF bytes
 * are always written as one. Returns 0 if the output is to be given up.
 */
static size_t await_pipe_room(struct output *out, const char *text, size_t size)
{
	for (bool ready = false;;) {
		int queued = 0;

		ioctl(out->fd, FIONREAD, &queued);

		size_t taken = min_u64(2 * ((size_t)queued + getpagesize()), out->pipe_size);
		size_t roomy = whole_lines(text, min_u64(size, out->pipe_size - taken));
		size_t atomic = whole_lines(text, min_u64(size, PIPE_BUF));

		if (roomy)
			return roomy;
		if (!queued && !atomic)
			return first_line(text, size);
		if (!await_reader(out, atomic ? POLLOUT : 0, atomic ? 50 : 2, &ready))
			return 0;
		if (ready && atomic)
			return atomic;
	}
}

/* Takes the torn end of a failed write off a file. */
static void cut_torn_line(const struct output *out, const char *text, size_t written)
{
	off_t torn = (off_t)(written - whole_lines(text, written));
	off_t end = lseek(out->fd, 0, SEEK_CUR);

	if (out->is_file && torn && end >= torn && !ftruncate(out->fd, end - torn))
		lseek(out->fd, end - torn, SEEK_SET);
}

void output_flush(struct output *out)
{
	const char *text = out->w.start;
	size_t size = buffer_size(&out->w), done = 0;
	bool ready, gave_up = false;

	if (!size)
		return;
	output_begin(out);
	while (done < size && !out->ended && !gave_up) {
		size_t part =
			out->pipe_size ? await_pipe_room(out, text + done, size - done) : size;
		ssize_t written =
			part ? write(out->fd, text + done, min_u64(part, size - done)) : 0;

		if (written >= 0) {
			done += written;
			gave_up = !written;
		} else if (errno == EAGAIN) {
			gave_up = !await_reader(out, POLLOUT, 50, &ready);
		} else if (errno != EINTR) {
			fail(out, errno);
			cut_torn_line(out, text, done);
		}
	}
	for (; gave_up && !out->ended && done < size; done++)
		out->lines_dropped += text[done] == '\n';
	out->ended |= gave_up;
	out->w.pos = out->w.start;
}

void output_hurry(struct output *out)
{
	atomic_store(&out->deadline, clock_now() + HURRY_TIME);
}

struct error *output_close(struct output *out)
{
	AUTO_FREE char *path = NULL;

	output_flush(out);
	buffer_free(&out->w);
	path = TAKE(out->path);

	/* stdout is replaced, not closed: the reader sees its end now, and fd 1 stays taken. */
	AUTO_CLOSE int null = path ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);

	if (close(path ? out->fd : dup(out->fd)) && !out->code)
		out->code = errno;
	if (null >= 0)
		dup2(null, out->fd);
	if (path && out->created && !out->begun)
		unlink(path);
	if (!out->code)
		return NULL;
	return error_stage(
		error_errno(ERROR_DATA, out->code, "cannot write to %s", path ? path : "stdout"),
		STAGE_OUTPUT);
}
