#include "lib/run/run.h"

#include <sys/utsname.h>

#include "lib/base/clock.h"
#include "lib/capture/capture.h"
#include "lib/capture/gather.h"
#include "lib/host/signals.h"
#include "lib/output/console.h"
#include "lib/run/explain.h"
#include "lib/script/script.h"

struct run {
	struct run_setup setup;
	struct session session;
	struct print_thread printing;
	struct capture capture;
	struct script_run *script; /* in place of the two above, if the request has steps */
	struct utsname host;
};

struct run *run_new(const struct run_setup *setup)
{
	struct run *run = mem_alloc(sizeof(*run));

	run->setup = *setup;
	session_init(&run->session, setup->options, setup->request, setup->warnings);
	if (setup->options->steps)
		run->script = script_new(&run->session, &setup->request->script);
	return run;
}

static struct symbolizer_options symbol_options(const struct session *s)
{
	struct symbolizer_options options = { .live = true, .same_kernel = true };

	plan_for_each(p, &s->plan)
		options.everyone |= p->event->role == ROLE_MAPPINGS && p->attr.flags & ATTR_MMAP &&
				    p->event->target->kind == TARGET_ALL;
	return options;
}

/* The symbolizer surveys the running processes once their changes are being followed. */
static struct error *start_symbols(struct session *s, struct pipeline *pipeline)
{
	struct symbolizer_options options = symbol_options(s);
	struct error *err = fds_enable(&s->fds, &s->plan, START_EARLY);

	pipeline->symbolizer = symbolizer_new(&options, &pipeline->warnings);
	return err;
}

/* An event that is not opened disabled has been live since @opened_at, and the run with it. */
static u64 early_origin(const struct session *s, u64 opened_at)
{
	plan_for_each(p, &s->plan)
		if (p->after_exec || (p->leader == p && !(p->attr.flags & ATTR_DISABLED)))
			return session_now(s) - (clock_now() - opened_at);
	return 0;
}

static void describe_start(struct run *run, u64 opened_at)
{
	const struct session *s = &run->session;
	struct pipeline_start *start = &run->printing.start;
	u64 origin = early_origin(s, opened_at);

	uname(&run->host);
	*start = (struct pipeline_start){
		.kernel = run->host.release,
		.hostname = run->host.nodename,
		.arch = arch_host(),
		.symbols = symbol_options(s),
		.pid = s->command.pid,
		.events = s->options->meta ? explain_events(s, false) : NULL,
		.own_events = s->options->meta ? explain_events(s, true) : NULL,
	};
	start->clock_time = session_now(s);
	start->wall_time = clock_read(CLOCK_REALTIME);
	start->origin = origin ? origin : start->clock_time;
}

/* Takes the command through its exec, under the events that are open, and opens the rest. */
static struct error *load_command(struct session *s)
{
	struct error *err = fds_enable(&s->fds, &s->plan, START_AT_ONCE);

	if (!err)
		err = command_exec(&s->command, true);
	return err ? err : session_open_after_exec(s, true);
}

/* A request to stop may have come while the events were opening. Then the command never runs. */
static struct error *release_command(struct session *s, bool is_loaded)
{
	if (!s->command.pid)
		return NULL;
	if (signals_stop_level())
		error_hint(warnings_add(&s->warnings, "a signal came before the command had "
						      "started, so it was not run"),
			   "run it again");
	else if (is_loaded)
		command_resume(&s->command);
	else
		return command_exec(&s->command, false);
	return NULL;
}

/*
 * What tasks already have is read once the event that asks is following their changes, so that
 * nothing falls between. perf2json's own started early, so its long scan lets no ring fill.
 */
static struct error *enable_events(struct run *run)
{
	struct session *s = &run->session;
	struct print_thread *printing = &run->printing;

	drain_existing(&printing->drain, ROLE_MAPPINGS, printing->start.origin);

	struct error *err = fds_enable(&s->fds, &s->plan, START_AT_ONCE);

	probe_misses_enable(&s->probes);
	drain_existing(&printing->drain, ROLE_REQUESTED, printing->start.origin);
	return err;
}

/* Nothing has run if this fails. */
static struct error *start(struct run *run)
{
	struct session *s = &run->session;
	struct pipeline *pipeline = run->printing.pipeline;
	u64 opened_at = clock_now();

	session_hide_thread(s, run->printing.tid);
	session_hide_thread(s, run->printing.status.tid);

