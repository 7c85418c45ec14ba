#include "lib/script/script.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "lib/base/clock.h"
#include "lib/host/signals.h"
#include "lib/live/variable.h"
#include "lib/output/console.h"
#include "lib/run/printer.h"
#include "lib/script/lint.h"
#include "lib/script/refusal.h"
#include "lib/script/supervisor.h"

/* The runner cannot announce its news, so the log is looked at this often, less when idle. */
#define PAUSE_MIN_MS 1

/* A runner whose log is full spins until the next look. */
#define TICK_MAX_MS 250

/* How long a runner that has been told to stop may stay silent before it is killed. */
#define GRACE NS_PER_SECOND

struct script_run {
	struct session *session;
	const struct script *script;
	struct supervisor runner;
	struct printer printer;
	int output_fd; /* -1 until the printer has started */
	int pause_ms;
	bool command_is_loaded; /* it is held after its exec, and not before */
	bool command_ended_it, reader_left;
	siginfo_t crash; /* ->si_pid is 0 unless the runner ended unbidden */
};

struct script_run *script_new(struct session *session, const struct script *script)
{
	struct script_run *run = mem_alloc(sizeof(*run));

	run->session = session;
	run->script = script;
	run->output_fd = -1;
	return run;
}

static void await_news(struct script_run *run, bool had_news)
{
	bool prints = run->output_fd >= 0;
	struct pollfd fds[] = { { signals_fd(), POLLIN },
				{ run->runner.socket, POLLIN },
				{ prints ? run->printer.wake_fd : -1, POLLIN },
				{ run->reader_left ? -1 : run->output_fd, 0 } };
	char ignored[64];

	run->pause_ms = had_news ? PAUSE_MIN_MS
				 : (int)min_u64(run->pause_ms * 3 / 2 + 1,
						run->runner.setup.tick / NS_PER_MS);
	poll(fds, ARRAY_SIZE(fds), run->pause_ms);
	if (fds[0].revents)
		signals_clear_fd();

	/* A dying runner closes its socket some time before it can be waited for. */
	if (fds[1].revents && !recv(fds[1].fd, ignored, sizeof(ignored), MSG_DONTWAIT))
		usleep(PAUSE_MIN_MS * 1000);
	if (fds[2].revents)
		eventfd_read(fds[2].fd, &(eventfd_t){ 0 });
	run->reader_left |= !!fds[3].revents;
}

/* Reads the log, and notes if the runner has died without closing it. */
static bool read_news(struct script_run *run)
{
	siginfo_t end;
	bool has_ended = supervisor_has_ended(&run->runner, &end);
	bool had_news = supervisor_read(&run->runner);

	if (has_ended && !run->runner.is_stopped)
		run->crash = end;
	if (run->output_fd >= 0)
		printer_add(&run->printer, &run->runner.entries);
	return had_news;
}

static bool runner_is_gone(const struct script_run *run)
{
	return run->runner.is_stopped || run->crash.si_pid;
}

static struct error *describe_crash(const struct script_run *run)
{
	const struct script *script = run->runner.setup.script;
	size_t step = run->runner.setup.channel->step;
	bool exited = run->crash.si_code == CLD_EXITED;
	AUTO_FREE char *how =
		exited ? mem_printf("ended with status %d", run->crash.si_status)
		       : mem_printf("was killed by signal %d (%s)", run->crash.si_status,
				    strsignal(run->crash.si_status));
	struct error *err = error_stage(error_new(ERROR_SYSTEM, "the runner %s", how), STAGE_STEP);

	error_hint(err, "%s",
		   exited ? "the workload's exit ends the runner, unless it comes after forks"
			  : "if nobody killed it, the kernel's log (dmesg) may say why");
	return step < script->count ? error_in_key(error_in_index(err, step), "steps") : err;
}

/* A variable has no address until the program is loaded, so the command is held just after that. */
static struct error *load_command(struct script_run *run)
{
	struct session *s = run->session;
	struct error *err = NULL;

	if (!s->command.pid || !session_opens_after_exec(s))
		return NULL;
	if (!run->command_is_loaded)
		err = command_exec(&s->command, true);
	run->command_is_loaded = true;
	plan_for_each(p, &s->plan)
		if (!err && p->after_exec && p->event->variable)
			err = variable_place(p, s->command.pid, s->command.path);
	return err;
}

/* A record waits for one tick in its ring, and for one more in the log. */
static u64 choose_tick(const struct options *options)
{
	u64 ms = (options->latency ?: DEFAULT_LATENCY) / 2 / NS_PER_MS;

	return max_u64(min_u64(ms, TICK_MAX_MS), PAUSE_MIN_MS) * NS_PER_MS;
}

static struct error *start_runner(struct script_run *run, bool trial)
{
	struct supervisor *runner = &run->runner;
	struct error *err = trial ? NULL : load_command(run);

	if (!err)
		err = setup_make(&runner->setup, run->session, run->script);
	runner->setup.max_stack = run->session->limits.max_stack;
	runner->setup.tick = choose_tick(run->session->options);
	runner->setup.is_trial = trial;
	if (!err)
		err = supervisor_start(runner, run->session);
	while (!err && !runner->is_ready && !runner_is_gone(run) && !signals_stop_level()) {
		await_news(run, true);
		read_news(run);
	}
	if (!err && runner->first_failure.code)
		return refusal_explain(&runner->setup, &run->session->plan, &runner->first_failure,
				       &runner->first_evidence);
	return err || runner->is_ready || !run->crash.si_pid ? err : describe_crash(run);
}

