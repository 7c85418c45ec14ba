#include "lib/live/print_thread.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "lib/base/clock.h"
#include "lib/diagnose/lint.h"
#include "lib/host/signals.h"

/* It is fixed, since the default follows ulimit -s, which may be more than can be mapped. */
#define STACK_SIZE (4 << 20)

/*
 * The latest timestamp that had been seen at one moment. A pass that begins
 * ORDER_HOLD after that moment has every record up to that timestamp. This
 * needs no reading of the records' clock, so it works on any.
 */
struct mark {
	u64 newest, when;
};

static void add_pass(struct pipeline *pipeline, struct pass *pass)
{
	for (struct batch *batch; (batch = pass_take(pass));)
		pipeline_add(pipeline, batch);
	while (pass->warnings.first)
		warnings_put(&pipeline->warnings, warnings_take(&pass->warnings));
	pipeline->now = pass->time;
}

static void lint_rates(const struct print_thread *printing, struct pipeline *pipeline)
{
	plan_for_each(p, &printing->session->plan)
		lint_rate(p, pipeline->catalog.sources[p - printing->session->plan.events]->samples,
			  pipeline->now - printing->start.origin, &pipeline->warnings);
}

static void print_passes(struct print_thread *printing, struct pipeline *pipeline,
			 struct pass *pass)
{
	struct mark mark = { 0 };
	u64 safe = 0;

	for (; pass; pass_free(pass), pass = queue_pop(&printing->queue)) {
		add_pass(pipeline, pass);
		if (pass->began >= mark.when + ORDER_HOLD) {
			safe = mark.newest;
			mark = (struct mark){ pipeline->newest, pass->ended };
			lint_rates(printing, pipeline);
		}
		pipeline_release(pipeline, pass->is_last ? PIPELINE_EVERYTHING : safe);
		printing->records = pipeline->tally.records;
		printing->lost = pipeline->ledger.lost;
		if (pipeline_is_done(pipeline) && !atomic_exchange(&printing->satisfied, true))
			eventfd_write(printing->wake_fd, 1);
	}
}

static void print_totals(struct print_thread *printing, struct pipeline *pipeline)
{
	const struct session *s = printing->session;
	struct pass *pass = pass_new();

	pass->time = max_u64(session_now(s), pipeline->newest);
	gather_loss(s, pipeline, pass->time, pass);
	gather_counts(s, &pipeline->catalog, pass->time, pass);
	lint_rates(printing, pipeline);
	if (!pipeline->tally.samples && !pipeline_is_done(pipeline) &&
	    !pipeline_is_hurried(pipeline))
		lint_silence(&s->plan, &pipeline->warnings);
	add_pass(pipeline, pass);
	pass_free(pass);
	pipeline_release(pipeline, PIPELINE_EVERYTHING);

	pipeline->tally.has_status = s->command.ended;
	pipeline->tally.status = s->command.status;
}

static char *loss_advice(const struct print_thread *printing)
{
	const struct session *s = printing->session;

	if (printing->ever_full)
		return mem_printf(
			" because the reader was too slow: raise --buffer (now %llu KiB), "
			"or write to a file",
			(u64)printing->queue.limit >> 10);
	return mem_printf(" because a ring was full: raise --pages (now %llu)%s", s->rings.pages,
			  limits_ring_budget(&s->limits) == LIMIT_NONE
				  ? ""
				  : ", and ulimit -l or kernel.perf_event_mlock_kb to make room");
}

static void *print_thread_main(void *context)
{
	struct print_thread *printing = context;
	struct pipeline *pipeline = printing->pipeline;

	printing->tid = gettid();
	sem_post(&printing->running);

	struct pass *first = queue_pop(&printing->queue);

	while (printing->session->warnings.first)
		warnings_put(&pipeline->warnings, warnings_take(&printing->session->warnings));
	if (first) {
		pipeline_start(pipeline, &printing->start);
		print_passes(printing, pipeline, first);
		print_totals(printing, pipeline);
	}

	AUTO_FREE char *advice = first ? loss_advice(printing) : NULL;

	pipeline->loss_advice = advice;
	printing->err = pipeline_close(pipeline, printing->err);
	printing->finished = true;
	eventfd_write(printing->wake_fd, 1);
	return NULL;
}

/* Filling the address space would end the run, where a full buffer only counts loss. */
static u64 affordable_buffer(u64 wanted)
{
	struct rlimit space;

	return getrlimit(RLIMIT_AS, &space) ? wanted : min_u64(wanted, space.rlim_cur / 4);
}

struct error *print_thread_start(struct print_thread *printing, struct pipeline *pipeline,
				 struct session *session)
{
	*printing = (struct print_thread){ pipeline, session,
					   .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	if (printing->wake_fd < 0)
		return error_errno(ERROR_SYSTEM, errno, "cannot make an eventfd");
	queue_init(&printing->queue, affordable_buffer(session->options->buffer),
		   printing->wake_fd);
	sem_init(&printing->running, 0, 0);

	struct error *err =
		signals_start_thread(&printing->thread, STACK_SIZE, print_thread_main, printing);

	if (err) {
		close(printing->wake_fd);
		return err;
	}
	while (sem_wait(&printing->running))
		;
	return NULL;
}

struct error *print_thread_join(struct print_thread *printing)
{
	pthread_join(printing->thread, NULL);
	sem_destroy(&printing->running);
	queue_free(&printing->queue);
	close(printing->wake_fd);
	json_decref(printing->start.events);
	json_decref(printing->start.own_events);
	return printing->err;
}
