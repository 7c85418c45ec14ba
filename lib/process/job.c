#include "lib/process/job.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/number.h"
#include "lib/host/procfs.h"

#define READ_SIZE (64 << 10)
#define STDERR_LIMIT (64 << 10)
#define KILL_PATIENCE (10 * NS_PER_SECOND)
#define STOP_PATIENCE NS_PER_SECOND
#define KEEPER_POLL_MS 1000

/* What the keeper leaves for us in shared memory. */
struct keeper_report {
	bool ended; /* by itself, with this wait status */
	int status;
};

/* In the job's own process. */

static _Noreturn void give_up(const char *what, const char *name)
{
	dprintf(STDERR_FILENO, "perf2json: cannot %s %s: %s\n", what, name, strerror(errno));
	_exit(ERROR_CANNOT_RUN);
}

static void put_first_on_path(const char *directory)
{
	const char *path = getenv("PATH");
	AUTO_FREE char *longer = mem_printf("%s:%s", directory, path ? path : "/bin:/usr/bin");

	setenv("PATH", longer, 1);
}

/* If memory runs out, let a runaway check be what the kernel kills. */
static void volunteer_for_oom(void)
{
	AUTO_CLOSE int fd = open(PROCFS "/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd >= 0)
		dprintf(fd, "1000");
}

static _Noreturn void become_job(const struct job *job, const int stdio[3])
{
	sigset_t none;

	for (int fd = 0; fd < 3; fd++)
		if (stdio[fd] == fd ? fcntl(fd, F_SETFD, 0) : dup2(stdio[fd], fd) < 0)
			give_up("redirect", job->argv[0]);
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid(); /* so that a command's "kill 0" stops short of the keeper */
	volunteer_for_oom();
	if (job->first_on_path)
		put_first_on_path(job->first_on_path);
	if (job->user && !user_become(job->user))
		give_up("become user", job->user->name);
	execv(job->argv[0], (char *const *)job->argv);
	give_up("run", job->argv[0]);
}

/* In the keeper, which has every signal blocked. */

static void kill_children(void)
{
	AUTO_STRINGS struct strings names = { 0 };

	error_free(file_list(AT_FDCWD, PROCFS, &names));
	for (size_t i = 0; i < names.count; i++) {
		siginfo_t unused;
		u64 pid;

		/* Only a child can be waited for, and its pid is not reused until it has been. */
		if (number_parse(names.items[i], &pid) &&
		    !waitid(P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT | __WALL))
			kill((pid_t)pid, SIGKILL);
	}
}

/* Waits for SIGCHLD, or for @other too. Returns the signal, or 0 once @deadline has passed. */
static int await_signal(int other, u64 deadline)
{
	u64 now = clock_now(), left = deadline - now;
	struct timespec wait = { left / NS_PER_SECOND, left % NS_PER_SECOND };
	sigset_t wanted;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGCHLD);
	sigaddset(&wanted, other);
	return now < deadline ? sigtimedwait(&wanted, NULL, &wait) : 0;
}

/*
 * The children of each one killed become ours, so this works down the tree. A
 * kernel under test may hold a task for ever; the next check must run regardless.
 */
static void kill_descendants(void)
{
	u64 deadline = clock_now() + KILL_PATIENCE;

	for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
		if (reaped)
			continue;
		kill_children();
		if (!await_signal(SIGCHLD, deadline))
			return;
	}
}

/* Returns false at the deadline, or on SIGTERM. */
static bool await_job(pid_t job, u64 timeout, int *status)
{
	u64 deadline = clock_now() + min_u64(timeout, BIT(62));

	for (int number; (number = await_signal(SIGTERM, deadline)) && number != SIGTERM;)
		for (pid_t reaped; (reaped = waitpid(-1, status, WNOHANG | __WALL)) > 0;)
			if (reaped == job)
				return true;
	return false;
}

/* SIGTERM lets a run print its last lines, and remove the probes that it has defined. */
static void stop_job(pid_t job)
{
	int unused;

	kill(job, SIGTERM);
	if (!await_job(job, STOP_PATIENCE, &unused))
		kill(job, SIGKILL);
}

/* Exits with an errno if the job could not be started. */
static _Noreturn void become_keeper(const struct job *job, const int stdio[3], pid_t parent,
				    struct keeper_report *report)
{
	sigset_t all;
	pid_t child;
	int code;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		raise(SIGTERM);

	child = fork();
	if (!child)
		become_job(job, stdio);
	code = child < 0 ? errno : 0;
	if (child > 0 && !(report->ended = await_job(child, job->timeout, &report->status)))
		stop_job(child);
	kill_descendants();
	if (job->scratch)
		user_remove_kit(job->scratch);
	_exit(code);
}

