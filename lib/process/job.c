#include "lib/process/job.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/base/clock.h"
#include "lib/host/processes.h"
#include "lib/host/procfs.h"
#include "lib/process/child.h"

#define READ_SIZE (64 << 10)
#define STDERR_LIMIT (64 << 10)
#define KILL_TIMEOUT (10 * NS_PER_SECOND)
#define STOP_TIMEOUT NS_PER_SECOND
#define REAPER_POLL_MS 1000

/* Written by the reaper, in shared memory. */
struct reaper_report {
	bool ended; /* the job ended in time, with the wait status below */
	int status;
};

/* The next functions run in the job's own process. */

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
	setsid(); /* so that "kill 0" in the job does not reach the reaper */
	processes_offer_to_oom_killer();
	if (job->first_on_path)
		put_first_on_path(job->first_on_path);

	const struct privileges *given = job->privileges ?: &(struct privileges){ 0 };

	if (!privileges_set_limits(given))
		give_up("set the limits of", job->argv[0]);
	if (job->user && !privileges_become_user(given, job->user))
		give_up("become user", job->user->name);
	if (!privileges_set_capabilities(given))
		give_up("set the capabilities of", job->argv[0]);
	execv(job->argv[0], (char *const *)job->argv);
	give_up("run", job->argv[0]);
}

/* The next functions run in the reaper, which has every signal blocked. */

static void kill_children(void)
{
	AUTO_NUMBERS struct numbers pids = { 0 };
	siginfo_t unused;

	/* waitid() accepts only our own children, whose pids are not reused before we reap them. */
	procfs_processes(PROCFS, &pids);
	for (size_t i = 0; i < pids.count; i++)
		if (!waitid(P_PID, pids.items[i], &unused, WEXITED | WNOHANG | WNOWAIT | __WALL))
			kill(pids.items[i], SIGKILL);
}

/* Waits for SIGCHLD or @other. Returns the signal, or 0 once @deadline has passed. */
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
 * The orphans of a killed process become the reaper's children, so kill children until none are
 * left. A kernel under test may leave a task unkillable, so give up after KILL_TIMEOUT.
 */
static void kill_descendants(void)
{
	u64 deadline = clock_now() + KILL_TIMEOUT;

	for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
		if (reaped)
			continue;
		kill_children();
		if (!await_signal(SIGCHLD, deadline))
			return;
	}
}

/* Reaps the job and any orphans that have ended. */
static void reap_ended(struct child *job)
{
	for (siginfo_t end = { 0 };
	     !waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT | __WALL) && end.si_pid;
	     end.si_pid = 0) {
		if (end.si_pid == job->pid && !job->is_reaped)
			child_wait(job, 0);
		else
			waitpid(end.si_pid, NULL, __WALL);
	}
}

/* Returns whether the job ended before @timeout, and before any SIGTERM to the reaper. */
static bool await_job(struct child *job, u64 timeout)
{
	u64 deadline = clock_now() + min_u64(timeout, BIT(62));
	int number;

	while (!job->is_reaped && (number = await_signal(SIGTERM, deadline)) && number != SIGTERM)
		reap_ended(job);
	return job->is_reaped;
}

/* SIGTERM comes first, so that a run can print its last lines and remove its probes. */
static void stop_job(struct child *job)
{
	child_signal(job, SIGTERM);
	if (!await_job(job, STOP_TIMEOUT))
		child_kill(job);
}

/* Exits with 0, or with an errno if the job could not be started. */
static _Noreturn void become_reaper(const struct job *job, const int stdio[3],
				    struct reaper_report *report)
{
	struct child child = { 0 };

	setsid();
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	int pid = child_fork(&child, CHILD_DIES), code = pid < 0 ? errno : 0;

	if (!pid)
		become_job(job, stdio);
	if (pid > 0 && !(report->ended = await_job(&child, job->timeout)))
		stop_job(&child);
	report->status = report->ended ? child.wait_status : 0;
	kill_descendants();
	if (job->scratch)
		job_remove_scratch(job->scratch);
	_exit(code);
}

/* The remaining functions run in perf2json itself. */

/* Reads once from a ready pipe. Returns false if @to is at @limit, so the data was dropped. */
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

/* Reads until the reaper has ended and the pipes are empty. False if stdout overflowed. */
static bool collect(const struct child *reaper, int out, int err, struct job_result *result)
{
	struct pollfd pipes[] = { { out, POLLIN }, { err, POLLIN } };
	bool flooded = false;
	siginfo_t end;

	while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
		bool last = child_has_ended(reaper, &end);
		int ready = poll(pipes, ARRAY_SIZE(pipes), last ? 0 : REAPER_POLL_MS);

		/* A pipe that is open after the reaper has ended is held by an unkillable task. */
		if (!ready && last)
			break;
		if (ready <= 0)
			continue;
		take_output(&pipes[1], &result->err, STDERR_LIMIT);
		if (!take_output(&pipes[0], &result->out, JOB_OUTPUT_LIMIT_MB << 20) && !flooded)
			flooded = child_signal(reaper, SIGTERM);
	}
	*buffer_reserve(&result->out, 1) = '\0';
	*buffer_reserve(&result->err, 1) = '\0';
	return !flooded;
}

/* A memfd that holds @input: unlike a pipe, it cannot block us. Returns -1 with errno set. */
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
static int run_under_reaper(const struct job *job, struct reaper_report *report,
			    struct job_result *result)
{
	AUTO(close_pipe) int out[2] = { -1, -1 };
	AUTO(close_pipe) int err[2] = { -1, -1 };
	AUTO_CLOSE int in = input_file(job->input);
	AUTO(child_free) struct child reaper = { 0 };

	signal(SIGCHLD, SIG_DFL); /* with SIGCHLD ignored, the kernel discards exit statuses */
	if (in < 0 || pipe2(out, O_CLOEXEC) || pipe2(err, O_CLOEXEC) ||
	    child_fork(&reaper, CHILD_IS_TOLD) < 0)
		return errno;
	if (!reaper.pid)
		become_reaper(job, (int[]){ in, out[1], err[1] }, report);
	scope_close(&out[1]);
	scope_close(&err[1]);

	bool complete = collect(&reaper, out[0], err[0], result);
	int status = child_wait(&reaper, 0);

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
	struct reaper_report *report = mmap(NULL, sizeof(*report), PROT_READ | PROT_WRITE,
					    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int code = report == MAP_FAILED ? errno : run_under_reaper(job, report, result);

	if (report != MAP_FAILED)
		munmap(report, sizeof(*report));
	if (code && job->scratch)
		job_remove_scratch(job->scratch);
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

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

void job_remove_scratch(const char *directory)
{
	nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void job_result_free(struct job_result *result)
{
	buffer_free(&result->out);
	buffer_free(&result->err);
}
