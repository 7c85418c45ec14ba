#include "lib/script/runner_tasks.h"
#include "lib/script/runner_aux.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/wait.h>

#include "lib/abi/syscalls.h"
#include "lib/base/clock.h"
#include "lib/script/runner_lock.h"
#include "lib/script/runner_maps.h"
#include "lib/script/runner_memory.h"
#include "lib/script/runner_open.h"
#include "lib/script/runner_rings.h"
#include "lib/script/runner_signals.h"
#include "lib/script/runner_steps.h"

#define THREAD_STACK (1 << 20)
#define YIELDS_PER_LOOK 1024

/* How often a waiting runner looks whether the task has died. */
static const struct timespec look_interval = { .tv_nsec = 100 * NS_PER_MS };

static bool is_thread(const struct runner *r, size_t task)
{
	return r->setup.script->threads & BIT(task);
}

/*
 * Waits for the process @pid to end, and returns whether it has. @timeout_ms is 0 for no wait, or
 * -1 for no limit. The process need not be our child.
 */
static bool poll_process(int pid, int timeout_ms)
{
	siginfo_t end = { 0 };

	if (!waitid(P_PID, pid, &end, WEXITED | WNOWAIT | (timeout_ms ? 0 : WNOHANG)))
		return end.si_pid;

	AUTO_CLOSE int fd = (int)syscall(SYS_pidfd_open, pid, 0L);

	return fd < 0 ? errno == ESRCH : poll(&(struct pollfd){ fd, POLLIN }, 1, timeout_ms) > 0;
}

bool runner_task_has_died(const struct runner *r, size_t task)
{
	const struct runner_task *t = &r->tasks[task];

	if (is_thread(r, task))
		return t->tid && syscall(SYS_tgkill, t->pid, t->tid, 0L);
	return poll_process(t->pid, 0);
}

void runner_forget_threads(struct runner *r, size_t process)
{
	for (size_t task = 0; task < r->setup.script->task_count; task++)
		if (task != process && r->tasks[task].process == process)
			r->tasks[task].state = TASK_ABSENT;
}

/*
 * Waits until @task is gone, so that the kernel has added its counts and written its last records.
 * Returns its exit status, or @guess if that is not known.
 */
static int bury(struct runner *r, size_t task, int guess)
{
	struct runner_task *t = &r->tasks[task];
	siginfo_t end = { 0 };

	runner_unlock(r);
	while (is_thread(r, task) ? !runner_task_has_died(r, task) : !poll_process(t->pid, -1))
		syscall(SYS_sched_yield);
	if (!is_thread(r, task))
		waitid(P_PID, t->pid, &end, WEXITED | WNOHANG);
	runner_lock(r);
	t->state = TASK_ABSENT;
	if (!is_thread(r, task)) {
		runner_forget_threads(r, task);
		runner_forget_mappings(r, task, t->posted == t->done);
		runner_forget_fds(r, task, false);
	}
	return !end.si_pid ? guess : end.si_status + (end.si_code == CLD_EXITED ? 0 : 128);
}

/* Requeueing a futex onto itself changes nothing, and returns the number of sleepers. */
static bool is_asleep(struct runner_task *t)
{
	return syscall(SYS_futex, &t->posted, FUTEX_CMP_REQUEUE, 0, (long)INT_MAX, &t->posted,
		       t->posted);
}

/* Waits until @task has at most @left orders to do. Returns false if the task has died. */
static bool await_orders(struct runner *r, size_t task, unsigned int left)
{
	struct runner_task *t = &r->tasks[task];
	bool is_alive = true;

	r->waiting = true;
	runner_unlock(r);
	for (unsigned int done; is_alive && t->posted - (done = t->done) > left;)
		if (syscall(SYS_futex, &t->done, FUTEX_WAIT, done, &look_interval, NULL, 0) &&
		    errno != EAGAIN)
			is_alive = !runner_task_has_died(r, task);
	for (unsigned int yields = 1; is_alive && !left && !is_asleep(t); yields++)
		is_alive = yields % YIELDS_PER_LOOK ? !syscall(SYS_sched_yield)
						    : !runner_task_has_died(r, task);
	runner_lock(r);
	r->waiting = false;
	return is_alive;
}

