#include "lib/run/print_thread.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "lib/base/clock.h"
#include "lib/capture/feedback.h"
#include "lib/capture/loss.h"
#include "lib/diagnose/lint.h"
#include "lib/host/priority.h"
#include "lib/host/signals.h"
#include "lib/live/counts.h"
#include "lib/output/console.h"

/*
 * A record becomes visible in its ring a little after it is stamped: some
 * microseconds, unless its virtual CPU is paused. It has this long to show up.
 */
#define ORDER_HOLD (20 * NS_PER_MS)

/* With this many bytes queued, the thread's priority is raised, in case it lacks a CPU. */
#define BACKLOG (8 << 20)

/* A thread's default stack follows ulimit -s, which may be more than can be mapped. */
#define STACK_SIZE (4 << 20)

/* How far the records are known to be complete, and so may be printed. */
struct progress {
	u64 safe;

	/*
	 * The latest timestamp that had been seen at one moment. A pass that begins ORDER_HOLD
	 * after that moment has every record up to that timestamp, whatever the records' clock.
	 */
	u64 newest, when;
	size_t size; /* of the passes since that moment */
};

static bool can_read_clock(const struct plan *plan)
{
	return plan->has_clock &&
	       (plan->clock == CLOCK_MONOTONIC || plan->clock == CLOCK_MONOTONIC_RAW);
}

/* A record waits for one tick and ORDER_HOLD, or for two ticks if its clock cannot be read. */
u64 print_thread_tick(const struct session *s)
{
	u64 latency = s->options->latency ? s->options->latency : DEFAULT_LATENCY;

	if (can_read_clock(&s->plan) && latency >= 2 * ORDER_HOLD)
		return latency - ORDER_HOLD;
	return max_u64(latency / 2, NS_PER_MS);
}

static void add_pass(struct pipeline *pipeline, struct pass *pass)
{
	for (struct batch *batch; (batch = pass_take(pass));)
		pipeline_add(pipeline, batch);
	while (pass->warnings.first)
		warnings_put(&pipeline->warnings, warnings_take(&pass->warnings));
	if (pass->has_gap)
		ledger_mark_uncounted(&pipeline->ledger);
	pipeline->now = pass->time;
}

static void lint_rates(const struct print_thread *printing)
{
	const struct plan *plan = &printing->drain.session->plan;
	struct pipeline *pipeline = printing->pipeline;

	plan_for_each(p, plan)
		lint_rate(p, pipeline->catalog.sources[p - plan->events]->samples,
			  pipeline->now - printing->start.origin, &pipeline->warnings);
}

static void end_capture(struct print_thread *printing)
{
	if (!atomic_exchange(&printing->wants_end, true))
		eventfd_write(printing->wake_fd, 1);
}

static void print_pass(struct print_thread *printing, struct pass *pass, struct progress *progress)
{
	struct pipeline *pipeline = printing->pipeline;

	add_pass(pipeline, pass);
	progress->size += pass->size;

	/* When memory is short, a few late records are better than holding many back. */
	bool hold_none =
		pass->is_last || pass->is_partial || progress->size > printing->drain.pass_limit;

	if (pass->began >= progress->when + ORDER_HOLD) {
		*progress = (struct progress){ max_u64(progress->safe, progress->newest),
					       pipeline->newest, pass->ended };
		lint_rates(printing);
	}
	if (can_read_clock(&printing->drain.session->plan) && pass->time > ORDER_HOLD)
		progress->safe = max_u64(progress->safe, pass->time - ORDER_HOLD);
	pipeline_release(pipeline, hold_none ? PIPELINE_EVERYTHING : progress->safe);
	if (pipeline_is_done(pipeline))
		end_capture(printing);
	pass_free(pass);
}

/* This waits for the first tick, by when the shell has started the rest of the pipeline. */
static void warn_of_reader(struct print_thread *printing)
{
	if (!printing->warned_of_reader)
		feedback_warn(&printing->drain.session->plan, printing->output_fd,
			      &printing->pipeline->warnings);
	printing->warned_of_reader = true;
}

static void check_cpus(struct print_thread *printing, bool is_last)
{
	struct session *s = printing->drain.session;
	struct pipeline *pipeline = printing->pipeline;

	if (monitor_check_cpus(&s->monitor, &s->plan, is_last, &pipeline->warnings))
		ledger_mark_uncounted(&pipeline->ledger);
}

static void on_tick(struct print_thread *printing)
{
	struct drain *drain = &printing->drain;
	struct session *s = drain->session;

	warn_of_reader(printing);
	check_cpus(printing, false);
	if (!s->command.pid && monitor_tasks_gone(&s->monitor, &s->plan, &s->fds))
		end_capture(printing);
	if (queue_size(&drain->queue))
		return;
	if (atomic_exchange(&printing->is_raised, false))
		priority_lower();
	drain_rings(drain);
}

