#include "lib/script/script.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "lib/base/clock.h"
#include "lib/host/signals.h"
#include "lib/live/variable.h"
#include "lib/request/steps_expect.h"
#include "lib/script/lint.h"
#include "lib/script/refusal.h"
#include "lib/script/supervisor.h"
#include "lib/script/transcript.h"

/*
 * The runner makes no call to announce a log entry, so its log is polled: every PAUSE_MIN_MS, and
 * less often while idle.
 */
#define PAUSE_MIN_MS 1

/* The longest time between polls, since a runner whose log is full spins until the next one. */
#define TICK_MAX_MS 250

/* How long a runner that has been told to stop may stay silent before it is killed. */
#define GRACE NS_PER_SECOND

/*
 * A repeat makes lines faster than they are printed, so the runner's log is not read while this
 * many bytes wait for the print thread.
 */
#define REPEAT_BACKLOG (256 << 10)

struct script_run {
	struct engine engine;
	const struct script *script;
	struct supervisor runner;
	struct transcript transcript;
	bool is_printing; /* the print thread has started */
	int pause_ms;
	bool command_is_loaded; /* the command is stopped just after its exec */
	bool command_ended_it, reader_left;
	siginfo_t crash; /* ->si_pid is 0 unless the runner died unexpectedly */
};

static struct script_run *script_of(struct engine *engine)
{
	return (struct script_run *)engine;
}

/* The queue holds passes of batches, so the log entries travel as the bytes of one batch. */
static void queue_entries(struct script_run *run)
{
	struct buffer *entries = &run->runner.entries;

	if (!buffer_size(entries))
		return;

	struct batch *batch = batch_new(NULL, buffer_size(entries));
	struct pass *pass = pass_new();

	memcpy(batch->data, entries->start, batch->size);
	buffer_clear(entries);
	pass->began = clock_now();
	pass_add(pass, batch);
	queue_push(&run->engine.queue, pass);
}