bool runner_needs_task(struct runner *r, size_t task)
{
	if (r->tasks[task].state == TASK_LIVE)
		return true;
	r->result.value = task;
	return runner_failed(r, FAILED_NO_TASK, ESRCH);
}

/* As await_orders(). If the task has died, each step that it had not finished fails. */
static bool await_steps(struct runner *r, size_t task, unsigned int left)
{
	struct runner_task *t = &r->tasks[task];
	const struct step *steps = r->setup.script->steps;
	s32 own_step = r->step;
	u64 own_round = r->round;

	if (t->state == TASK_LIVE && await_orders(r, task, left))
		return true;
	if (t->state == TASK_LIVE)
		bury(r, task, 0);
	while (t->state == TASK_ABSENT && t->done != t->posted) {
		struct task_order order = t->orders[t->done++ % TASK_ORDERS];

		if (order.step < 0)
			continue;
		runner_begin_call(r, &steps[order.step], NULL, order.round);
		runner_needs_task(r, task);
		runner_end_call(r, &steps[order.step]);
	}
	runner_begin_call(r, &steps[own_step], NULL, own_round);
	return false;
}

static void post(struct runner *r, size_t task, s32 step, u64 round)
{
	struct runner_task *t = &r->tasks[task];

	t->orders[t->posted % TASK_ORDERS] = (struct task_order){ step, round };
	t->posted++;
	RUNNER_CALL(r, SYS_futex, &t->posted, FUTEX_WAKE, 1, NULL, NULL, 0);
}

/* Gives an idle task ORDER_DRAIN or ORDER_NOTHING, and waits until the task has done that. */
static bool ask(struct runner *r, size_t task, s32 order)
{
	post(r, task, order, 0);
	return await_steps(r, task, 0);
}

void runner_hand_out(struct runner *r, const struct step *step, u64 round)
{
	runner_begin_call(r, step, NULL, round);
	r->has_matched = false;
	if (!await_steps(r, step->in, TASK_ORDERS - 1)) {
		runner_needs_task(r, step->in);
		runner_end_call(r, step);
		return;
	}
	post(r, step->in, r->step, round);
	if (step->async || !await_steps(r, step->in, 0))
		return;
	r->has_matched = r->tasks[step->in].has_matched;
}

static void take_order(struct runner *r, struct task_order order)
{
	runner_lock(r);
	if (order.step == ORDER_DRAIN) {
		runner_stop_aux(r, NULL);
		runner_drain(r, NULL);
	} else if (order.step >= 0 && !r->shared->has_failed) {
		runner_take_step(r, &r->setup.script->steps[order.step], order.round);
	}
	runner_unlock(r);
}

