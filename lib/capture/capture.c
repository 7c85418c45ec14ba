#include "lib/capture/capture.h"

#include <errno.h>
#include <sys/epoll.h>

#include "lib/base/clock.h"
#include "lib/capture/hotplug.h"
#include "lib/capture/loop.h"
#include "lib/capture/passes.h"
#include "lib/filter/tasks.h"
#include "lib/host/signals.h"
#include "lib/live/probe_misses.h"
#include "lib/output/console.h"

/* Enable the events that follow mappings first, so that the symbolizer's scan misses no change. */
static struct error *start_symbols(struct engine *engine)
{
	struct session *s = engine->session;
	struct pipeline *pipeline = engine->pipeline;
	struct symbolizer_options options = engine_symbol_options(engine);
	struct error *err = fds_enable(&s->fds, &s->plan, START_EARLY);

	pipeline->symbolizer = symbolizer_new(&options, &pipeline->warnings);
	return err;
}

/*
 * An event that was opened enabled has been recording since @opened_at, so the run's origin is
 * @opened_at. Returns that moment on the records' clock, or 0 if there is no such event.
 */
static u64 early_origin(const struct session *s, u64 opened_at)
{
	plan_for_each(p, &s->plan)
		if (p->after_exec || (p->leader == p && !(p->attr.flags & ATTR_DISABLED)))
			return session_now(s) - (clock_now() - opened_at);
	return 0;
}

/* Runs the command to the end of its exec, and opens the events that need its address space. */
static struct error *load_command(struct session *s)
{
	struct error *err = fds_enable(&s->fds, &s->plan, START_AT_ONCE);

	if (!err)
		err = command_exec(&s->command, true);
	return err ? err : session_open_after_exec(s, true);
}

/* Lets the command run, unless a signal to stop came while the events were being opened. */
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

/* Finds a thread that started before the ROLE_THREADS event was enabled, and so has no FORK. */
static struct error *check_threads_of_pid(const struct session *s)
{
	plan_for_each(p, &s->plan) {
		AUTO_NUMBERS struct numbers tids = { 0 };

		if (p->event->role == ROLE_THREADS)
			target_list_threads(p->event->target, &tids);
		for (size_t i = 0; i < tids.count; i++)
			if (!numbers_contain(&p->event->target->subjects, tids.items[i]))
				return filter_later_thread_error(tids.items[i]);
	}
	return NULL;
}

/*
 * Reads the existing names and mappings only after the event that reports their changes is enabled,
 * so that no change is missed. The ROLE_MAPPINGS event is enabled already, so its slow scan of
 * procfs comes first, before any requested event can fill a ring.
 */
static struct error *enable_events(struct capture *capture)
{
	struct session *s = capture->engine.session;
	u64 origin = capture->engine.start.origin;

	drain_existing(&capture->drain, ROLE_MAPPINGS, origin);

	struct error *err = fds_enable(&s->fds, &s->plan, START_AT_ONCE);

	probe_misses_enable(&s->probes);
	if (!s->options->delay)
		drain_note_enabled(&capture->drain);
	drain_existing(&capture->drain, ROLE_REQUESTED, origin);
	return err ?: check_threads_of_pid(s);
}

static struct error *prepare_threads(struct capture *capture)
{
	struct engine *engine = &capture->engine;
	struct session *s = engine->session;
	struct error *err = NULL;

	drain_init(&capture->drain, s, &engine->pipeline->catalog, &engine->queue);
	capture->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (capture->epoll_fd < 0)
		return error_errno(ERROR_SYSTEM, errno, "cannot make an epoll descriptor");
	if (!s->options->quiet && console_wants_status(engine->output_fd))
		err = status_start(&capture->status, &capture->drain);
	session_hide_thread(s, engine->print_tid);
	session_hide_thread(s, capture->status.tid);
	feedback_hide_readers(&capture->feedback, s, engine->output_fd);
	return err;
}

static struct error *capture_open(struct engine *engine)
{
	struct capture *capture = capture_of(engine);
	struct session *s = engine->session;
	struct error *err = prepare_threads(capture) ?: session_open(s);

	if (!err) {
		session_find_clock(s);
		err = start_symbols(engine);
	}
	capture->command_is_loaded = session_opens_after_exec(s) && !signals_stop_level();
	if (!err && capture->command_is_loaded)
		err = load_command(s);
	if (err)
		return err;
	engine_add_sources(engine);

	/* A recording has its events' ids in its header, and a new fd would have a new id. */
	if (!s->options->exact && !format_has(s->options->format, FORMAT_IS_RECORDING))
		s->monitor.reopen = hotplug_reopen;
	s->monitor.context = capture;
	newcomers_init(&capture->newcomers, &s->plan);
	plan_for_each(p, &s->plan)
		capture->watches_execs |= !!p->event->variable;
	return pipeline_check(engine->pipeline, &(struct pipeline_start){ .arch = arch_host() });
}

static struct error *capture_try_open(struct engine *engine)
{
	struct session *s = engine->session;
	struct error *err = session_open(s);

	return !err && session_opens_after_exec(s) ? session_open_after_exec(s, false) : err;
}

static struct error *capture_run(struct engine *engine)
{
	struct capture *capture = capture_of(engine);
	struct session *s = engine->session;
	struct pacer pacer;

	engine->start.origin = early_origin(s, engine->opened_at) ?: engine->start.clock_time;

	struct error *err = enable_events(capture);

	if (err)
		return err;
	loop_watch_fds(capture);
	pacer_start(&pacer, s->rings.pages * s->limits.page_size, !s->options->no_priority);
	err = release_command(s, capture->command_is_loaded) ?: loop_run(capture, &pacer);
	pacer_stop(&pacer);
	return err;
}

static int capture_status(const struct engine *engine)
{
	const struct capture *capture = (const struct capture *)engine;

	return capture->command_ended_it ? engine->session->command.status : 0;
}

static void capture_free(struct engine *engine)
{
	struct capture *capture = capture_of(engine);

	status_stop(&capture->status);
	if (capture->drain.session)
		drain_free(&capture->drain);
	scope_close(&capture->epoll_fd);
	feedback_free(&capture->feedback);
	newcomers_free(&capture->newcomers);
	free(capture->loss_advice);
	free(capture);
}

static const struct engine_ops capture_ops = {
	.open = capture_open,
	.try_open = capture_try_open,
	.run = capture_run,
	.print = passes_print,
	.print_end = passes_print_end,
	.status = capture_status,
	.free = capture_free,
};

struct engine *capture_new(struct session *session)
{
	struct capture *capture = mem_alloc(sizeof(*capture));

	capture->engine = (struct engine){ &capture_ops, session };
	capture->epoll_fd = -1;
	return &capture->engine;
}
