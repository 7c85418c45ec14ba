#include "lib/live/probe_set.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "lib/event/event_probe.h"
#include "lib/host/perf_call.h"
#include "lib/live/probe_method.h"
#include "lib/live/probe_misses.h"
#include "lib/live/probe_refusal.h"
#include "lib/live/probe_semaphore.h"

/* The kernel's own errno for an instruction that it cannot probe. */
#define ENOTSUPP 524

/* What event->spec points to in a run, once the probe is defined or left to the probe PMU. */
struct defined_probe {
	struct probe spec; /* its arguments belong to the request */
	struct trace_format *kernels, *format;
};

const struct trace_format *probe_set_format(const struct event *event)
{
	return ((const struct defined_probe *)event->spec)->kernels;
}

static struct defined_probe *take_over(struct probe_set *set, struct event *event)
{
	struct defined_probe *defined = mem_alloc(sizeof(*defined));

	defined->spec = *event->spec;
	defined->spec.is_settled = true;
	event->spec = &defined->spec;
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers. */
	return *MEM_PUSH(set->items, set->count) = defined;
}

static struct error *define(struct probe_set *set, struct event *event)
{
	struct defined_probe *defined = take_over(set, event);
	struct error *err =
		probe_method_choose(event)
			?: probe_table_define(&set->table, event, &defined->spec.definition,
					      &defined->kernels);

	if (err)
		return err;
	defined->spec.id = defined->kernels->id;
	probe_method_read_format(event, defined->kernels);
	if (event->format || event->spec->points.adds_caller)
		err = probe_format(event->spec, probe_is_return(event), defined->kernels,
				   &defined->format);
	if (!defined->format)
		return err;
	event->format = defined->format;

	/* The kernel's filter compares a bit field unsigned, although the output shows its sign. */
	for (size_t i = 0; i < event->format->field_count; i++) {
		struct trace_field *field = &event->format->fields[i];

		field->is_signed =
			(trace_format_field(defined->kernels, field->name) ?: field)->is_signed;
	}
	return err;
}

/* Whether this user may use the probe PMU. If not, the open is refused, and needs no warning. */
static bool pmu_is_open(const struct event *event)
{
	struct perf_call call = perf_dummy_call();

	call.attr.type = event->attr.type;

	int code = perf_try(&call);

	return code != EACCES && code != EPERM;
}

static void warn_of_pmu(const struct event *event, const struct error *reason,
			struct warnings *warnings)
{
	AUTO_STRINGS struct strings losses = { 0 };

	if (event->attr.flags & ATTR_INHERIT && target_is_task(event->target))
		strings_add(&losses, mem_strdup("follow no new threads or children"));
	if (!probe_is_return(event) && probe_has_other_points(event))
		strings_add(&losses,
			    mem_strdup("count each run of one copy's first instruction as a call"));
	if (event->spec->arg_count && !event->spec->points.is_go)
		strings_add(&losses, mem_strdup("have no arguments in raw"));
	if (event->probe == PROBE_KERNEL && probe_is_return(event))
		strings_add(&losses, mem_strdup("miss returns, uncounted, when more than about 10 "
						"calls overlap"));
	if (!losses.count)
		return;

	AUTO_FREE char *list = strings_join(&losses, ", and ");
	struct error *warning = error_new(ERROR_NONE, "%s, so probes %s", reason->message, list);

	if (reason->hint)
		error_hint(warning, "%s", reason->hint);
	probe_warn(warnings, event_blame(event, warning));
}