static void print_passes(struct print_thread *printing, struct pass *pass)
{
	struct drain *drain = &printing->drain;
	struct progress progress = { 0 };
	u64 tick = print_thread_tick(drain->session);

	/* A run without a command must notice that its tasks have gone, whatever the latency. */
	if (!drain->session->command.pid && monitor_follows_tasks(&drain->session->plan))
		tick = min_u64(tick, NS_PER_SECOND);

	u64 tick_at = clock_now() + tick;

	for (;; pass = queue_pop(&drain->queue, tick_at)) {
		if (pass)
			print_pass(printing, pass, &progress);
		else if (queue_is_spent(&drain->queue))
			break;
		if (clock_now() >= tick_at) {
			tick_at = clock_now() + tick;
			on_tick(printing);
		}
	}
	while (!drain_is_finished(drain)) {
		drain_finish(drain);
		print_pass(printing, queue_pop(&drain->queue, QUEUE_FOR_EVER), &progress);
	}
}

/* Whether the kernel made no sample, as opposed to making some that were lost or left unprinted. */
static bool was_silent(const struct pipeline *pipeline)
{
	const struct ledger *ledger = &pipeline->ledger;

	return !pipeline->tally.samples && !ledger_totals(ledger) && !ledger->lost &&
	       !ledger->is_uncounted && !pipeline_is_done(pipeline) &&
	       !pipeline_is_hurried(pipeline);
}

static void print_totals(struct print_thread *printing)
{
	const struct session *s = printing->drain.session;
	struct pipeline *pipeline = printing->pipeline;
	struct pass *pass = pass_new();

	pass->time = max_u64(session_now(s), pipeline->newest);
	warn_of_reader(printing);
	check_cpus(printing, true);
	loss_settle(s, pipeline, pass->time);
	counts_gather(s, &pipeline->catalog, pass->time, pass);
	lint_rates(printing);
	if (s->command.started && was_silent(pipeline))
		lint_silence(&s->plan, s->options->exact, &pipeline->warnings);
	add_pass(pipeline, pass);
	pass_free(pass);
	pipeline_release(pipeline, PIPELINE_EVERYTHING);

	pipeline->tally.has_status = s->command.started && s->command.ended;
	pipeline->tally.status = s->command.status;
}

static char *loss_advice(const struct drain *drain)
{
	const struct session *s = drain->session;
	u64 kib = drain->queue.limit >> 10;

	if (drain->ever_full && drain->queue.limit < s->options->buffer)
		return mem_printf(" because memory was short: raise ulimit -v, which leaves the "
				  "buffer %llu KiB",
				  kib);
	if (drain->ever_full)
		return mem_printf(
			" because the reader was too slow: raise --buffer (now %llu KiB), "
			"or write to a file",
			kib);
	return mem_printf(" because a ring was full: raise --pages (now %llu)%s%s", s->rings.pages,
			  limits_ring_budget(&s->limits) == LIMIT_NONE
				  ? ""
				  : ", and ulimit -l or kernel.perf_event_mlock_kb to make room",
			  s->options->no_priority ? ", or drop --no-priority" : "");
}

static void *print_thread_main(void *context)
{
	struct print_thread *printing = context;
	struct pipeline *pipeline = printing->pipeline;
	struct session *s = printing->drain.session;

	printing->tid = gettid();
	sem_post(&printing->running);
	priority_make_patient();

	struct pass *first = queue_pop(&printing->drain.queue, QUEUE_FOR_EVER);
	AUTO_FREE char *advice = NULL;

	while (s->warnings.first)
		warnings_put(&pipeline->warnings, warnings_take(&s->warnings));
	if (first) {
		pipeline_start(pipeline, &printing->start);
		print_passes(printing, first);
		print_totals(printing);
		pipeline->loss_advice = advice = loss_advice(&printing->drain);
	}
	status_stop(&printing->status);
	printing->err = pipeline_close(pipeline, printing->err);
	return NULL;
}

struct error *print_thread_start(struct print_thread *printing, struct pipeline *pipeline,
				 struct session *session, int output_fd)
{
	struct error *err = NULL;

	*printing = (struct print_thread){ pipeline, .output_fd = output_fd,
					   .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	if (printing->wake_fd < 0)
		return error_errno(ERROR_SYSTEM, errno, "cannot make an eventfd");
	drain_init(&printing->drain, session, &pipeline->catalog, printing->wake_fd);
	sem_init(&printing->running, 0, 0);
	if (!session->options->quiet && console_wants_status(output_fd))
		err = status_start(&printing->status, &printing->drain);
	if (!err)
		err = signals_start_thread(&printing->thread, STACK_SIZE, print_thread_main,
					   printing);
	if (err) {
		status_stop(&printing->status);
		drain_free(&printing->drain);
		close(printing->wake_fd);
		return err;
	}
	while (sem_wait(&printing->running))
		;
	return NULL;
}

void print_thread_help(struct print_thread *printing)
{
	if (!printing->drain.session->options->no_priority && !printing->is_raised &&
	    queue_size(&printing->drain.queue) > BACKLOG)
		printing->is_raised = priority_raise(printing->tid);
}

struct error *print_thread_join(struct print_thread *printing)
{
	pthread_join(printing->thread, NULL);
	sem_destroy(&printing->running);
	drain_free(&printing->drain);
	close(printing->wake_fd);
	json_decref(printing->start.events);
	json_decref(printing->start.own_events);
	return printing->err;
}
