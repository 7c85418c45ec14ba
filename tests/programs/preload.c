/*
 * Makes the running kernel answer perf_event_open() as another would, for the
 * cases that cannot be staged on demand:
 *
 *   PRELOAD_NO_FORMAT_LOST  a kernel before 6.0, which refuses PERF_FORMAT_LOST;
 *   PRELOAD_NO_FLAGS=BITS   an attr with one of those flags gives EINVAL;
 *   PRELOAD_NO_GROUPS       an event that joins a group gives EINVAL;
 *   PRELOAD_GONE=TID        that thread exits between the scan and the open;
 *   PRELOAD_TERMINATE       SIGTERM comes while an event is being opened;
 *   PRELOAD_FAIL_IOCTL=N    the ioctl with that request number fails with EIO;
 *   PRELOAD_NO_IOCTL=N      the kernel lacks that ioctl, and gives ENOTTY;
 *   PRELOAD_LOG=FILE        changes nothing, and adds each attr's bytes to FILE.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/abi/perf.h"

static int refusal(const struct attr *attr, int pid, int group_fd)
{
	const char *gone = getenv("PRELOAD_GONE"), *log = getenv("PRELOAD_LOG");

	if (log && pid) {
		int fd = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

		if (write(fd, attr, attr->size) < 0 || close(fd))
			abort();
	}
	if (pid && getenv("PRELOAD_TERMINATE"))
		raise(SIGTERM);
	if (getenv("PRELOAD_NO_FORMAT_LOST") && attr->read_format & PERF_FORMAT_LOST)
		return EINVAL;
	if (attr->flags & strtoull(getenv("PRELOAD_NO_FLAGS") ?: "0", NULL, 0))
		return EINVAL;
	if (getenv("PRELOAD_NO_GROUPS") && group_fd >= 0)
		return EINVAL;
	return gone && strtol(gone, NULL, 10) == pid ? ESRCH : 0;
}

static bool is_set_to(const char *variable, unsigned long number)
{
	const char *text = getenv(variable);

	return text && strtoul(text, NULL, 0) == number;
}

static int ioctl_refusal(unsigned long request)
{
	if (is_set_to("PRELOAD_NO_IOCTL", request))
		return ENOTTY;
	return is_set_to("PRELOAD_FAIL_IOCTL", request) ? EIO : 0;
}

long syscall(long sysno, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	long args[6];
	va_list list;

	va_start(list, sysno);
	for (size_t i = 0; i < ARRAY_SIZE(args); i++)
		args[i] = va_arg(list, long);
	va_end(list);

	int code = 0;

	if (sysno == SYS_perf_event_open)
		code = refusal((void *)args[0], (int)args[1], (int)args[3]);
	if (sysno == SYS_ioctl)
		code = ioctl_refusal((unsigned int)args[1]);
	if (!code)
		return real(sysno, args[0], args[1], args[2], args[3], args[4], args[5]);
	errno = code;
	return -1;
}

int ioctl(int fd, unsigned long request, ...)
{
	int (*real)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
	int code = ioctl_refusal(request);
	va_list list;

	va_start(list, request);

	void *argument = va_arg(list, void *);

	va_end(list);
	if (!code)
		return real(fd, request, argument);
	errno = code;
	return -1;
}