/* Opens @event through the probe PMU. @reason says why tracefs cannot be used, and is consumed. */
static struct error *leave_to_pmu(struct probe_set *set, const struct events *events,
				  struct event *event, struct error *reason,
				  struct warnings *warnings)
{
	if (event->spec->needs_args)
		return error_context(reason, "a probe with arguments must be defined in tracefs");
	if (event->written.flags & event->attr.flags & ATTR_INHERIT &&
	    target_is_task(event->target))
		return error_field(
			error_context(reason, "a probe with inherit must be defined in tracefs"),
			"inherit");
	if (event->spec->points.harm) {
		AUTO_ERROR struct error *cause = reason;

		return probe_refuse_return("the function", cause->message,
					   event->spec->points.harm);
	}
	if (pmu_is_open(event))
		warn_of_pmu(event, reason, warnings);
	error_free(reason);
	take_over(set, event)->spec.arg_count = 0;
	event->format = NULL;
	event->attr.sample_type &= event->written.sample_type ? ~0ULL : ~(u64)PERF_SAMPLE_RAW;

	/* The members of a group must agree on inherit. */
	for (size_t i = 0; i < events->count; i++) {
		struct event *other = events->items[i];

		if (other == event || (event->group && other->group && other->inherits_by_default &&
				       !strcmp(event->group, other->group)))
			other->attr.flags &= ~ATTR_INHERIT;
	}
	return NULL;
}

/*
 * Removes probes left by killed runs. Only a process's first run does so, to spare the rest a look
 * at tracefs.
 */
static void remove_orphans(void)
{
	static atomic_flag done = ATOMIC_FLAG_INIT;
	AUTO_STRINGS struct strings removed = { 0 };

	if (!atomic_flag_test_and_set(&done))
		probe_table_find_orphans(true, &removed);
}

/*
 * Whether a kprobe that the kernel has refused is one of a glob's several matches. kallsyms also
 * lists functions that are barred from probing, and those that were freed after booting.
 */
static bool is_spare_match(const struct events *events, size_t index, const struct error *err)
{
	const struct event *event = events->items[index];

	return event->probe == PROBE_KERNEL && event->glob && error_stage_of(err) == STAGE_OPEN &&
	       err->fields.count &&
	       ((index && events->items[index - 1]->glob == event->glob) ||
		(index + 1 < events->count && events->items[index + 1]->glob == event->glob));
}

struct error *probe_set_define(struct probe_set *set, struct copies *copies,
			       struct warnings *warnings)
{
	remove_orphans();
	for (size_t i = 0; i < copies->events.count;) {
		struct event *event = copies->events.items[i];

		if (!probe_wants_definition(event) || event->spec->is_settled) {
			i++;
			continue;
		}

		struct error *err = probe_table_open(&set->table, event->probe);

		err = err ? leave_to_pmu(set, &copies->events, event, err, warnings)
			  : define(set, event);
		if (!err)
			continue;
		if (!event->fallback && is_spare_match(&copies->events, i, err)) {
			warnings_put(warnings, error_context(event_blame(event, err), "skipped"));
			copies_drop(copies, i);
			continue;
		}
		if (!event->fallback ||
		    (err->code != ENOENT && error_stage_of(err) != STAGE_TRACEFS))
			return event_blame(event, err);
		event_warn_of_fallback(event, err, warnings);
		error_free(err);
		copies_drop(copies, i);
	}
	return NULL;
}

/* Returns 0 or the errno. */
static int add_guard(struct probe_set *set, const struct perf_call *call)
{
	int fd = perf_open(call);

	if (fd >= 0)
		numbers_add(&set->guards, fd);
	return fd < 0 ? -fd : 0;
}

/*
 * When the scheduler goes from one task to another with the same inherited events, it swaps
 * their events to save time. But the kernel picks the processes that get a uprobe's breakpoint by
 * the task that each event was made for, so after a swap one task's exit can take the breakpoint
 * from another. An inherited event with SAMPLE_READ forbids the swap, from Linux 6.12.
 */
static int forbid_swaps(struct probe_set *set, const struct target *target)
{
	struct perf_call call = perf_dummy_call();

	call.attr.flags |= ATTR_INHERIT;
	call.attr.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	for (size_t i = 0; i < target->subjects.count; i++) {
		call.pid = target->subjects.items[i];

		int code = add_guard(set, &call);

		if (code && code != ESRCH)
			return code;
	}
	return 0;
}

