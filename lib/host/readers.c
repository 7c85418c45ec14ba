#include "lib/host/readers.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/host/procfs.h"

#define SETTLE_TIME (250 * NS_PER_MS)
#define SETTLE_POLL_US 2000

/* A server can have millions of fds, and a reader's input is nearly always among the lowest. */
#define FDS_READ_MAX 512

#define TERMINAL_PREFIX "/dev/pts/"

/* An open file of a process, named as its link in /proc names it, such as "pipe:[1234]". */
struct channel {
	int pid;
	char *name;
	bool is_input; /* the process receives what others write to ->name */
	bool is_output;
};

struct channels {
	struct channel *items;
	size_t count;
};

static void channels_free(struct channels *channels)
{
	for (size_t i = 0; i < channels->count; i++)
		free(channels->items[i].name);
	free(channels->items);
}

static char *read_link(int directory, const char *path)
{
	char text[PATH_MAX];
	ssize_t length = readlinkat(directory, path, text, sizeof(text));

	return length > 0 ? mem_strndup(text, length) : NULL;
}

/* The terminal whose master side is @fd of process @pid, or null. */
static char *find_terminal(int pid, const char *fd)
{
	static const char label[] = "tty-index:\t";
	AUTO_FREE char *path = mem_printf(PROCFS "/%d/fdinfo/%s", pid, fd);
	AUTO_FREE char *text = NULL;

	error_free(file_read(AT_FDCWD, path, PATH_MAX, &text, NULL));

	const char *line = text ? strstr(text, label) : NULL;

	return line ? mem_printf(TERMINAL_PREFIX "%ld", strtol(line + strlen(label), NULL, 10))
		    : NULL;
}

/* A process's outputs are its stdout and, for tmux and the like, any terminal on an fd above 2. */
static void add_channel(struct channels *channels, int pid, int directory, const char *fd)
{
	struct channel channel = { pid, read_link(directory, fd), .is_output = !strcmp(fd, "1") };
	struct stat link;

	if (!channel.name)
		return;
	if (!fnmatch("/dev/*ptmx", channel.name, 0)) {
		free(channel.name);
		channel = (struct channel){ pid, find_terminal(pid, fd), .is_input = true };
	} else if (!fnmatch(TERMINAL_PREFIX "*", channel.name, 0)) {
		channel.is_output |= strtol(fd, NULL, 10) > STDERR_FILENO;
	} else if (!fstatat(directory, fd, &link, AT_SYMLINK_NOFOLLOW)) {
		channel.is_input = link.st_mode & S_IRUSR && !(link.st_mode & S_IWUSR);
	}
	if (channel.name)
		*MEM_PUSH(channels->items, channels->count) = channel;
}

static void add_channels(struct channels *channels, int pid)
{
	AUTO_FREE char *path = mem_printf(PROCFS "/%d/fd", pid);
	DIR *fds = opendir(path);
	struct dirent *entry;

	for (size_t n = 0; fds && n < FDS_READ_MAX && (entry = readdir(fds)); n++)
		add_channel(channels, pid, dirfd(fds), entry->d_name);
	if (fds)
		closedir(fds);
}

/* Adds the processes that receive what is written to @name, unless they are in @pids already. */
static void add_readers(const struct channels *channels, const char *name, struct numbers *pids)
{
	for (const struct channel *c = channels->items; c && c < channels->items + channels->count;
	     c++) {
		size_t i = 0;

		if (!c->is_input || strcmp(c->name, name))
			continue;
		while (i < pids->count && pids->items[i] != c->pid)
			i++;
		if (i == pids->count)
			numbers_add(pids, c->pid);
	}
}

static void scan(int fd, struct numbers *pids)
{
	AUTO(channels_free) struct channels channels = { 0 };
	AUTO_NUMBERS struct numbers all = { 0 };
	AUTO_FREE char *path = mem_printf(PROCFS "/self/fd/%d", fd);
	AUTO_FREE char *output = read_link(AT_FDCWD, path);
	struct ucred peer;

	procfs_processes(PROCFS, &all);
	for (size_t i = 0; i < all.count; i++)
		if (all.items[i] != getpid())
			add_channels(&channels, all.items[i]);
	if (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) &&
	    peer.pid > 0)
		numbers_add(pids, peer.pid);
	else if (output)
		add_readers(&channels, output, pids);
	for (size_t i = 0; i < pids->count; i++)
		for (size_t n = 0; n < channels.count; n++)
			if (channels.items[n].pid == pids->items[i] && channels.items[n].is_output)
				add_readers(&channels, channels.items[n].name, pids);
	numbers_sort(pids);
}

static bool all_sleep(const struct numbers *pids)
{
	for (size_t i = 0; i < pids->count; i++) {
		AUTO_FREE char *state = procfs_status(PROCFS, pids->items[i], "State");

		if (!state || *state != 'S')
			return false;
	}
	return true;
}

/*
 * The shell holds a pipe's reading end until it has forked the reader, and neither process sleeps
 * until the pipeline is set up. So a scan is complete once all the processes it found are asleep,
 * and the next scan finds the same processes.
 */
void readers_find(int fd, struct numbers *pids)
{
	u64 deadline = clock_now() + SETTLE_TIME;
	bool is_settled = false;

	if (procfs_is_foreign(PROCFS))
		return;
	scan(fd, pids);
	while (!is_settled && clock_now() < deadline) {
		AUTO_FREE char *before = numbers_format(pids);

		is_settled = all_sleep(pids);
		if (!is_settled)
			usleep(SETTLE_POLL_US);
		numbers_free(pids);
		scan(fd, pids);

		AUTO_FREE char *after = numbers_format(pids);

		is_settled &= !strcmp(before, after);
	}
}