static void await_runner(struct script_run *run, bool had_entries)
{
	bool prints = run->is_printing;
	struct pollfd fds[] = { { signals_fd(), POLLIN },
				{ run->runner.socket, POLLIN },
				{ prints ? run->engine.wake_fd : -1, POLLIN },
				{ prints && !run->reader_left ? run->engine.output_fd : -1, 0 } };
	char ignored[64];

	run->pause_ms = had_entries ? PAUSE_MIN_MS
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
static bool read_log(struct script_run *run)
{
	siginfo_t end;
	bool has_ended = supervisor_has_ended(&run->runner, &end);
	bool had_entries = supervisor_read(&run->runner);

	if (has_ended && !run->runner.is_stopped)
		run->crash = end;
	if (run->is_printing)
		queue_entries(run);
	return had_entries;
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
	return step < script->count ? step_blame(err, script, step) : err;
}

/*
 * A breakpoint on a variable has no address until the program is loaded. So execute the command,
 * stop it just after its exec, and place the breakpoints then.
 */
static struct error *load_command(struct script_run *run)
{
	struct session *s = run->engine.session;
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

/*
 * A tick is half of --latency, since a record waits one tick in its ring and one more in the log.
 */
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
		err = setup_make(&runner->setup, run->engine.session, run->script);
	runner->setup.max_stack = run->engine.session->limits.max_stack;
	runner->setup.tick = choose_tick(run->engine.session->options);
	runner->setup.is_trial = trial;
	if (!err)
		err = supervisor_start(runner, run->engine.session);
	while (!err && !runner->is_ready && !runner_is_gone(run) && !signals_stop_level()) {
		await_runner(run, true);
		read_log(run);
	}
	if (!err && runner->first_failure.code)
		return refusal_explain(&runner->setup, &run->engine.session->plan,
				       &runner->first_failure, &runner->first_evidence);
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

	return run->engine.session->plan.events[index].event->fallback ? index : NO_EVENT;
}

/* If the open fails and an event's fallback should be tried, *@replace is the event's index. */
static struct error *open_plan(struct script_run *run, bool trial, size_t *replace)
{
	struct error *err = start_runner(run, trial);

	run->engine.session->rings.pages = run->runner.setup.pages;
	*replace = find_replaceable(run, err);
	if (err)
		supervisor_free(&run->runner);
	else
		script_lint(run->engine.session, run->script);
	return err;
}

/*
 * Returns once the runner has opened its events. The runner goes straight on to the steps, or with
 * @trial exits.
 */
static struct error *open_with_fallbacks(struct script_run *run, bool trial)
{
	struct error *err = session_plan(run->engine.session);
	size_t replace;

	while (!err && (err = open_plan(run, trial, &replace)) && replace != NO_EVENT)
		err = session_replace(run->engine.session, replace, err);
	return err;
}

static struct error *script_try_open(struct engine *engine)
{
	return open_with_fallbacks(script_of(engine), true);
}

static bool has_timestamps(const struct script_run *run)
{
	plan_for_each(p, &run->engine.session->plan)
		if (p->attr.sample_type & PERF_SAMPLE_TIME)
			return true;
	return false;
}

static struct error *script_open(struct engine *engine)
{
	struct error *err = open_with_fallbacks(script_of(engine), false);

	engine_forward_warnings(engine);
	if (err)
		return err;

	/* Finding the clock may take perf calls that no step asked for, so do it only if needed. */
	if (has_timestamps(script_of(engine)))
		session_find_clock(engine->session);
	engine_add_sources(engine);
	return NULL;
}

/* Starts the command at a start step or at the script's end, and tells the runner its state. */
static struct error *tend_command(struct script_run *run)
{
	struct command *command = &run->engine.session->command;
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

	/* Ctrl-C reaches the command too. A command that died of Ctrl-C did not end the run. */
	run->command_ended_it = runner->is_over && command->ended && !signals_stop_level();
	return err;
}

static struct error *supervise(struct script_run *run)
{
	u64 duration = run->engine.session->options->duration, start = clock_now();

	for (;;) {
		bool had_entries = !queue_is_full(&run->engine.queue) && read_log(run);

		if (runner_is_gone(run) || signals_stop_level() || run->engine.wants_end ||
		    run->reader_left || (duration && clock_now() - start >= duration))
			return NULL;

		struct error *err = tend_command(run);

		if (err || run->command_ended_it)
			return err;
		await_runner(run, had_entries);
	}
}

/* The last records go into the queue even if that is full. */
static void stop_runner(struct script_run *run)
{
	siginfo_t crash = run->crash;

	if (!runner_is_gone(run))
		supervisor_interrupt(&run->runner);
	for (u64 heard_at = clock_now(); !runner_is_gone(run) && clock_now() - heard_at < GRACE;) {
		await_runner(run, true);
		if (read_log(run))
			heard_at = clock_now();
	}
	if (!run->runner.is_stopped || !run->runner.setup.stays_for_symbols)
		supervisor_kill(&run->runner);

	/* Dying of our SIGTERM, before it has installed its handler, is no crash of the runner. */
	run->crash = crash;
}

/* Whether the step with that @index was made, in every round of the repeats that it is in. */
static bool was_made(const struct transcript *t, size_t index)
{
	const struct step *steps = t->setup->script->steps;

	while (t->was_made[index] && steps[index].parent != NO_PARENT)
		index = steps[index].parent;
	return t->was_made[index];
}

/* An error for the first step that has an "expect" but was not made, or null. */
static struct error *find_untested(const struct transcript *t)
{
	const struct script *script = t->setup->script;
	size_t count = json_array_size(script->json);

	for (size_t i = 0; i < script->count; i++) {
		if (!script->steps[i].expect || expect_is_empty(script->steps[i].expect) ||
		    was_made(t, i) ||
		    (t->is_over && t->was_made[i] && !pipeline_is_done(t->pipeline)))
			continue;

		struct error *err;

		if (t->is_over && t->steps_taken == count)
			err = error_hint(
				error_new(ERROR_DATA, "the step was never made, so this "
						      "expectation was not tested"),
				"a handler's steps need a signal, and a repeat's steps a round");
		else
			err = error_hint(
				error_new(ERROR_DATA,
					  "the script was stopped after %zu of its %zu steps, so "
					  "this expectation was not tested",
					  t->steps_taken, count),
				"let the script run to its end, without --count or --duration");
		return step_blame(error_in_key(error_stage(err, STAGE_STEP), "expect"), script, i);
	}
	return NULL;
}

static struct error *conclude(struct script_run *run, struct pipeline *pipeline)
{
	struct transcript *transcript = &run->transcript;
	size_t count = json_array_size(run->script->json);

	engine_check_cpus(&run->engine, true);
	engine_tally_command(&run->engine);
	pipeline->loss_advice = " because a ring was full or paused";
	if (transcript->failure)
		return TAKE(transcript->failure);
	if (run->crash.si_pid)
		return describe_crash(run);

	struct error *untested = find_untested(transcript);

	if (untested)
		return untested;
	if (transcript->steps_taken < count && !transcript->is_over &&
	    !pipeline_is_done(pipeline) && !run->reader_left)
		error_hint(warnings_add(&pipeline->warnings,
					"the script was stopped after %zu of its %zu steps",
					transcript->steps_taken, count),
			   "the rest were not made");
	return NULL;
}

static struct error *script_run(struct engine *engine)
{
	struct script_run *run = script_of(engine);
	struct pipeline_start *start = &engine->start;

	start->origin = start->clock_time - (clock_now() - engine->opened_at);
	if (!has_timestamps(run))
		start->wall_time = 0;
	transcript_init(&run->transcript, &run->runner.setup, &engine->session->plan,
			engine->pipeline);
	run->is_printing = true;
	if (run->script->has[STEP_repeat])
		engine->queue.limit = min_u64(engine->queue.limit, REPEAT_BACKLOG);

	/* Queue an empty pass, so that the START line is printed before the first step ends. */
	queue_push(&engine->queue, pass_new());

	struct error *err = supervise(run);

	stop_runner(run);
	queue_entries(run);
	return err;
}

static u64 script_print(struct engine *engine, struct pass *pass)
{
	return transcript_print(&script_of(engine)->transcript, pass);
}

static void script_print_end(struct engine *engine)
{
	struct script_run *run = script_of(engine);

	transcript_end(&run->transcript);
	if (!engine->err)
		engine->err = conclude(run, engine->pipeline);
}

static int script_status(const struct engine *engine)
{
	const struct script_run *run = (const struct script_run *)engine;

	if (run->transcript.misses)
		return ERROR_DATA;
	return run->command_ended_it ? engine->session->command.status : 0;
}

static void script_free(struct engine *engine)
{
	struct script_run *run = script_of(engine);

	supervisor_free(&run->runner);
	transcript_free(&run->transcript);
	free(run);
}

static const struct engine_ops script_ops = {
	.open_forks = true,
	.open = script_open,
	.try_open = script_try_open,
	.run = script_run,
	.print = script_print,
	.print_end = script_print_end,
	.status = script_status,
	.free = script_free,
};

struct engine *script_new(struct session *session)
{
	struct script_run *run = mem_alloc(sizeof(*run));

	run->engine = (struct engine){ &script_ops, session };
	run->script = &session->request->script;
	return &run->engine;
}