/*
 * Before Linux 6.12: a CPU-wide event, even a disabled one, puts the breakpoint in every process.
 */
static int break_everywhere(struct probe_set *set, const struct event *event)
{
	struct perf_call call = perf_dummy_call();

	probe_redirect(event, &call.attr);
	call.pid = -1;
	call.cpu = sched_getcpu();
	return add_guard(set, &call);
}

/* With the breakpoint in every process, the kernel's return probe acts in every process too. */
static struct error *refuse_harm_everywhere(const struct plan *plan)
{
	plan_for_each(p, plan) {
		const struct probe *probe = p->event->spec;

		if (probe && probe->points.method == METHOD_KERNEL && probe->points.is_in_library)
			return error_hint(
				event_blame(
					p->event,
					error_new(ERROR_REQUEST,
						  "the function needs the kernel's return probe, "
						  "which before Linux 6.12 can follow threads only "
						  "by acting in every program that loads the "
						  "library")),
				"add --no-inherit");
	}
	return NULL;
}

static void close_guards(struct probe_set *set)
{
	for (size_t i = 0; i < set->guards.count; i++)
		close(set->guards.items[i]);
	numbers_free(&set->guards);
}

static struct error *guard_inherited(struct probe_set *set, const struct plan *plan)
{
	const struct target *guarded = NULL;

	close_guards(set);
	plan_for_each(p, plan) {
		const struct event *event = p->event;

		if (event->probe != PROBE_USER || !event->spec || !event->spec->definition ||
		    !(p->attr.flags & ATTR_INHERIT) || !target_is_task(event->target) ||
		    event->target == guarded)
			continue;

		int code = forbid_swaps(set, event->target);
		struct error *err =
			code == EINVAL && !set->guards.count ? refuse_harm_everywhere(plan) : NULL;

		if (err)
			return err;
		guarded = code ? NULL : event->target;
		if (code == EINVAL)
			code = break_everywhere(set, event);

		/*
		 * The probe's own open will fail with ENOTSUPP or ENOEXEC too, and explains it
		 * better.
		 */
		if (code && code != ENOTSUPP && code != ENOEXEC)
			return event_blame(
				event,
				error_stage(error_errno(ERROR_SYSTEM, code,
							"cannot open the event that keeps an "
							"inherited uprobe from losing hits"),
					    STAGE_OPEN));
	}
	return NULL;
}

struct error *probe_set_prepare(struct probe_set *set, const struct plan *plan)
{
	strings_free(&set->places);
	plan_for_each(p, plan)
		strings_add(&set->places, probe_place(p->event) ?: mem_strdup(""));
	return guard_inherited(set, plan);
}

void probe_set_watch(struct probe_set *set, const struct plan *plan, struct warnings *warnings)
{
	probe_misses_watch(set, plan, warnings);
	probe_semaphores_lint(plan, warnings);
}

void probe_set_describe(const struct probe_set *set, const struct plan *plan,
			const struct planned *p, struct source *source)
{
	size_t index = p - plan->events;

	probe_redirect(p->event, &source->attr);
	if (p->event->probe && index < set->places.count)
		source->probe_place = set->places.items[index];
	if (p->event->spec && p->event->spec->points.has_fields && attr_samples(&p->attr))
		source->points = &p->event->spec->points;
	if (p->event->spec && p->event->spec->points.count)
		source->kernel_skips_caller = !p->event->spec->points.kernel_adds_caller;
	source->on_return = probe_is_return(p->event);
	source->is_uprobe = p->event->probe == PROBE_USER;
}

void probe_set_free(struct probe_set *set)
{
	probe_misses_free(set);
	close_guards(set);
	probe_table_close(&set->table);
	for (size_t i = 0; i < set->count; i++) {
		free(set->items[i]->spec.definition);
		trace_format_free(set->items[i]->kernels);
		trace_format_free(set->items[i]->format);
		free(set->items[i]);
	}
	free(set->items);
	strings_free(&set->places);
	*set = (struct probe_set){ 0 };
}
