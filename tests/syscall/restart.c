/* Has a read interrupted by SIGUSR1 and restarted, and then dies of SIGTERM. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int ends[2];

static void feed_pipe(int signal)
{
	(void)signal;
	if (write(ends[1], "x", 1) != 1)
		_exit(1);
}

static void interrupt_parent_once_asleep(void)
{
	char path[64], stat[256] = "";

	snprintf(path, sizeof(path), "/proc/%d/stat", getppid());
	for (int fd = open(path, O_RDONLY); !strstr(stat, ") S ");)
		if (pread(fd, stat, sizeof(stat) - 1, 0) <= 0)
			return;
	kill(getppid(), SIGUSR1);
}

int main(void)
{
	char byte;

	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = feed_pipe, .sa_flags = SA_RESTART },
		  NULL);
	if (pipe(ends))
		return 1;
	if (!fork())
		interrupt_parent_once_asleep();
	else if (read(ends[0], &byte, 1) == 1)
		kill(getpid(), SIGTERM);
	return 0;
}
