#include "lib/live/probe_misses.h"

#include <errno.h>

#include "lib/event/event_probe.h"
#include "lib/host/perf_call.h"
#include "lib/host/procfs.h"
#include "lib/probe/args.h"
#include "lib/probe/kernel.h"

#define URETPROBE_DEPTH 64

/* Counts the calls of one probe's function, or of all the matches of a uretprobe's glob. */
struct call_counter {
	const struct planned *first;
	struct trace_format *format; /* of the tracepoint that counts the calls */
	struct numbers members;	     /* indexes in the plan */
	struct numbers calls;	     /* fds */
	struct numbers returns;	     /* fds; used if a filter hides returns from the members */
	u64 pending;		     /* how many calls may still have been running at the end */
};

/*
 * The kernel cuts each string at 4 KiB, so it takes two to pass the limit of a payload. From Linux
 * 6.12, and in some updates of older kernels, it cuts a uprobe's strings to fit.
 */
static bool may_be_too_large(const struct event *event)
{
	return event->spec->definition && event->spec->points.method != METHOD_KERNEL &&
	       probe_args_strings(event->spec) > 1 &&
	       (event->probe == PROBE_KERNEL || probe_kernel_is_before("6.12"));
}

bool probe_misses_reads_count(const struct event *event)
{
	return event->spec &&
	       (event->spec->points.method == METHOD_KERNEL || may_be_too_large(event));
}

static bool is_watched(const struct planned *p)
{
	const struct event *event = p->event;

	return probe_misses_reads_count(event) && !p->skipped && !event->stays_disabled &&
	       !p->leader->event->stays_disabled && (!event->filter || event->spec->definition);
}

/* Opens counters of the tracepoint @id wherever @p is open. Returns 0 or the errno. */
static int open_counters(const struct planned *p, u64 id, struct numbers *fds)
{
	const u64 kept =
		ATTR_INHERIT | ATTR_INHERIT_THREAD | ATTR_REMOVE_ON_EXEC | ATTR_EXCLUDE_USER;
	struct perf_call call = perf_dummy_call();

	call.attr.type = PERF_TYPE_TRACEPOINT;
	call.attr.config = id;
	if (p->event->probe == PROBE_KERNEL && !(p->attr.flags & ATTR_EXCLUDE_KERNEL))
		call.attr.flags &= ~ATTR_EXCLUDE_KERNEL;
	call.attr.flags |= (p->attr.flags & kept) | (p->leader->attr.flags & ATTR_ENABLE_ON_EXEC);
	call.is_cgroup = p->event->target->kind == TARGET_CGROUP;
	plan_for_each_slot(slot, p) {
		if (p->per_cpu && slot > p->slots && slot->subject == slot[-1].subject)
			continue;
		call.pid = slot->subject;
		call.cpu = p->per_cpu ? -1 : slot->cpu;

		int fd = perf_open(&call);

		if (fd >= 0)
			numbers_add(fds, fd);
		else if (fd != -ESRCH)
			return -fd;
	}
	return 0;
}

static struct error *add_member(struct probe_set *set, struct call_counter *counter,
				const struct plan *plan, const struct planned *p)
{
	const struct probe_points *points = &p->event->spec->points;
	struct error *err = probe_table_open(&set->table, p->event->probe);
	AUTO_FREE char *twin = NULL;
	struct event entry = *p->event;

	entry.spec = &(struct probe){ 0 };
	if (!err && entry.probe == PROBE_KERNEL)
		err = probe_table_define(&set->table, &entry, &twin, &counter->format);
	entry.attr.config &= ~1ULL;
	for (size_t i = 0; !err && i < points->count; i++) {
		AUTO_FREE char *definition = NULL;

		entry.attr.config2 = points->items[i].offset;
		if (point_is_used(points, &points->items[i]))
			err = probe_table_define(&set->table, &entry, &definition,
						 &counter->format);
	}
	if (!err)
		numbers_add(&counter->members, (int)(p - plan->events));
	return err;
}

static struct error *open_counter(struct call_counter *counter, const struct plan *plan)
{
	int code = open_counters(counter->first, counter->format->id, &counter->calls);

