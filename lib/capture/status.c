#include "lib/capture/status.h"

#include "lib/base/clock.h"
#include "lib/host/priority.h"
#include "lib/host/signals.h"
#include "lib/live/total.h"
#include "lib/output/console.h"

#define PERIOD (500 * NS_PER_MS)
#define STACK_SIZE (256 << 10)
#define MIB (1 << 20)

/* While the queue is full no LOST record is drained, so read the lost counts from the fds. */
static u64 count_lost(struct drain *drain)
{
	u64 lost = 0;

	if (queue_is_full(drain->queue))
		plan_for_each(p, &drain->session->plan)
			if (p->attr.read_format & PERF_FORMAT_LOST)
				lost += total_lost_now(p, &drain->session->fds, NO_RING);
	return max_u64(lost, drain->lost);
}

static bool await_stop(struct status *status, u64 time)
{
	u64 deadline = clock_read(CLOCK_REALTIME) + time;
	struct timespec until = { (time_t)(deadline / NS_PER_SECOND),
				  (long)(deadline % NS_PER_SECOND) };

	return !sem_timedwait(&status->stopping, &until);
}

static void *status_main(void *context)
{
	struct status *status = context;
	struct drain *drain = status->drain;
	u64 period = max_u64(PERIOD, drain->session->options->latency), before = 0, lost = 0;

	priority_make_patient();
	status->tid = gettid();
	sem_post(&status->running);
	for (u64 drawn_at = clock_now(); !await_stop(status, period);) {
		u64 records = drain->records, elapsed = clock_now() - drawn_at;

		drawn_at += elapsed;
		if (!drain->drained_at)
			continue;
		lost = max_u64(lost, count_lost(drain));
		console_status(
			"%llu records, %.0f/s, %llu lost, buffer %.1f of %.0f MiB%s", records,
			(double)(records - before) * NS_PER_SECOND / (double)elapsed, lost,
			(double)queue_size(drain->queue) / MIB, (double)drain->queue->limit / MIB,
			signals_stop_level() ? "; Ctrl-C again abandons it" : "");
		before = records;
	}
	return NULL;
}

struct error *status_start(struct status *status, struct drain *drain)
{
	status->drain = drain;
	sem_init(&status->running, 0, 0);
	sem_init(&status->stopping, 0, 0);

	struct error *err = signals_start_thread(&status->thread, STACK_SIZE, status_main, status);

	while (!err && sem_wait(&status->running))
		;
	return err;
}

void status_stop(struct status *status)
{
	if (!status->tid)
		return;
	sem_post(&status->stopping);
	pthread_join(status->thread, NULL);
	sem_destroy(&status->running);
	sem_destroy(&status->stopping);
	status->tid = 0;
}
