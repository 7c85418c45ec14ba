#include "lib/run/run.h"

#include <sys/utsname.h>

#include "lib/base/clock.h"
#include "lib/capture/capture.h"
#include "lib/output/console.h"
#include "lib/run/explain.h"
#include "lib/run/print_thread.h"
#include "lib/script/script.h"

struct run {
	struct run_setup setup;
	struct session session;
	struct engine *engine;
	struct utsname host;
};

struct run *run_new(const struct run_setup *setup)
{
	struct run *run = mem_alloc(sizeof(*run));

	run->setup = *setup;
	session_init(&run->session, setup->options, setup->request, setup->warnings);
	run->engine =
		setup->options->steps ? script_new(&run->session) : capture_new(&run->session);
	return run;
}

static void describe_start(struct run *run)
{
	const struct session *s = &run->session;
	struct pipeline_start *start = &run->engine->start;

	uname(&run->host);
	*start = (struct pipeline_start){
		.kernel = run->host.release,
		.hostname = run->host.nodename,
		.arch = arch_host(),
		.symbols = engine_symbol_options(run->engine),
		.pid = s->command.pid,
		.events = s->options->meta ? explain_events(s, false) : NULL,
		.own_events = s->options->meta ? explain_events(s, true) : NULL,
	};
	start->clock_time = session_now(s);
	start->wall_time = clock_read(CLOCK_REALTIME);
}

static struct error *open_engine(struct engine *engine)
{
	engine->opened_at = clock_now();
	return engine->ops->open(engine);
}

/* A forgotten command or --pid is easy to miss, so say what the run watches instead. */
static void tell_of_machine(const struct run_setup *setup)
{
	const struct events *events = &setup->request->events;

	if (!setup->told_of_machine || setup->options->quiet)
		return;
	for (size_t i = 0; !*setup->told_of_machine && i < events->count; i++) {
		const struct target *target = events->items[i]->target;

		if (target->kind != TARGET_ALL || target_names_tasks(target) || target->cpus.count)
			continue;
		console_aside("there is no command or target, so the whole machine is watched");
		*setup->told_of_machine = true;
	}
}

/* Runs once the print thread has started. That thread ends the stream, even after a failure. */
static struct error *run_engine(struct run *run, struct print_thread *printing)
{
	struct engine *engine = run->engine;
	struct command *command = &run->session.command;
	struct error *err = engine->ops->open_forks ? NULL : open_engine(engine);

	if (!err) {
		tell_of_machine(&run->setup);
		describe_start(run);
		err = engine->ops->run(engine);
	}
	if (!command_stop(command))
		console_note("the command, pid %d, may not be signalled, and is left running",
			     command->pid);
	err = print_thread_join(printing, err);
	json_decref(engine->start.events);
	json_decref(engine->start.own_events);
	return err;
}

struct error *run_capture(struct run *run)
{
	struct session *s = &run->session;
	struct engine *engine = run->engine;
	struct print_thread printing;
	struct error *err = session_fork(s);

	if (!err)
		command_guard(&s->command);
	engine->pipeline = pipeline_new(run->setup.options, run->setup.output);
	engine->output_fd = run->setup.output->fd;
	if (!err && engine->ops->open_forks)
		err = open_engine(engine);
	if (!err)
		err = print_thread_start(&printing, engine);
	return err ? pipeline_close(engine->pipeline, err) : run_engine(run, &printing);
}

/* Finds the mistakes in --fields, --where and the like, as a run does once its events are open. */
static struct error *check_stages(struct run *run)
{
	struct pipeline *pipeline = pipeline_new(run->setup.options, run->setup.output);

	run->engine->pipeline = pipeline;
	engine_add_sources(run->engine);

	struct error *err =
		pipeline_check(pipeline, &(struct pipeline_start){ .arch = arch_host() });

	while (pipeline->warnings.first)
		warnings_put(&run->session.warnings, warnings_take(&pipeline->warnings));
	pipeline_free(TAKE(run->engine->pipeline));
	return err;
}

struct error *run_explain(struct run *run)
{
	struct session *s = &run->session;
	struct run_cache *cache = run->setup.cache;
	struct error *err = cache ? run_cache_lend(cache, s) : session_fork(s);

	if (!err)
		err = run->engine->ops->try_open(run->engine) ?: check_stages(run);
	explain_print(&run->setup.output->w, s, err);
	output_line_done(run->setup.output);
	if (cache)
		run_cache_take_back(cache, s);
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
	return run->engine->ops->status(run->engine);
}

void run_free(struct run *run)
{
	struct run_cache closing = { 0 };

	plan_for_each(p, &run->session.plan)
		if (run->setup.cache && !p->skipped)
			run_cache_add(run->setup.cache, p->event);
	if (!run->setup.cache)
		run_cache_add_for_closing(&closing, &run->session);
	run->engine->ops->free(run->engine);

	/* Close the events before the wait, so that no probe slows the command's cleanup. */
	struct command command = run->session.command;

	run->session.command = (struct command){ 0 };
	session_free(&run->session);
	run_cache_free(&closing);

	int survivor = command_find_survivor(&command);

	if (survivor)
		console_note("waiting for the command to end (pid %d); Ctrl-C kills it", survivor);
	command_free(&command);
	free(run);
}
