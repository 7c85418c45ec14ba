#include "lib/capture/loop.h"

#include <limits.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "lib/base/clock.h"
#include "lib/capture/passes.h"
#include "lib/host/priority.h"
#include "lib/host/signals.h"
#include "lib/live/probe_misses.h"

#define NEVER (~0ULL)

/* With this many bytes queued, the print thread may lack a CPU, and its priority is raised. */
#define BACKLOG (8 << 20)

struct timer {
	u64 at;
	u64 period; /* 0 for a timer that fires once */
};

static struct timer timer_after(u64 time, u64 period)
{
	return (struct timer){ time ? clock_now() + time : NEVER, period };
}

/* Whether @timer has expired. If so, a periodic timer is set again. */
static bool timer_is_due(struct timer *timer, u64 now)
{
	if (now < timer->at)
		return false;
	if (!timer->period)
		timer->at = NEVER;
	else
		timer->at = (now - timer->at < timer->period ? timer->at : now) + timer->period;
	return true;
}

static void watch_fd(struct capture *capture, int fd, u32 events)
{
	epoll_ctl(capture->epoll_fd, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){ events, { .fd = fd } });
}

void loop_watch_rings(struct capture *capture)
{
	const struct session *s = capture->engine.session;

	for (size_t i = 0; i < s->rings.count; i++)
		if (s->rings.items[i].header && !s->rings.items[i].backward)
			watch_fd(capture, s->rings.items[i].fd, EPOLLIN);
}

void loop_watch_fds(struct capture *capture)
{
	watch_fd(capture, signals_fd(), EPOLLIN);
	watch_fd(capture, capture->engine.wake_fd, EPOLLIN);
	watch_fd(capture, capture->engine.output_fd, 0);
	loop_watch_rings(capture);
}

static void obey_signals(struct capture *capture)
{
	struct command *command = &capture->engine.session->command;

	signals_clear_fd();
	if (signals_dump_wanted())
		drain_dump(&capture->drain);

	/* Ctrl-C reaches the command too. A command that died of Ctrl-C did not end the run. */
	bool ended = command->pid && command_poll(command);

	capture->stopping |= signals_stop_level() >= STOP_FLUSH;
	if (ended && !capture->stopping)
		capture->stopping = capture->command_ended_it = true;
}

static int milliseconds_until(u64 time)
{
	u64 now = clock_now();

	if (time == NEVER)
		return -1;
	return time > now ? (int)min_u64((time - now + NS_PER_MS - 1) / NS_PER_MS, INT_MAX) : 1;
}

static void await_wakeup(struct capture *capture, u64 until)
{
	struct engine *engine = &capture->engine;
	struct epoll_event events[64];
	int count = epoll_wait(capture->epoll_fd, events, ARRAY_SIZE(events),
			       milliseconds_until(until));
	eventfd_t ignored;

	if (count < 0)
		obey_signals(capture);
	for (int i = 0; i < count; i++) {
		int fd = events[i].data.fd;

		if (fd == signals_fd())
			obey_signals(capture);
		else if (fd == engine->wake_fd)
			eventfd_read(fd, &ignored);
		else if (events[i].events & (EPOLLHUP | EPOLLERR))
			epoll_ctl(capture->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
		capture->stopping |= fd == engine->output_fd;
	}
	capture->stopping |= engine->wants_end;
}

/* A watermark beyond half of the ring wakes this thread too late, or never. */
static bool needs_polling(const struct session *s)
{
	plan_for_each(p, &s->plan)
		if (p->attr.flags & ATTR_WATERMARK &&
		    p->attr.wakeup_events > s->rings.pages * s->limits.page_size / 2)
			return true;
	return false;
}

static void raise_print_thread_if_behind(struct capture *capture)
{
	struct engine *engine = &capture->engine;

	if (!engine->session->options->no_priority && !capture->print_is_raised &&
	    queue_size(&engine->queue) > BACKLOG)
		capture->print_is_raised = priority_raise(engine->print_tid);
}

struct error *loop_run(struct capture *capture, struct pacer *pacer)
{
	struct session *s = capture->engine.session;
	struct drain *drain = &capture->drain;
	u64 tick = needs_polling(s) ? passes_tick_period(s) : 0;
	struct timer end = timer_after(s->options->duration, 0);
	struct timer enable = timer_after(s->options->delay, 0);
	struct timer counts = timer_after(s->options->interval, s->options->interval);
	struct timer poll = timer_after(tick, tick);
	struct error *err = NULL;

	drain_begin(drain);
	obey_signals(capture);
	while (!capture->stopping && !err) {
		await_wakeup(capture,
			     min_u64(min_u64(end.at, enable.at), min_u64(counts.at, poll.at)));

		u64 now = clock_now();

		if (timer_is_due(&enable, now)) {
			err = fds_enable(&s->fds, &s->plan, START_DELAYED);
			probe_misses_enable(&s->probes);
			drain_note_enabled(drain);
		}
		if (timer_is_due(&end, now) || capture->stopping)
			break;
		if (timer_is_due(&counts, now))
			drain_counts(drain);
		timer_is_due(&poll, now);

		size_t size = drain_rings(drain);

		raise_print_thread_if_behind(capture);
		pacer_turn(pacer, now, size);
	}
	drain_note_disabling(drain);
	probe_misses_disable(&s->probes);
	fds_disable(&s->fds);
	drain_finish(drain);
	return err;
}