	for (size_t i = 0; !code && counter->first->event->filter && i < counter->members.count;
	     i++) {
		const struct planned *p = &plan->events[counter->members.items[i]];

		code = open_counters(p, p->event->spec->id, &counter->returns);
	}
	return code ? error_errno(ERROR_SYSTEM, code, "cannot count the function's calls") : NULL;
}

static void close_all(struct numbers *fds)
{
	for (size_t i = 0; i < fds->count; i++)
		close(fds->items[i]);
	numbers_free(fds);
}

void probe_misses_watch(struct probe_set *set, const struct plan *plan, struct warnings *warnings)
{
	struct call_counter *counter = NULL;
	struct error *err = NULL;

	plan_for_each(p, plan) {
		if (err || !is_watched(p))
			continue;
		if (!counter || !p->event->glob || may_be_too_large(p->event) ||
		    may_be_too_large(counter->first->event) ||
		    p->event->glob != counter->first->event->glob) {
			counter = MEM_PUSH(set->counters, set->counter_count);
			counter->first = p;
		}
		err = add_member(set, counter, plan, p);
	}
	for (size_t i = 0; !err && i < set->counter_count; i++)
		err = open_counter(&set->counters[i], plan);
	if (!err)
		return;
	probe_misses_free(set);
	error_context(err,
		      "returns that are nested more than %d deep, and hits with over 8 KiB of "
		      "strings, will be missed unnoticed",
		      URETPROBE_DEPTH);
	warnings_put(warnings, err);
}

static void switch_all(const struct numbers *fds, unsigned long request)
{
	for (size_t i = 0; i < fds->count; i++)
		ioctl(fds->items[i], request, 0);
}

/* Calls are enabled after returns and disabled before them, so no return falsely seems missed. */
void probe_misses_enable(const struct probe_set *set)
{
	for (size_t i = 0; i < set->counter_count; i++) {
		const struct call_counter *counter = &set->counters[i];
		const struct planned *leader = counter->first->leader;

		if (leader->start != START_NEVER || leader->attr.flags & ATTR_ENABLE_ON_EXEC)
			continue;
		switch_all(&counter->returns, PERF_IOC_ENABLE);
		switch_all(&counter->calls, PERF_IOC_ENABLE);
	}
}

void probe_misses_disable(const struct probe_set *set)
{
	for (size_t i = 0; i < set->counter_count; i++) {
		struct call_counter *counter = &set->counters[i];
		const struct target *target = counter->first->event->target;

		switch_all(&counter->calls, PERF_IOC_DISABLE);
		counter->pending = target_is_task(target) ? 0 : URETPROBE_DEPTH;
		for (size_t n = 0; target_is_task(target) && n < target->subjects.count; n++)
			counter->pending += procfs_alive(PROCFS, target->subjects.items[n]);
	}
}

static u64 read_all(const struct numbers *fds)
{
	u64 sum = 0, value;

	for (size_t i = 0; i < fds->count; i++)
		if (read(fds->items[i], &value, sizeof(value)) == sizeof(value))
			sum += value;
	return sum;
}

/* Which of the @count hits a filter or a period would have kept is not known. */
static void report_too_large(const struct planned *p, u64 count, const struct source *source,
			     struct ledger *ledger, struct warnings *warnings)
{
	if (!p->event->filter && p->attr.sample_period == 1 && !(p->attr.flags & ATTR_FREQ))
		ledger_add_missed_hits(ledger, source, count);
	else
		ledger_mark_uncounted(ledger);
	error_hint(
		event_blame(p->event, warnings_add(warnings,
						   "the kernel dropped %llu hit%s with over 8 KiB "
						   "of strings",
						   count, count > 1 ? "s" : "")),
		"fetch the start of each string, as in +0($arg1):char[64]");
}

static void compare_calls(const struct call_counter *counter, const struct catalog *catalog,
			  struct ledger *ledger, struct warnings *warnings)
{
	u64 calls = read_all(&counter->calls), returns = read_all(&counter->returns);