/* In our own process. */

/* Takes what @from has, and drops it beyond @limit. Returns false if any was dropped. */
static bool take_output(struct pollfd *from, struct buffer *to, size_t limit)
{
	ssize_t size;

	if (!from->revents)
		return true;
	size = read(from->fd, buffer_reserve(to, READ_SIZE), READ_SIZE);
	if (size <= 0 && !(size && errno == EINTR))
		from->fd = -1;
	else if (size > 0 && buffer_size(to) >= limit)
		return false;
	else if (size > 0)
		to->pos += size;
	return true;
}

static bool has_ended(pid_t child)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

/* Reads until the keeper has gone and the pipes are empty. Returns false on a flood. */
static bool collect(pid_t keeper, int out, int err, struct job_result *result)
{
	struct pollfd pipes[] = { { out, POLLIN }, { err, POLLIN } };
	bool flooded = false;

	while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
		bool last = has_ended(keeper);
		int ready = poll(pipes, ARRAY_SIZE(pipes), last ? 0 : KEEPER_POLL_MS);

		/* Only a task that could not be killed holds a pipe open this long. */
		if (!ready && last)
			break;
		if (ready <= 0)
			continue;
		take_output(&pipes[1], &result->err, STDERR_LIMIT);
		if (!take_output(&pipes[0], &result->out, JOB_OUTPUT_LIMIT_MB << 20) && !flooded)
			flooded = !kill(keeper, SIGTERM);
	}
	*buffer_reserve(&result->out, 1) = '\0';
	*buffer_reserve(&result->err, 1) = '\0';
	return !flooded;
}

/* A file, so that the job can take its input at its own pace. Returns -1 with errno set. */
static int input_file(struct bytes input)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	for (size_t done = 0; fd >= 0 && done < input.size;) {
		ssize_t size = pwrite(fd, input.data + done, input.size - done, done);

		if (size < 0)
			scope_close(&fd);
		done += size;
	}
	return fd;
}

static void close_pipe(int (*ends)[2])
{
	scope_close(&(*ends)[0]);
	scope_close(&(*ends)[1]);
}

/* Returns 0 or an errno. */
static int run_kept(const struct job *job, struct keeper_report *report, struct job_result *result)
{
	AUTO(close_pipe) int out[2] = { -1, -1 };
	AUTO(close_pipe) int err[2] = { -1, -1 };
	AUTO_CLOSE int in = input_file(job->input);
	pid_t self = getpid(), keeper;
	int status = 0;

	signal(SIGCHLD, SIG_DFL); /* if it came to us ignored, no status would be kept */
	if (in < 0 || pipe2(out, O_CLOEXEC) || pipe2(err, O_CLOEXEC) || (keeper = fork()) < 0)
		return errno;
	if (!keeper)
		become_keeper(job, (int[]){ in, out[1], err[1] }, self, report);
	scope_close(&out[1]);
	scope_close(&err[1]);

	bool complete = collect(keeper, out[0], err[0], result);

	while (waitpid(keeper, &status, 0) < 0 && errno == EINTR)
		;
	if (!complete)
		result->end = JOB_FLOODED;
	else if (!report->ended)
		result->end = JOB_TIMED_OUT;
	else if (WIFSIGNALED(report->status))
		result->end = JOB_KILLED;
	result->status =
		result->end == JOB_KILLED ? WTERMSIG(report->status) : WEXITSTATUS(report->status);
	return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

struct error *job_run(const struct job *job, struct job_result *result)
{
	struct keeper_report *report = mmap(NULL, sizeof(*report), PROT_READ | PROT_WRITE,
					    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int code = report == MAP_FAILED ? errno : run_kept(job, report, result);

	if (report != MAP_FAILED)
		munmap(report, sizeof(*report));
	return code ? error_errno(ERROR_SYSTEM, code, "cannot run %s", job->argv[0]) : NULL;
}

char *job_describe_end(const struct job *job, const struct job_result *result)
{
	switch (result->end) {
	case JOB_KILLED:
		return mem_printf("was killed by signal %d (%s)", result->status,
				  strsignal(result->status));
	case JOB_TIMED_OUT:
		return mem_printf("timed out after %g s", (double)job->timeout / NS_PER_SECOND);
	case JOB_FLOODED:
		return mem_printf("printed more than %d MiB", JOB_OUTPUT_LIMIT_MB);
	default:
		return mem_printf("ended with status %d", result->status);
	}
}

void job_result_free(struct job_result *result)
{
	buffer_free(&result->out);
	buffer_free(&result->err);
}