	struct error *err = session_open(s);

	if (!err) {
		session_find_clock(s);
		err = start_symbols(s, pipeline);
	}

	bool loads = session_opens_after_exec(s) && !signals_stop_level();

	if (!err && loads)
		err = load_command(s);
	if (err)
		return err;
	gather_sources(s, &pipeline->catalog);
	err = pipeline_check(pipeline, &(struct pipeline_start){ .arch = arch_host() });
	if (err)
		return err;
	describe_start(run, opened_at);
	err = enable_events(run);
	capture_prepare(&run->capture);
	return err ? err : release_command(s, loads);
}

/* The print thread has started. It prints the stream's last lines, even if this fails. */
static struct error *capture_and_print(struct run *run)
{
	struct command *command = &run->session.command;
	struct error *err = capture_init(&run->capture, &run->session, &run->printing);

	if (!err)
		err = start(run);
	if (!err)
		err = capture_run(&run->capture);
	capture_free(&run->capture);
	if (!command_stop(command))
		console_note("the command, pid %d, may not be signalled, and is left running",
			     command->pid);
	run->printing.err = err;
	queue_close(&run->printing.drain.queue);
	return print_thread_join(&run->printing);
}

static struct error *open_script(struct run *run, bool trial)
{
	struct error *err = session_plan(&run->session);
	size_t replace;

	while (!err && (err = script_open(run->script, trial, &replace)) && replace != NO_EVENT)
		err = session_replace(&run->session, replace, err);
	return err;
}

static struct error *capture_script(struct run *run, struct pipeline *pipeline)
{
	struct session *s = &run->session;
	struct pipeline_start *start = &run->printing.start;
	u64 opened_at = clock_now();
	struct error *err = open_script(run, false);

	while (s->warnings.first)
		warnings_put(&pipeline->warnings, warnings_take(&s->warnings));
	if (err)
		return err;

	/* Finding the clock takes ioctls, which a script makes only if it must. */
	if (script_has_times(run->script))
		session_find_clock(s);
	gather_sources(s, &pipeline->catalog);
	describe_start(run, opened_at);
	start->origin = start->clock_time - (clock_now() - opened_at);
	start->wall_time = script_has_times(run->script) ? start->wall_time : 0;
	err = script_capture(run->script, pipeline, start, run->setup.output->fd);
	json_decref(start->events);
	json_decref(start->own_events);
	return err;
}

struct error *run_capture(struct run *run)
{
	struct session *s = &run->session;
	struct error *err = session_fork(s);

	if (!err)
		command_guard(&s->command);

	struct pipeline *pipeline = pipeline_new(run->setup.options, run->setup.output);

	if (!err && run->script)
		return pipeline_close(pipeline, capture_script(run, pipeline));
	if (!err)
		err = print_thread_start(&run->printing, pipeline, s, run->setup.output->fd);
	return err ? pipeline_close(pipeline, err) : capture_and_print(run);
}

struct error *run_explain(struct run *run)
{
	struct session *s = &run->session;
	struct holds *holds = run->setup.holds;
	struct error *err = holds ? holds_lend(holds, s) : session_fork(s);

	if (!err)
		err = run->script ? open_script(run, true) : session_open(s);
	if (!err && !run->script && session_opens_after_exec(s))
		err = session_open_after_exec(s, false);
	explain_print(&run->setup.output->w, s, err);
	output_line_done(run->setup.output);
	if (holds)
		holds_take_back(holds, s);
	return err;
}

void run_explain_failure(const struct run_setup *setup, const struct error *err)
{
	AUTO(session_free) struct session session = { 0 };

	session_init(&session, setup->options, setup->request, setup->warnings);
	explain_print(&setup->output->w, &session, err);
}

struct error *run_vet(const struct run_setup *setup)
{
	AUTO(session_free) struct session session = { 0 };

	session_init(&session, setup->options, setup->request, NULL);

	AUTO_ERROR struct error *err = session_vet(&session);

	return err && err->kind == ERROR_REQUEST ? TAKE(err) : NULL;
}

int run_status(const struct run *run)
{
	if (run->script)
		return script_status(run->script);
	return run->capture.command_ended_it ? run->session.command.status : 0;
}

void run_free(struct run *run)
{
	plan_for_each(p, &run->session.plan)
		if (run->setup.holds && !p->skipped)
			holds_add(run->setup.holds, p->event);
	script_free(run->script);
	session_free(&run->session);
	free(run);
}
