#include "lib/host/in_guest.h"

#include <errno.h>
#include <net/if.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "lib/base/file.h"

/* /dev/kmsg refuses a line of about 1,000 bytes or more. */
#define ANNOUNCEMENT_MAX 800

static const struct {
	const char *type, *place;
	const char *option; /* the CONFIG_ name it needs; null if the mount may fail */
} mounts[] = {
	{ "devtmpfs", "/dev", "DEVTMPFS" },
	{ "proc", "/proc", "PROC_FS" },
	{ "sysfs", "/sys", "SYSFS" },
	{ "devpts", "/dev/pts" },
	{ "tmpfs", "/dev/shm" },
	{ "cgroup2", "/sys/fs/cgroup" },
};

bool in_guest(void)
{
	AUTO_FREE char *arguments = file_read_line("/proc/cmdline");

	return arguments && strstr(arguments, "rdinit=" GUEST_INIT);
}

void in_guest_announce(const char *what)
{
	AUTO_CLOSE int log = in_guest() ? open("/dev/kmsg", O_WRONLY | O_CLOEXEC) : -1;

	/* Level 1, an alert, reaches the console even if the kernel is told to be quiet. */
	AUTO_FREE char *line =
		mem_printf("<1>" GUEST_ANNOUNCEMENT "%.*s\n",
			   (int)min_u64(strcspn(what, "\n"), ANNOUNCEMENT_MAX), what);

	if (log >= 0)
		file_write_all(log, line, strlen(line));
}

static void raise_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd >= 0)
		ioctl(fd, SIOCSIFFLAGS, &request);
}

struct error *in_guest_mount(void)
{
	static const char *const links[][2] = {
		{ "/proc/self/fd", "/dev/fd" },
		{ "fd/0", "/dev/stdin" },
		{ "fd/1", "/dev/stdout" },
		{ "fd/2", "/dev/stderr" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		mkdir(mounts[i].place, 0755);
		if (mount(mounts[i].type, mounts[i].place, mounts[i].type, 0, NULL) &&
		    mounts[i].option)
			return error_hint(error_errno(ERROR_SYSTEM, errno, "cannot mount %s",
						      mounts[i].place),
					  "build the kernel with CONFIG_%s", mounts[i].option);
	}
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		if (symlink(links[i][0], links[i][1]))
			return error_errno(ERROR_SYSTEM, errno, "cannot make %s", links[i][1]);
	raise_loopback();
	return NULL;
}

bool in_guest_is_hidden(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		size_t length = strlen(mounts[i].place);

		if (!strncmp(path, mounts[i].place, length) &&
		    (!path[length] || path[length] == '/'))
			return true;
	}
	return false;
}
