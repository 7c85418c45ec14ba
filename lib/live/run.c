/*
 * The main job. This thread starts the run, drains the rings, keeps the timers
 * and takes the signals. It never writes to stdout; see print_thread.h.
 */
#include "lib/live/run.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>

#include "lib/base/clock.h"
#include "lib/host/priority.h"
#include "lib/host/signals.h"
#include "lib/live/explain.h"
#include "lib/live/monitor.h"
#include "lib/live/open.h"
#include "lib/live/print_thread.h"
#include "lib/output/console.h"

/* Every ring is drained this often, so that a lone record does not wait for a watermark. */
#define TICK ORDER_HOLD
#define STATUS_PERIOD (500 * NS_PER_MS)
#define CPU_CHECK_PERIOD NS_PER_SECOND

/* See pace(). */
#define PACE (NS_PER_MS / 2)
#define PACED_RING_MIN (512 << 10)

/* In bytes: a queue that the print thread has fallen behind on, and the most counts that wait for
 * room. */
#define BACKLOG (8 << 20)
#define WAITING_COUNTS_MAX (16 << 20)

#define NEVER (~0ULL)

struct run {
	struct run_setup setup;
	struct pipeline *pipeline;
	struct session session;
	struct print_thread printing;
	struct monitor monitor;
	struct utsname host;
	const struct catalog *catalog;
	struct pass *pass; /* being gathered */
	int epoll_fd, output_fd;

	u64 end_at, enable_at, count_at, tasks_at, cpus_at, status_at;
	u64 status_records;
	u64 drained_at;
	bool stopping;
	bool command_ended_it;
	bool is_prompt, printing_raised;
};

static void watch_fd(struct run *run, int fd, u32 events)
{
	epoll_ctl(run->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ events, { .fd = fd } });
}

static void obey_signals(struct run *run)
{
	signals_clear_fd();
	if (signals_dump_wanted() && run->pass)
		gather_rings(&run->session, run->catalog, true, run->pass);
	run->stopping |= signals_urgency() >= URGENCY_STOP;

	/* Ctrl-C reaches the command too; if it died of that, it did not end by itself. */
	if (!run->stopping && run->session.command.pid && command_poll(&run->session.command))
		run->stopping = run->command_ended_it = true;
}

