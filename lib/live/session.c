#include "lib/live/session.h"

#include <string.h>
#include <sys/stat.h>

#include "lib/base/clock.h"
#include "lib/diagnose/lint.h"
#include "lib/host/cpus.h"
#include "lib/host/procfs.h"
#include "lib/host/workload.h"
#include "lib/live/attach.h"
#include "lib/live/counts.h"
#include "lib/live/default_clock.h"
#include "lib/live/open.h"
#include "lib/live/probe_semaphore.h"
#include "lib/live/saved_ids.h"
#include "lib/live/variable.h"
#include "lib/plan/own_events.h"

/*
 * With more threads than THREAD_RINGS_MAX, or too little memory to give each THREAD_RING_PAGES_MIN,
 * the threads share one ring per CPU, since small rings overflow too easily.
 */
#define THREAD_RINGS_MAX 256
#define THREAD_RING_PAGES_MIN 16

static bool is_stdout(const char *path)
{
	struct stat named, standard;

	if (!strcmp(path, "-"))
		return true;
	return !stat(path, &named) && !fstat(STDOUT_FILENO, &standard) && !S_ISCHR(named.st_mode) &&
	       named.st_dev == standard.st_dev && named.st_ino == standard.st_ino;
}

void session_init(struct session *s, const struct options *options, const struct request *request,
		  struct warnings *warnings)
{
	*s = (struct session){ .options = options, .request = request };
	getrlimit(RLIMIT_NOFILE, &s->old_fd_limit);
	numbers_add(&s->own_tids, getpid());
	copies_make(&s->copies, &request->events);
	while (warnings && warnings->first)
		warnings_put(&s->warnings, warnings_take(warnings));
}

struct error *session_fork(struct session *s)
{
	const struct options *options = s->options;
	bool to_file = options->output && !is_stdout(options->output);

	return options->command.count ? command_fork(&s->command, options->command.items, !to_file)
				      : NULL;
}

static struct error *resolve_targets(struct session *s)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < s->copies.events.count; i++) {
		for (struct event *event = s->copies.events.items[i]; event && !err;
		     event = event->fallback)
			err = target_resolve(event->target, s->command.pid);
	}
	return err;
}

static struct error *check_children(const struct session *s)
{
	for (size_t i = 0; i < s->copies.targets.count; i++)
		if (s->copies.targets.items[i]->pids.count)
			return NULL;
	if (!s->options->target.children || s->options->target.pids.count)
		return NULL;
	return error_hint(error_new(ERROR_REQUEST, "--children needs the processes of --pid"),
			  "add --pid, or leave it out: a command's children are followed anyway");
}

/* An offline CPU can have a ring, and a task's events, so that they are ready when it comes. */
static void choose_cpus(struct session *s)
{
	AUTO_NUMBERS struct numbers offline = { 0 };
	struct perf_call call = perf_dummy_call();

	numbers_copy(&s->cpus, &s->online);
	if (!s->options->exact && s->online.count < cpus_possible())
		cpus_offline(CPUS_ROOT, &offline);
	for (size_t i = 0; i < offline.count; i++) {
		call.cpu = offline.items[i];
		if (!perf_try(&call))
			numbers_add(&s->cpus, call.cpu);
	}
	numbers_sort(&s->cpus);
}

/* An offline CPU that the user has named is left for the kernel to refuse. */
static void mark_offline_slots(struct session *s)
{
	plan_for_each(p, &s->plan)
		plan_for_each_slot(slot, p)
			fds_at(&s->fds, slot)->awaits_cpu = !p->event->target->cpus.count &&
							    numbers_contain(&s->cpus, slot->cpu) &&
							    !numbers_contain(&s->online, slot->cpu);
}

static struct error *check_aux_event(const struct planned *p, const struct options *options)
{
	if (p->attr.flags & ATTR_WRITE_BACKWARD)
		return error_hint(
			error_field(error_new(ERROR_REQUEST,
					      "its PMU has an AUX area, which cannot be "
					      "drained beside a ring that is written over"),
				    "write_backward"),
			"leave write_backward out; for snapshots of the trace, give a "
			"member of its group aux_sample_size");
	if (format_has(options->format, FORMAT_IS_RECORDING) && !p->overwrites_aux)
		return error_hint(error_new(ERROR_REQUEST, "its PMU has an AUX area, whose bytes "
							   "the format perf.data would lose"),
				  "use --format json, or perf record");
	return NULL;
}

