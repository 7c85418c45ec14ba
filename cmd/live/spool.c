#include "cmd/live/spool.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "lib/base/clock.h"
#include "lib/capture/lint.h"

/*
 * The latest timestamp that had been seen at one moment. A pass that begins
 * SPOOL_HOLD after that moment has every record up to that timestamp. This
 * needs no reading of the records' clock, so it works on any.
 */
struct mark {
	u64 newest, when;
};

static void add_pass(struct printer *printer, struct pass *pass)
{
	for (struct batch *batch; (batch = pass_take(pass));)
		printer_add(printer, batch);
	while (pass->warnings.first)
		warnings_put(&printer->warnings, warnings_take(&pass->warnings));
	printer->now = pass->time;
}

static void lint_rates(const struct spool *spool, struct printer *printer)
{
	plan_for_each(p, &spool->session->plan)
		lint_rate(p, printer->catalog.sources[p - spool->session->plan.events]->samples,
			  printer->now - spool->start.origin, &printer->warnings);
}

static void print_passes(struct spool *spool, struct printer *printer, struct pass *pass)
{
	struct mark mark = { 0 };
	u64 safe = 0;

	for (; pass; pass_free(pass), pass = queue_pop(&spool->queue)) {
		add_pass(printer, pass);
		if (pass->began >= mark.when + SPOOL_HOLD) {
			safe = mark.newest;
			mark = (struct mark){ printer->newest, pass->ended };
			lint_rates(spool, printer);
		}
		printer_release(printer, pass->is_last ? PRINTER_EVERYTHING : safe);
		spool->records = printer->tally.records;
		spool->lost = printer->tally.lost;
		if (printer_is_done(printer) && !atomic_exchange(&spool->satisfied, true))
			eventfd_write(spool->wake_fd, 1);
	}
}

static void print_totals(struct spool *spool, struct printer *printer)
{
	const struct session *s = spool->session;
	struct pass *pass = pass_new();

	pass->time = max_u64(session_now(s), printer->newest);
	gather_loss(s, printer, pass->time, pass);
	gather_counts(s, &printer->catalog, pass->time, pass);
	lint_rates(spool, printer);
	if (!printer->tally.samples && !printer_is_done(printer) && !printer_is_hurried(printer))
		lint_silence(&s->plan, &printer->warnings);
	add_pass(printer, pass);
	pass_free(pass);
	printer_release(printer, PRINTER_EVERYTHING);

	printer->tally.has_status = s->command.ended;
	printer->tally.status = s->command.status;
}

static char *loss_advice(const struct spool *spool)
{
	const struct session *s = spool->session;

	if (spool->ever_full)
		return mem_printf(
			" because the reader was too slow: raise --buffer (now %llu KiB), "
			"or write to a file",
			(u64)spool->queue.limit >> 10);
	return mem_printf(" because a ring was full: raise --pages (now %llu)%s", s->rings.pages,
			  limits_ring_budget(&s->limits) == LIMIT_NONE
				  ? ""
				  : ", and ulimit -l or kernel.perf_event_mlock_kb to make room");
}

static void *spool_main(void *context)
{
	struct spool *spool = context;
	struct printer *printer = spool->call->printer;

	spool->tid = gettid();
	sem_post(&spool->running);

	struct pass *first = queue_pop(&spool->queue);

	while (spool->session->warnings.first)
		warnings_put(&printer->warnings, warnings_take(&spool->session->warnings));
	if (first) {
		printer_start(printer, &spool->start);
		print_passes(spool, printer, first);
		print_totals(spool, printer);
	}

	AUTO_FREE char *advice = first ? loss_advice(spool) : NULL;

	printer->loss_advice = advice;
	spool->err = invocation_finish(spool->call, spool->err);
	spool->finished = true;
	eventfd_write(spool->wake_fd, 1);
	return NULL;
}

/* Filling the address space would end the run, where a full buffer only counts loss. */
static u64 affordable_buffer(u64 wanted)
{
	struct rlimit space;

	return getrlimit(RLIMIT_AS, &space) ? wanted : min_u64(wanted, space.rlim_cur / 4);
}

struct error *spool_start(struct spool *spool, struct invocation *call, struct session *session)
{
	*spool = (struct spool){ call, session, .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	if (spool->wake_fd < 0)
		return error_errno(ERROR_SYSTEM, errno, "cannot make an eventfd");
	queue_init(&spool->queue, affordable_buffer(call->options.buffer), spool->wake_fd);
	sem_init(&spool->running, 0, 0);

	int code = pthread_create(&spool->thread, NULL, spool_main, spool);

	if (code) {
		close(spool->wake_fd);
		return error_hint(error_errno(ERROR_SYSTEM, code, "cannot start a thread"),
				  "raise ulimit -v or ulimit -u");
	}
	while (sem_wait(&spool->running))
		;
	return NULL;
}

struct error *spool_join(struct spool *spool)
{
	pthread_join(spool->thread, NULL);
	sem_destroy(&spool->running);
	queue_free(&spool->queue);
	close(spool->wake_fd);
	json_decref(spool->start.events);
	json_decref(spool->start.own_events);
	return spool->err;
}