static void await_news(struct run *run, u64 until)
{
	struct epoll_event events[64];
	u64 now = clock_now(), ignored;
	int ms = until > now ? (int)((until - now + NS_PER_MS - 1) / NS_PER_MS) : 1;
	int count = epoll_wait(run->epoll_fd, events, ARRAY_SIZE(events), ms);

	for (int i = 0; i < count; i++) {
		int fd = events[i].data.fd;

		if (fd == signals_fd())
			obey_signals(run);
		else if (fd == run->printing.wake_fd)
			eventfd_read(fd, (eventfd_t *)&ignored);
		else if (events[i].events & (EPOLLHUP | EPOLLERR))
			epoll_ctl(run->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
		run->stopping |= fd == run->output_fd;
	}
	run->stopping |= run->printing.satisfied;
}

/* Whether the timer at *@at has run out; if so, it is set again for @period, or for never. */
static bool is_due(u64 *at, u64 period)
{
	u64 now = *at == NEVER ? 0 : clock_now();

	if (now < *at)
		return false;
	*at = !period ? NEVER : now - *at < period ? *at + period : now + period;
	return true;
}

static void show_status(struct run *run, const char *advice)
{
	u64 records = run->printing.records;

	if (!is_due(&run->status_at, STATUS_PERIOD))
		return;
	console_status("%llu records, %llu/s, %llu lost, buffer %.1f of %.0f MiB%s", records,
		       (records - run->status_records) * NS_PER_SECOND / STATUS_PERIOD,
		       run->printing.lost, (double)queue_size(&run->printing.queue) / (1 << 20),
		       (double)run->printing.queue.limit / (1 << 20), advice);
	run->status_records = records;
}

/*
 * With wakeup_events, a ring wakes us for next to nothing, and if the scheduler
 * is traced, our own waking makes the next record. A large ring can wait a little.
 */
static void pace(struct run *run, const struct pass *pass)
{
	u64 ring_size = run->session.rings.pages * run->session.limits.page_size;

	if (ring_size >= PACED_RING_MIN && pass->size < ring_size / 16 &&
	    pass->began - run->drained_at < PACE)
		usleep(PACE / 1000);
	run->drained_at = clock_now();
}

static void drain(struct run *run)
{
	struct pass *pass = run->pass;

	pass->time = session_now(&run->session);
	pass->began = clock_now();
	gather_rings(&run->session, run->catalog, false, pass);
	pass->ended = clock_now();
	pace(run, pass);
	queue_push(&run->printing.queue, pass);
	run->pass = pass_new();

	/* A backlog may mean that the target leaves the print thread no CPU. */
	if (!run->printing_raised && queue_size(&run->printing.queue) > BACKLOG) {
		priority_raise(run->printing.tid);
		run->printing_raised = true;
	}
}

static struct error *capture(struct run *run)
{
	struct session *s = &run->session;
	struct error *err = NULL;

	while (!run->stopping && !err) {
		/* Counts have no ring to wait in, so they wait in the next pass. */
		if (is_due(&run->count_at, s->options->interval) &&
		    run->pass->size < WAITING_COUNTS_MAX)
			gather_counts(s, run->catalog, session_now(s), run->pass);
		if (queue_is_full(&run->printing.queue))
			run->printing.ever_full = true;
		else
			drain(run);
		await_news(run, min_u64(min_u64(clock_now() + TICK, run->end_at),
					min_u64(run->enable_at, run->count_at)));
		if (is_due(&run->enable_at, 0))
			err = open_enable(&s->plan, START_DELAYED);
		if (is_due(&run->cpus_at, CPU_CHECK_PERIOD))
			monitor_check_cpus(&run->monitor, &s->plan, &run->pass->warnings);
		if (is_due(&run->end_at, 0) ||
		    (is_due(&run->tasks_at, TICK) && monitor_tasks_gone(&run->monitor, &s->plan)))
			run->stopping = true;
		show_status(run, "");
	}
	return err;
}

static struct symbolizer_options symbol_options(const struct session *s)
{
	struct symbolizer_options options = { .live = true, .same_kernel = true };

	plan_for_each(p, &s->plan)
		options.everyone |=
			p->event->role == ROLE_MAPPINGS && p->event->target->kind == TARGET_ALL;
	return options;
}

/* The symbolizer surveys the running processes once their changes are being followed. */
static struct error *start_symbols(struct run *run)
{
	struct symbolizer_options options = symbol_options(&run->session);
	struct error *err = open_enable(&run->session.plan, START_EARLY);
	struct pipeline *pipeline = run->pipeline;

	pipeline->symbolizer = symbolizer_new(&options, &pipeline->warnings);
	return err;
}

static void describe_start(struct run *run, u64 origin)
{
	const struct session *s = &run->session;
	bool meta = s->options->meta;

	uname(&run->host);
	run->printing.start = (struct pipeline_start){
		.kernel = run->host.release,
		.hostname = run->host.nodename,
		.arch = arch_host(),
		.symbols = symbol_options(s),
		.pid = s->command.pid,
		.events = meta ? session_events_json(s, false) : NULL,
		.own_events = meta ? session_events_json(s, true) : NULL,
	};
	run->printing.start.clock_time = session_now(s);
	run->printing.start.wall_time = clock_read(CLOCK_REALTIME);
	run->printing.start.origin = origin ? origin : run->printing.start.clock_time;
}

static void set_timers(struct run *run)
{
	const struct options *options = run->session.options;
	bool status = !options->quiet && console_wants_status(run->output_fd);
	u64 now = clock_now();

	run->end_at = options->duration ? now + options->duration : NEVER;
	run->enable_at = options->delay ? now + options->delay : NEVER;
	run->count_at = options->interval ? now + options->interval : NEVER;
	run->tasks_at = run->session.command.pid ? NEVER : now;
	run->cpus_at = now + CPU_CHECK_PERIOD;
	run->status_at = status ? now + STATUS_PERIOD : NEVER;
}

/* An event that is not opened disabled has been live since then, and the run with it. */
static u64 early_origin(const struct session *s, u64 opened_at)
{
	plan_for_each(p, &s->plan)
		if (p->after_exec || (p->leader == p && !(p->attr.flags & ATTR_DISABLED)))
			return session_now(s) - (clock_now() - opened_at);
	return 0;
}

/* Takes the command through its exec, under the events that are open, and opens the rest. */
static struct error *load_command(struct session *s)
{
	struct error *err = open_enable(&s->plan, START_AT_ONCE);

	if (!err)
		err = command_exec(&s->command, true);
	return err ? err : session_open_after_exec(s, true);
}

/* Nothing has run if this fails. */
static struct error *start(struct run *run)
{
	struct session *s = &run->session;
	u64 opened_at = clock_now();
	struct error *err = session_open(s, run->printing.tid);
	bool hold = session_opens_after_exec(s);

	if (!err)
		err = start_symbols(run);
	if (!err && hold)
		err = load_command(s);
	if (err)
		return err;

	gather_sources(s, &run->pipeline->catalog);
	run->catalog = &run->pipeline->catalog;
	for (size_t i = 0; i < s->rings.count; i++)
		if (s->rings.items[i].header && !s->rings.items[i].backward)
			watch_fd(run, s->rings.items[i].fd, EPOLLIN);
	monitor_init(&run->monitor);
	run->is_prompt = priority_make_prompt();
	describe_start(run, early_origin(s, opened_at));

	err = open_enable(&s->plan, START_AT_ONCE);
	if (!err && hold)
		command_resume(&s->command);
	else if (!err && s->command.pid)
		err = command_exec(&s->command, false);
	if (err)
		return err;
	set_timers(run);
	run->pass = pass_new();
	gather_existing(s, run->catalog, run->printing.start.origin, run->pass);
	return NULL;
}

/* The last drain goes into the queue even if that is full. */
static void stop(struct run *run)
{
	struct session *s = &run->session;

	open_disable(&s->plan);
	monitor_check_cpus(&run->monitor, &s->plan, &run->pass->warnings);
	gather_rings(s, run->catalog, true, run->pass);
	run->pass->is_last = true;
	drain(run);
	pass_free(TAKE(run->pass));
	for (size_t i = 0; i < s->rings.count; i++)
		if (s->rings.items[i].header)
			epoll_ctl(run->epoll_fd, EPOLL_CTL_DEL, s->rings.items[i].fd, NULL);
}

static struct error *run_with_print_thread(struct run *run)
{
	struct error *err;

	run->output_fd = run->setup.output->fd;
	run->status_at = NEVER;
	watch_fd(run, signals_fd(), EPOLLIN);
	watch_fd(run, run->printing.wake_fd, EPOLLIN);
	watch_fd(run, run->output_fd, 0);
	err = start(run);
	if (!err) {
		err = capture(run);
		stop(run);
	}
	epoll_ctl(run->epoll_fd, EPOLL_CTL_DEL, run->output_fd, NULL);
	if (run->is_prompt)
		priority_make_ordinary();
	if (!command_stop(&run->session.command))
		console_note("the command, pid %d, may not be signalled, and is left running",
			     run->session.command.pid);
	run->stopping = true;
	run->printing.err = err;
	queue_close(&run->printing.queue);

	while (!run->printing.finished) {
		await_news(run, clock_now() + STATUS_PERIOD);
		if (queue_size(&run->printing.queue))
			show_status(run, signals_urgency() ? "; Ctrl-C again abandons it" : "");
	}
	return print_thread_join(&run->printing);
}

struct run *run_new(const struct run_setup *setup)
{
	struct run *run = mem_alloc(sizeof(*run));

	run->setup = *setup;
	run->epoll_fd = -1;
	session_init(&run->session, setup->options, setup->request, setup->warnings);
	return run;
}

struct error *run_capture(struct run *run)
{
	struct error *err = session_fork(&run->session);

	run->pipeline = pipeline_new(run->setup.options, run->setup.output);
	if (!err && (run->epoll_fd = epoll_create1(EPOLL_CLOEXEC)) < 0)
		err = error_errno(ERROR_SYSTEM, errno, "cannot make an epoll descriptor");
	if (!err)
		err = print_thread_start(&run->printing, run->pipeline, &run->session);
	return err ? pipeline_close(run->pipeline, err) : run_with_print_thread(run);
}

struct error *run_explain(struct run *run)
{
	struct session *s = &run->session;
	struct error *err = session_fork(s);

	if (!err)
		err = session_open(s, 0);
	if (!err && session_opens_after_exec(s))
		err = session_open_after_exec(s, false);
	explain_print(&run->setup.output->w, s, err);
	output_line_done(run->setup.output);
	return err;
}

void run_explain_failure(const struct run_setup *setup, const struct error *err)
{
	AUTO(session_free) struct session session = { 0 };

	session_init(&session, setup->options, setup->request, setup->warnings);
	explain_print(&setup->output->w, &session, err);
}

int run_status(const struct run *run)
{
	return run->command_ended_it ? run->session.command.status : 0;
}

void run_free(struct run *run)
{
	plan_for_each(p, &run->session.plan)
		if (run->setup.holds && !p->skipped)
			holds_add(run->setup.holds, p->event);
	scope_close(&run->epoll_fd);
	monitor_free(&run->monitor);
	session_free(&run->session);
	free(run);
}