static struct error *check_aux(struct session *s)
{
	bool any_has_aux = false;

	plan_for_each(p, &s->plan) {
		struct error *err = p->event->has_aux ? check_aux_event(p, s->options) : NULL;

		if (err)
			return event_blame(p->event, err);
		any_has_aux |= p->event->has_aux;
	}
	if (s->options->aux_pages && !any_has_aux)
		error_hint(warnings_add(&s->warnings,
					"aux_pages does nothing, since no event is on "
					"a PMU with an AUX area"),
			   "leave it out; --pages is the size of a ring");
	return NULL;
}

static struct error *make_plan(struct session *s)
{
	const struct options *options = s->options;
	u64 affordable = limits_ring_budget(&s->limits) / (THREAD_RING_PAGES_MIN + 1);
	struct plan_options wishes = {
		.exact = options->exact,
		.unordered = options->unordered,
		.include_self = options->include_self,
		.symbols = options->symbols,
		.needed_fields = options->needed_fields,
		.delayed = options->delay,
		.format_lost = !options->exact && perf_supports(0, PERF_FORMAT_LOST),
		.shares_samples = perf_shares_samples,
		.per = options->per,
		.online = &s->cpus,
		.max_thread_rings =
			options->pages ? THREAD_RINGS_MAX : min_u64(THREAD_RINGS_MAX, affordable),
	};

	struct error *err = plan_build(&s->plan, &s->copies.events, &wishes);

	if (!err)
		err = fds_init(&s->fds, &s->plan);
	if (!err)
		mark_offline_slots(s);
	if (!err)
		err = variable_place_all(s, false, false);

	/* The events that open after the exec are placed now too, to refuse a bad symbol early. */
	return err ? err : variable_place_all(s, true, false);
}

struct error *session_replace(struct session *s, size_t index, struct error *reason)
{
	const struct event *event = s->copies.events.items[index];

	fds_free(&s->fds);
	plan_free(&s->plan);
	if (event->fallback) {
		event_warn_of_fallback(event, reason, &s->warnings);
		error_free(reason);
	} else {
		warnings_put(&s->warnings, error_context(reason, "skipped"));
	}
	copies_drop(&s->copies, index);
	return probe_set_define(&s->probes, &s->copies, &s->warnings) ?: make_plan(s);
}

static struct filter_facts filter_facts(const struct session *s)
{
	return (struct filter_facts){ s->command.pid, s->options, s->self_filter };
}

/* Opens the events again, so that they cover the threads that started during the first opening. */
static struct error *catch_up(struct session *s, struct opening *opening)
{
	AUTO(attach_free) struct attach attach = { 0 };

	s->may_miss_threads = !attach_open(&attach, &s->plan, &s->cpus);
	if (s->may_miss_threads) {
		error_hint(warnings_add(opening->warnings, "threads kept starting while the events "
							   "were opened, and some may be missed"),
			   "watch fewer events or a --cgroup, or raise ulimit -Hn and ulimit -l");
		return NULL;
	}
	fds_free(&s->fds);
	plan_free(&s->plan);

	struct error *err = make_plan(s) ?: probe_set_prepare(&s->probes, &s->plan);

	if (err)
		return err;
	attach_hand_over(&attach, &s->plan, &s->fds);
	warnings_free(opening->warnings);
	*opening->warnings = (struct warnings){ 0 };
	return open_events(&s->plan, opening);
}

static struct error *open_phase(struct session *s, bool after_exec, struct planned **replace)
{
	AUTO(warnings_free) struct warnings warnings = { 0 };
	struct opening opening = { after_exec, &s->fds, filter_facts(s), &warnings };
	struct error *err = after_exec ? NULL : probe_set_prepare(&s->probes, &s->plan);

	if (!err)
		err = open_events(&s->plan, &opening);
	if (!err && !after_exec && !s->options->exact && !s->options->explain &&
	    attach_is_needed(&s->plan))
		err = catch_up(s, &opening);
	*replace = opening.replace;
	while (!err && warnings.first)
		warnings_put(&s->warnings, warnings_take(&warnings));
	return err ? err
		   : rings_map(&s->rings, &s->plan, &s->fds, after_exec, s->options->pages,
			       s->options->aux_pages, &s->limits);
}