	for (size_t i = 0; !counter->first->event->filter && i < counter->members.count; i++) {
		const struct source *source = catalog->sources[counter->members.items[i]];

		if (!source->counted)
			return;
		returns += source->count + source->marks;
	}
	if (may_be_too_large(counter->first->event)) {
		if (calls > returns)
			report_too_large(counter->first, calls - returns,
					 catalog->sources[counter->members.items[0]], ledger,
					 warnings);
		return;
	}
	if (calls <= URETPROBE_DEPTH || calls <= returns + counter->pending)
		return;

	struct error *warning = warnings_add(
		warnings,
		"%llu of %llu calls%s have no return: the kernel misses those that are nested more "
		"than %d deep, and others may still be running, or have left by exit, exec or "
		"longjmp",
		calls - returns, calls, counter->members.count > 1 ? " in its glob" : "",
		URETPROBE_DEPTH);

	error_hint(event_blame(counter->first->event, warning),
		   "the function's exits could not be probed; put a uprobe: on the instruction "
		   "after its call");
}

/* Before Linux 5.14, a fetch that faults counts as a miss of every kprobe at that address. */
static void report_misses_or_faults(const struct planned *p, u64 count, struct ledger *ledger,
				    struct warnings *warnings)
{
	ledger_mark_uncounted(ledger);
	error_hint(
		event_blame(p->event,
			    warnings_add(warnings,
					 "the kernel may have missed up to %llu hit%s of the probe",
					 count, count > 1 ? "s" : "")),
		"before Linux 5.14, a fetch from unreadable memory counts as a miss too");
}

/*
 * The kernel counts missed hits over all tasks, so they are exact loss only for an event that
 * samples every hit on every CPU.
 */
static void report_kprobe(const struct planned *p, u64 missed, const struct source *source,
			  struct ledger *ledger, struct warnings *warnings)
{
	const struct event *event = p->event;
	bool is_exact = event->target->kind == TARGET_ALL && !event->target->cpus.count &&
			!event->filter && p->attr.sample_period == 1 &&
			!(p->attr.flags & ATTR_FREQ);

	if (is_exact)
		ledger_add_missed_hits(ledger, source, missed);
	else
		ledger_mark_uncounted(ledger);
	error_hint(
		event_blame(event,
			    warnings_add(warnings, "the kernel missed %llu hit%s of the probe%s",
					 missed, missed > 1 ? "s" : "",
					 is_exact ? "" : ", counted over all tasks")),
		"%s",
		probe_is_return(event)
			? "a kretprobe follows 4096 calls at once; probe a function that fewer "
			  "tasks wait in"
			: "a kprobe cannot fire while one is being handled; probe a function that "
			  "interrupts and the tracer do not call");
}

void probe_misses_settle(const struct probe_set *set, const struct plan *plan,
			 const struct catalog *catalog, struct ledger *ledger,
			 struct warnings *warnings)
{
	for (size_t i = 0; i < set->counter_count; i++)
		compare_calls(&set->counters[i], catalog, ledger, warnings);
	plan_for_each(p, plan) {
		const struct event *event = p->event;
		struct source *source = catalog->sources[p - plan->events];

		/*
		 * The count is unknown if some hits were not read, since any of them may be a mark.
		 */
		if (source->points && source->points->has_marks && source->count != source->samples)
			source->counted = false;
		if (event->probe != PROBE_KERNEL || !event->spec || !event->spec->definition)
			continue;

		u64 missed = probe_table_missed(&set->table, probe_set_format(event));

		if (missed && probe_kernel_is_before("5.14"))
			report_misses_or_faults(p, missed, ledger, warnings);
		else if (missed)
			report_kprobe(p, missed, source, ledger, warnings);
	}
}

void probe_misses_free(struct probe_set *set)
{
	for (size_t i = 0; i < set->counter_count; i++) {
		close_all(&set->counters[i].calls);
		close_all(&set->counters[i].returns);
		numbers_free(&set->counters[i].members);
		trace_format_free(set->counters[i].format);
	}
	free(TAKE(set->counters));
	set->counter_count = 0;
}