void runner_serve(struct runner *r)
{
	struct runner_task *t = &r->tasks[r->task];

	for (;;) {
		t->has_matched = r->has_matched;
		t->done++;
		syscall(SYS_futex, &t->done, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
		r->waiting = true;
		while (t->posted == t->done)
			syscall(SYS_futex, &t->posted, FUTEX_WAIT, t->done, NULL, NULL, 0);
		r->waiting = false;

		struct task_order order = t->orders[t->done % TASK_ORDERS];

		if (order.step != ORDER_EXIT) {
			take_order(r, order);
			continue;
		}
		t->done++;
		if (is_thread(r, r->task))
			return;
		syscall(SYS_exit_group, (int)order.round);
	}
}

static void *task_main(void *context)
{
	struct runner *r = context;

	r->tasks[r->task].tid = runner_own_tid();
	runner_take_signals(r);
	if (r->setup.sees_faults)
		runner_fault_in(r, __builtin_frame_address(0));
	runner_serve(r);
	runner_take_signals(NULL);
	return NULL;
}

/*
 * Fills in the entry of a new task, and returns its struct runner, or null if it runs already.
 * Starting counts as the task's first order, so that await_orders() can wait for the start.
 */
static struct runner *prepare_task(struct runner *r, size_t task)
{
	struct runner_task *t = &r->tasks[task];

	if (t->state != TASK_ABSENT) {
		runner_failed(r, FAILED_TASK_RUNS, EBUSY);
		return NULL;
	}
	*t = (struct runner_task){ TASK_STARTING, r->tasks[r->process].pid,
				   .process = is_thread(r, task) ? r->process : task, .posted = 1,
				   .orders = { { ORDER_NOTHING } } };
	return runner_for_task(r, task, t->process);
}

static void await_start(struct runner *r, size_t task, int code)
{
	struct runner_task *t = &r->tasks[task];

	if (code) {
		t->state = TASK_ABSENT;
		runner_failed(r, FAILED_CALL, code);
	} else if (await_orders(r, task, 0)) {
		t->state = TASK_LIVE;
		r->result.ret = t->tid;
	} else {
		bury(r, task, 0);
		runner_needs_task(r, task);
	}
}

/* The lock is held across the fork, so that the table of fds shows which fds the child inherits. */
void call_fork(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	struct runner *child = prepare_task(r, step->task);

	if (!child)
		return;

	int pid = fork(), code = pid < 0 ? errno : 0;

	if (!pid)
		task_main(child);
	r->tasks[step->task].pid = pid;
	for (size_t i = 0; pid > 0 && i < r->setup.fd_count; i++)
		r->fds[i].holders |= runner_has_open(r, &r->fds[i]) ? BIT(step->task) : 0;
	await_start(r, step->task, code);
	if (r->setup.sees_faults)
		runner_fault_in_again(r);
}

void call_thread(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	struct runner *child = prepare_task(r, step->task);
	pthread_attr_t attr;
	pthread_t thread;

	if (!child)
		return;
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK);
	pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
	await_start(r, step->task, pthread_create(&thread, &attr, task_main, child));
	pthread_attr_destroy(&attr);
}

void call_join(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	if (!await_steps(r, step->task, 0))
		runner_needs_task(r, step->task);
}

/*
 * Waits for @task to end. The payload is one byte if there is an exit status, and empty for a
 * thread.
 */
static void end_with_status(struct runner *r, size_t task, int guess)
{
	r->result.value = bury(r, task, guess);
	r->payload = (struct bytes){ r->scratch, !is_thread(r, task) };

	/*
	 * Drop the steps that the task's process had not finished. They do not count as failures.
	 */
	for (size_t other = 0; other < r->setup.script->task_count; other++)
		if (r->tasks[other].process == task)
			r->tasks[other].done = r->tasks[other].posted;
}

void call_exit(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	bool is_process = !is_thread(r, step->task);

	if (!await_steps(r, step->task, 0) || (is_process && !ask(r, step->task, ORDER_DRAIN))) {
		runner_needs_task(r, step->task);
		return;
	}
	r->tasks[step->task].is_doomed = is_process;
	post(r, step->task, ORDER_EXIT, step->value.value);
	end_with_status(r, step->task, (int)step->value.value);
}

void call_kill(struct runner *r, const struct step *step, struct runner_fd *fd UNUSED)
{
	struct runner_task *t = &r->tasks[step->task];
	int number = step_signal(step);
	bool is_fatal = signal_is_fatal(number), is_idle = t->posted == t->done;

	if (t->state == TASK_LIVE && is_fatal && is_idle)
		ask(r, step->task, ORDER_DRAIN);
	if (!runner_needs_task(r, step->task))
		return;
	t->is_doomed = is_fatal;
	runner_returned(r, RUNNER_CALL(r, SYS_tgkill, t->pid, t->tid, number));
	if (is_fatal)
		end_with_status(r, step->task, 128 + number);
	else if (is_idle)
		ask(r, step->task, ORDER_NOTHING); /* the task has then handled the signal */
}

void runner_finish_tasks(struct runner *r)
{
	size_t count = r->setup.script->task_count;

	for (size_t task = THE_RUNNER + 1; task < count && !r->shared->has_failed; task++)
		await_steps(r, task, 0);
	for (size_t task = THE_RUNNER + 1; task < count; task++) {
		const struct runner_task *t = &r->tasks[task];

		if (t->state == TASK_LIVE && t->process == task && t->posted == t->done)
			ask(r, task, ORDER_DRAIN);
		else if (t->state == TASK_LIVE && t->process == task)
			runner_forget_mappings(r, task, false);
	}
}