void session_hide_thread(struct session *s, int tid)
{
	if (tid)
		numbers_add(&s->own_tids, tid);
}

static void watch_threads_of_pid(struct session *s)
{
	struct filter_facts facts = filter_facts(s);
	AUTO_NUMBERS struct numbers pids = { 0 };

	for (size_t i = 0; i < s->copies.events.count; i++)
		filter_list_unfollowed(s->copies.events.items[i], &facts, &pids);
	if (pids.count)
		own_events_add_threads(&s->copies.events, &s->copies.targets,
				       s->command.pid ? NULL : &pids);
}

struct error *session_plan(struct session *s)
{
	struct error *err = resolve_targets(s) ?: check_children(s);

	if (!err && s->options->tracefs)
		err = saved_ids_check(s->request->sources.tracefs, &s->copies.events);
	if (err)
		return err;
	cpus_online(CPUS_ROOT, &s->online);
	choose_cpus(s);
	monitor_init(&s->monitor, &s->online);
	s->limits = *limits_of_host();
	s->self_filter = filter_hiding(&s->own_tids);
	if (!s->options->exact)
		own_events_add(
			&s->copies.events, &s->copies.targets,
			&(struct own_needs){
				.mappings = s->options->follows_tasks,
				.is_recording = format_has(s->options->format, FORMAT_IS_RECORDING),
				.has_command = s->command.pid,
			});
	if (!s->options->exact && options_pair(s->options))
		own_events_add_switches(&s->copies.events, &s->copies.targets, &s->online);
	if (!s->options->exact)
		watch_threads_of_pid(s);
	err = resolve_targets(s); /* now those of the added events */
	return err ?: make_plan(s) ?: check_aux(s);
}

struct error *session_vet(struct session *s)
{
	const struct strings *command = &s->options->command;

	if (command->count && !(s->command.path = workload_find_program(command->items[0])))
		return NULL;
	s->command.pid = command->count ? getpid() : 0;

	struct error *err = session_plan(s);
	struct filter_facts facts = filter_facts(s);

	plan_for_each(p, &s->plan)
		if (!err)
			err = event_blame(p->event, filter_build(p, &facts));
	s->command.pid = 0;
	return err;
}

struct error *session_open(struct session *s)
{
	struct error *err =
		probe_set_define(&s->probes, &s->copies, &s->warnings) ?: session_plan(s);
	struct planned *replace = NULL;

	while (!err && (err = open_phase(s, false, &replace)) && replace)
		err = session_replace(s, replace - s->plan.events, err);
	if (!err)
		probe_set_watch(&s->probes, &s->plan, &s->warnings);
	if (!err)
		counts_lint_per(&s->plan, s->options->per, &s->warnings);
	if (!err)
		lint_plan(&s->plan,
			  &(struct lint_facts){ .delayed = s->options->delay,
						.symbols = s->options->symbols,
						.program = s->command.path },
			  &s->warnings);
	return err;
}

bool session_opens_after_exec(const struct session *s)
{
	plan_for_each(p, &s->plan)
		if (p->after_exec)
			return true;
	return false;
}

struct error *session_open_after_exec(struct session *s, bool loaded)
{
	struct error *err = loaded ? variable_place_all(s, true, true) : NULL;
	struct planned *replace;

	if (!err && loaded)
		probe_semaphores_raise(&s->plan, s->command.pid, &s->warnings);
	return err ? err : open_phase(s, true, &replace);
}

void session_find_clock(struct session *s)
{
	s->clock_offset = s->plan.has_clock ? -procfs_time_offset(PROCFS, s->plan.clock)
					    : default_clock_offset();
}

u64 session_now(const struct session *s)
{
	return clock_read(s->plan.has_clock ? s->plan.clock : CLOCK_MONOTONIC_RAW) +
	       s->clock_offset;
}

void session_free(struct session *s)
{
	command_free(&s->command);
	rings_free(&s->rings);
	fds_free(&s->fds);
	monitor_free(&s->monitor);
	numbers_free(&s->own_tids);
	plan_free(&s->plan);
	copies_free(&s->copies);
	probe_set_free(&s->probes);
	setrlimit(RLIMIT_NOFILE, &s->old_fd_limit);
	numbers_free(&s->online);
	numbers_free(&s->cpus);
	warnings_free(&s->warnings);
	free(s->self_filter);
}
