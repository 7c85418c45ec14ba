#include "lib/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/host/procfs_paths.h"
#include "lib/output/console.h"

#define WANTED_PIPE_SIZE (1 << 20)
#define HURRY_TIME (500 * NS_PER_MS)

static void do_nothing(int signal)
{
	(void)signal;
}

/*
 * Makes write() fail with an errno instead of killing perf2json with @signal. An empty handler is
 * used because the traced command would inherit SIG_IGN.
 */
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
static int open_reader(int fd)
{
	AUTO_FREE char *path = procfs_fd_path(fd);

	return open(path, O_RDONLY | O_CLOEXEC);
}

static bool ends_in_torn_line(int fd)
{
	AUTO_CLOSE int reader = open_reader(fd);
	off_t size = reader < 0 ? 0 : lseek(reader, 0, SEEK_END);
	char last;

	return size > 0 && pread(reader, &last, 1, size - 1) == 1 && last != '\n';
}

static void fail(struct output *out, int code)
{
	out->ended = true;
	out->code = code == EPIPE || code == ECONNRESET ? 0 : code;
}

static bool is_appended_to(const struct output *out)
{
	return fcntl(out->fd, F_GETFL) & O_APPEND;
}

char *output_read_start(const struct output *out, size_t size)
{
	struct stat status;

	if (!out->is_file || !is_appended_to(out) || fstat(out->fd, &status) || !status.st_size)
		return NULL;

	AUTO_CLOSE int reader = open_reader(out->fd);
	char *text = mem_alloc(size + 1);

	if (reader >= 0 && read(reader, text, size) < 0)
		*text = '\0';
	return text;
}

/* A log that only its owner and its group can use was set up that way, so appending keeps that. */
static void make_private(const struct output *out)
{
	struct stat status;

	if (fstat(out->fd, &status) ||
	    !(status.st_mode & (out->append ? S_IRWXO : S_IRWXG | S_IRWXO)))
		return;
	if (fchmod(out->fd, status.st_mode & S_IRWXU))
		console_note("other users can read %s, since its mode cannot be changed: %s",
			     out->path, strerror(errno));
}

bool output_begin(struct output *out)
{
	bool first = !out->begun;

	out->begun = true;
	if (!first || !out->is_file)
		return false;
	if (out->path)
		make_private(out);
	if (out->path && !out->append && ftruncate(out->fd, 0))
		fail(out, errno);
	if (!is_appended_to(out) || !ends_in_torn_line(out->fd))
		return false;
	if (write(out->fd, "\n", 1) < 0)
		fail(out, errno);
	return true;
}

/*
 * Polls the output for @events for up to @ms, and sets *@ready. Returns false if the reader has
 * left, or the deadline of output_hurry() has passed.
 */
static bool await_reader(struct output *out, short events, int ms, bool *ready)
{
	struct pollfd fd = { out->fd, events };
	u64 deadline = atomic_load(&out->deadline);

	*ready = poll(&fd, 1, ms) > 0;
	if (fd.revents & POLLERR)
		fail(out, EPIPE);
	return !out->ended && (*ready || !deadline || clock_now() < deadline);
}

void output_grow_ends(struct output *out)
{
	out->end_capacity = max_u64(2 * out->end_capacity, 256);
	out->ends = mem_resize(out->ends, out->end_capacity * sizeof(*out->ends));
}

/* How many of the marked records end at or before @offset. */
static size_t records_within(const struct output *out, size_t offset)
{
	size_t low = 0, high = out->end_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (out->ends[middle] <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The size of the whole records that start at offset @done and fit in @room bytes. */
static size_t whole_records(const struct output *out, size_t done, size_t room)
{
	if (buffer_size(&out->w) - done <= room)
		return buffer_size(&out->w) - done;

	size_t count = records_within(out, done + room);

	return count && out->ends[count - 1] > done ? out->ends[count - 1] - done : 0;
}

static size_t rest_of_record(const struct output *out, size_t done)
{
	size_t count = records_within(out, done);

	return (count < out->end_count ? out->ends[count] : buffer_size(&out->w)) - done;
}

/*
 * Waits until whole records from offset @done can be written to the pipe without blocking, and
 * returns their size, or 0 to give the output up. A write that blocked could leave half a record in
 * the pipe if perf2json were killed.
 *
 * A pipe's capacity is counted in pages, and at worst the queued bytes fill only half of each page.
 * A write of up to PIPE_BUF bytes is atomic, so it needs only POLLOUT.
 */
static size_t await_pipe_room(struct output *out, size_t done)
{
	for (bool ready = false;;) {
		int queued = 0;

		ioctl(out->fd, FIONREAD, &queued);

		size_t taken = min_u64(2 * ((size_t)queued + getpagesize()), out->pipe_size);
		size_t roomy = whole_records(out, done, out->pipe_size - taken);
		size_t atomic = whole_records(out, done, PIPE_BUF);

		if (roomy)
			return roomy;
		if (!queued && !atomic)
			return rest_of_record(out, done);
		if (!await_reader(out, atomic ? POLLOUT : 0, atomic ? 50 : 2, &ready))
			return 0;
		if (ready && atomic)
			return atomic;
	}
}

/* After a failed write to a file, truncates the file to its last whole record. */
static void cut_torn_record(const struct output *out, size_t written)
{
	off_t torn = (off_t)(written - whole_records(out, 0, written));
	off_t end = lseek(out->fd, 0, SEEK_CUR);

	if (out->is_file && torn && end >= torn && !ftruncate(out->fd, end - torn))
		lseek(out->fd, end - torn, SEEK_SET);
}

void output_flush(struct output *out)
{
	size_t size = buffer_size(&out->w), done = 0;
	bool ready, gave_up = false;

	if (size)
		output_begin(out);
	while (done < size && !out->ended && !gave_up) {
		size_t part = out->pipe_size ? await_pipe_room(out, done) : size - done;
		ssize_t written = part ? write(out->fd, out->w.start + done, part) : 0;

		if (written >= 0) {
			done += written;
			gave_up = !written;
		} else if (errno == EAGAIN) {
			gave_up = !await_reader(out, POLLOUT, 50, &ready);
		} else if (errno != EINTR) {
			fail(out, errno);
			cut_torn_record(out, done);
		}
	}
	if (gave_up && !out->ended)
		out->lines_dropped += out->end_count - records_within(out, done);
	out->ended |= gave_up;
	out->end_count = 0;
	buffer_clear(&out->w);
}

struct error *output_check_fresh(const struct output *out, const char *format)
{
	struct stat status;

	if (!out->is_file || fstat(out->fd, &status) ||
	    !(is_appended_to(out) ? status.st_size : lseek(out->fd, 0, SEEK_CUR)))
		return NULL;
	return error_hint(error_new(ERROR_REQUEST,
				    "--format %s cannot be added to a file that has contents",
				    format),
			  "write it to a file of its own, with -o or >");
}

bool output_can_rewrite(const struct output *out)
{
	return out->is_file && !is_appended_to(out) && !lseek(out->fd, 0, SEEK_CUR);
}

void output_rewrite_start(struct output *out, struct bytes bytes)
{
	output_flush(out);
	if (!out->ended && pwrite(out->fd, bytes.data, bytes.size, 0) < 0)
		fail(out, errno);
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
	free(TAKE(out->ends));
	free(TAKE(out->header));
	out->end_capacity = 0;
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
