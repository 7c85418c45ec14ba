/*
 * bench-measure cpu|wall|memory COMMAND...
 *
 * Runs the command with its stdout on /dev/null and prints one figure. time(1)
 * cannot serve for CPU, since it adds the traced workload to its tracer.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"

int main(int argc, char **argv)
{
	u64 started = clock_now();
	struct rusage usage;
	clockid_t own_clock;
	siginfo_t info;
	int status;

	if (argc < 3)
		return 2;

	pid_t pid = fork();

	if (!pid) {
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
		execvp(argv[2], argv + 2);
		perror(argv[2]);
		_exit(127);
	}

	/* Until it is reaped, a process's CPU clock can still be read. */
	if (pid < 0 || clock_getcpuclockid(pid, &own_clock) ||
	    waitid(P_PID, pid, &info, WEXITED | WNOWAIT))
		return 1;

	u64 wall = clock_now() - started, cpu = clock_read(own_clock);

	wait4(pid, &status, 0, &usage);
	if (!strcmp(argv[1], "memory"))
		printf("%.1f\n", (double)usage.ru_maxrss / 1024);
	else
		printf("%.6f\n", (double)(strcmp(argv[1], "cpu") ? wall : cpu) / NS_PER_SECOND);
	return status ? 1 : 0;
}
