#include "lib/capture/passes.h"

#include "lib/base/clock.h"
#include "lib/capture/execs.h"
#include "lib/capture/loss.h"
#include "lib/diagnose/lint.h"
#include "lib/host/priority.h"
#include "lib/live/counts.h"

static bool can_read_clock(const struct plan *plan)
{
	return plan->has_clock &&
	       (plan->clock == CLOCK_MONOTONIC || plan->clock == CLOCK_MONOTONIC_RAW);
}

/* A record waits for one tick and ORDER_HOLD, or for two ticks if its clock cannot be read. */
u64 passes_tick_period(const struct session *s)
{
	u64 latency = s->options->latency ? s->options->latency : DEFAULT_LATENCY;

	if (can_read_clock(&s->plan) && latency >= 2 * ORDER_HOLD)
		return latency - ORDER_HOLD;
	return max_u64(latency / 2, NS_PER_MS);
}

/*
 * Adds a gap for the time before the events were enabled, and one for the time after they were
 * disabled. Unless the plan has set the records' clock (->has_clock), those two times are only
 * roughly known.
 */
static void add_run_limits(const struct capture *capture, struct pass *pass)
{
	struct pipeline *pipeline = capture->engine.pipeline;
	bool has_clock = capture->engine.session->plan.has_clock;

	if (pass->enabled_at && has_clock)
		pipeline_add_gap(pipeline, (struct gap){ 0, pass->enabled_at });
	if (pass->disabled_at)
		pipeline_add_gap(pipeline, (struct gap){ has_clock ? pass->disabled_at
								   : max_u64(pass->disabled_at,
									     pipeline->newest),
							 GAP_FOR_EVER });
	for (size_t i = 0; pass->sleepers && i < pipeline->catalog.count; i++) {
		struct source *source = pipeline->catalog.sources[i];

		if (source->serves_waits && !strcmp(source->format->name, "sched_switch")) {
			source->sleepers = TAKE(pass->sleepers);
			source->sleeper_count = pass->sleeper_count;
		}
	}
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

static void lint_rates(const struct capture *capture)
{
	const struct plan *plan = &capture->engine.session->plan;
	struct pipeline *pipeline = capture->engine.pipeline;

	plan_for_each(p, plan)
		lint_rate(p, pipeline->catalog.sources[p - plan->events]->samples,
			  pipeline->now - capture->engine.start.origin, &pipeline->warnings);
}

static void print_pass(struct capture *capture, struct pass *pass)
{
	struct progress *progress = &capture->progress;
	struct pipeline *pipeline = capture->engine.pipeline;

	if (capture->watches_execs && execs_warn(&capture->engine, pass))
		capture->watches_execs = false;
	newcomers_introduce(&capture->newcomers, &pipeline->catalog, &capture->engine.session->plan,
			    pass);
	add_pass(pipeline, pass);
	add_run_limits(capture, pass);
	progress->size += pass->size;

	/* When memory is short, a few late records are better than holding many back. */
	bool hold_none =
		pass->is_last || pass->is_partial || progress->size > capture->drain.pass_limit;

	if (pass->began >= progress->when + ORDER_HOLD) {
		*progress = (struct progress){ max_u64(progress->safe, progress->newest),
					       pipeline->newest, pass->ended };
		lint_rates(capture);
	}
	if (can_read_clock(&capture->engine.session->plan) && pass->time > ORDER_HOLD)
		progress->safe = max_u64(progress->safe, pass->time - ORDER_HOLD);
	pipeline_release(pipeline, hold_none ? PIPELINE_EVERYTHING : progress->safe);
	pass_free(pass);
}

static void on_tick(struct capture *capture)
{
	struct drain *drain = &capture->drain;
	struct session *s = drain->session;
	u64 now = session_now(s);

	engine_check_cpus(&capture->engine, false);
	capture->cpus_checked_at = now;
	feedback_check(&capture->feedback, &capture->engine.pipeline->warnings);
	if (!s->command.pid && monitor_tasks_gone(&s->monitor, &s->plan, &s->fds))
		engine_request_end(&capture->engine);
	if (queue_size(drain->queue))
		return;
	if (atomic_exchange(&capture->print_is_raised, false))
		priority_lower();
	drain_rings(drain);
}

/* A run without a command must notice that its tasks have gone, whatever the latency. */
static void start_ticking(struct capture *capture)
{
	const struct session *s = capture->engine.session;

	capture->tick_period = passes_tick_period(s);
	if (!s->command.pid && monitor_follows_tasks(&s->plan))
		capture->tick_period = min_u64(capture->tick_period, NS_PER_SECOND);
	capture->tick_at = clock_now() + capture->tick_period;
}

u64 passes_print(struct engine *engine, struct pass *pass)
{
	struct capture *capture = capture_of(engine);

	if (!capture->tick_period)
		start_ticking(capture);
	if (pass)
		print_pass(capture, pass);
	if (clock_now() >= capture->tick_at) {
		capture->tick_at = clock_now() + capture->tick_period;
		on_tick(capture);
	}
	return capture->tick_at;
}

/* Whether the kernel made no sample, as opposed to making some that were lost or left unprinted. */
static bool was_silent(const struct pipeline *pipeline)
{
	const struct ledger *ledger = &pipeline->ledger;

	return !pipeline->tally.samples && !ledger_totals(ledger) && !ledger->lost &&
	       !ledger->is_uncounted && !pipeline_is_done(pipeline) &&
	       !pipeline_is_hurried(pipeline);
}

static void print_totals(struct capture *capture)
{
	const struct session *s = capture->engine.session;
	struct pipeline *pipeline = capture->engine.pipeline;
	struct pass *pass = pass_new();

	pass->time = max_u64(session_now(s), pipeline->newest);
	engine_check_cpus(&capture->engine, true);
	loss_settle(s, pipeline, pass->time);
	counts_gather(s, &pipeline->catalog, pass->time, pass);
	lint_rates(capture);
	if (s->command.started && was_silent(pipeline))
		lint_silence(&s->plan, s->options->exact, &pipeline->warnings);
	add_pass(pipeline, pass);
	pass_free(pass);
	pipeline_release(pipeline, PIPELINE_EVERYTHING);
	engine_tally_command(&capture->engine);
}

static char *loss_advice(const struct drain *drain, const struct ledger *ledger)
{
	const struct session *s = drain->session;
	u64 kib = drain->queue->limit >> 10;

	if (ledger->missed_hits && ledger->missed_hits >= ledger->lost)
		return mem_strdup(" because the kernel passed over hits of a probe");
	if (drain->ever_full && drain->queue->limit < s->options->buffer)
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

void passes_print_end(struct engine *engine)
{
	struct capture *capture = capture_of(engine);

	/* When memory is short, emptying the rings takes several passes. */
	while (!drain_is_finished(&capture->drain)) {
		drain_finish(&capture->drain);
		print_pass(capture, queue_pop(&engine->queue, QUEUE_FOR_EVER));
	}
	print_totals(capture);
	engine->pipeline->loss_advice = capture->loss_advice =
		loss_advice(&capture->drain, &engine->pipeline->ledger);
	status_stop(&capture->status);
}