/* The event that @err shows to be unsupported here, if it has a fallback; else NO_EVENT. */
static size_t find_replaceable(const struct script_run *run, const struct error *err)
{
	const struct supervisor *runner = &run->runner;

	if (!err || !runner->first_failure.code || runner->first_failure.failure != FAILED_OPEN ||
	    (err->code != ENOENT && err->code != EOPNOTSUPP && err->code != ENODEV))
		return NO_EVENT;

	size_t index = runner->setup.places[runner->first_evidence.subject.index].event;

	return run->session->plan.events[index].event->fallback ? index : NO_EVENT;
}

struct error *script_open(struct script_run *run, bool trial, size_t *replace)
{
	struct error *err = start_runner(run, trial);

	run->session->rings.pages = run->runner.setup.pages;
	*replace = find_replaceable(run, err);
	if (err)
		supervisor_free(&run->runner);
	else
		script_lint(run->session, run->script);
	return err;
}

bool script_has_times(const struct script_run *run)
{
	plan_for_each(p, &run->session->plan)
		if (p->attr.sample_type & PERF_SAMPLE_TIME)
			return true;
	return false;
}

/* Lets the command go when the script asks or has ended, and tells the runner how it fares. */
static struct error *tend_command(struct script_run *run)
{
	struct command *command = &run->session->command;
	struct supervisor *runner = &run->runner;
	struct error *err = NULL;

	if (!command->pid || runner->has_failed || !(runner->wants_start || runner->is_over))
		return NULL;
	if (!command->started && run->command_is_loaded)
		command_resume(command);
	else if (!command->started)
		err = command_exec(command, false);
	if (!err && command_poll(command))
		supervisor_tell(runner, COMMAND_ENDED, command->status);
	else if (!err)
		supervisor_tell(runner, COMMAND_RUNNING, 0);

	/* Ctrl-C reaches the command too; if it died of that, it did not end by itself. */
	run->command_ended_it = runner->is_over && command->ended && !signals_stop_level();
	return err;
}

static struct error *supervise(struct script_run *run)
{
	u64 duration = run->session->options->duration, start = clock_now();

	for (;;) {
		bool had_news = !queue_is_full(&run->printer.queue) && read_news(run);

		if (runner_is_gone(run) || signals_stop_level() || run->printer.satisfied ||
		    run->reader_left || (duration && clock_now() - start >= duration))
			return NULL;

		struct error *err = tend_command(run);

		if (err || run->command_ended_it)
			return err;
		await_news(run, had_news);
	}
}

/* The last records go into the queue even if that is full. */
static void stop_runner(struct script_run *run)
{
	siginfo_t crash = run->crash;

	if (!runner_is_gone(run))
		supervisor_interrupt(&run->runner);
	for (u64 heard_at = clock_now(); !runner_is_gone(run) && clock_now() - heard_at < GRACE;) {
		await_news(run, true);
		if (read_news(run))
			heard_at = clock_now();
	}
	if (!run->runner.is_stopped || !run->runner.setup.stays_for_symbols)
		supervisor_kill(&run->runner);

	/* Told to stop before it could catch the signal, it dies of it. */
	run->crash = crash;
}

static struct error *conclude(struct script_run *run, struct pipeline *pipeline)
{
	struct transcript *transcript = &run->printer.transcript;
	struct session *s = run->session;
	const struct command *command = &s->command;
	size_t count = run->runner.setup.script->count;

	if (monitor_check_cpus(&s->monitor, &s->plan, true, &pipeline->warnings))
		ledger_mark_uncounted(&pipeline->ledger);

	pipeline->tally.has_status = command->started && command->ended;
	pipeline->tally.status = command->status;
	pipeline->loss_advice = " because a ring was full or paused";
	if (transcript->failure)
		return TAKE(transcript->failure);
	if (run->crash.si_pid)
		return describe_crash(run);
	if (transcript->steps_taken < count && !pipeline_is_done(pipeline) && !run->reader_left)
		error_hint(warnings_add(&pipeline->warnings,
					"the script was stopped after %zu of its %zu steps",
					transcript->steps_taken, count),
			   "the rest were not made, nor any expectation of theirs tested");
	return NULL;
}

struct error *script_capture(struct script_run *run, struct pipeline *pipeline,
			     const struct pipeline_start *start, int output_fd)
{
	struct session *s = run->session;

	transcript_init(&run->printer.transcript, &run->runner.setup, &s->plan);

	struct error *err = printer_start(&run->printer, pipeline, start, s->options->buffer);

	if (err)
		return err;
	run->output_fd = output_fd;
	err = supervise(run);
	stop_runner(run);
	printer_add(&run->printer, &run->runner.entries);
	if (!command_stop(&s->command))
		console_note("the command, pid %d, may not be signalled, and is left running",
			     s->command.pid);
	printer_join(&run->printer);
	return err ? err : conclude(run, pipeline);
}

int script_status(const struct script_run *run)
{
	if (run->printer.transcript.misses)
		return ERROR_DATA;
	return run->command_ended_it ? run->session->command.status : 0;
}

void script_free(struct script_run *run)
{
	if (!run)
		return;
	supervisor_free(&run->runner);
	transcript_free(&run->printer.transcript);
	free(run);
}
