/* Warnings for an event that does not suit its target or the options of the run. */
#include "lib/diagnose/lint_rule.h"
#include "lib/event/complete.h"

static struct error *kernel_is_excluded(const struct lint_subject *s)
{
	if (!(s->attr->flags & ATTR_EXCLUDE_KERNEL) || !complete_is_kernel_only(s->event, s->attr))
		return NULL;
	return LINT_WARNING(
		"exclude_kernel",
		"remove exclude_kernel, which takes CAP_PERFMON or perf_event_paranoid 1; "
		"syscalls:* and \"context_switch\": true work with it",
		"the event happens in the kernel, so exclude_kernel leaves nothing of it");
}

/* Whether the target is a script's runner, which never calls exec, and handles SIGTRAP. */
static bool is_on_runner(const struct lint_subject *s)
{
	return s->event->target->kind == TARGET_COMMAND && !s->facts->program;
}

static struct error *exec_removes_it(const struct lint_subject *s)
{
	if (!lint_is_removed_at_start(s->p) || is_on_runner(s))
		return NULL;
	return LINT_WARNING("remove_on_exec",
			    "drop --exact, so that perf2json opens the event just after that exec",
			    "remove_on_exec takes the event off at the exec that starts the "
			    "command, so it sees nothing of the program");
}

static struct error *trap_kills_target(const struct lint_subject *s)
{
	if (!(s->attr->flags & ATTR_SIGTRAP) || !attr_samples(s->attr) || is_on_runner(s))
		return NULL;
	return LINT_WARNING("sigtrap", "remove sigtrap, unless the program handles SIGTRAP",
			    "sigtrap sends SIGTRAP at each sample, so the first one kills a "
			    "program that has no handler for it%s",
			    lint_is_removed_at_start(s->p) ? ", even before its exec" : "");
}

static struct error *exec_never_comes(const struct lint_subject *s)
{
	if (!(s->attr->flags & ATTR_ENABLE_ON_EXEC) || !(s->p->attr.flags & ATTR_DISABLED))
		return NULL;
	if (!target_is_task(s->event->target))
		return LINT_WARNING(
			"enable_on_exec", "remove enable_on_exec",
			"enable_on_exec works only on a task, so this event is never enabled");
	if (s->p->after_exec)
		return LINT_WARNING(
			"enable_on_exec", "remove enable_on_exec",
			"the event is opened after the command's exec, so it waits for another");
	if (s->facts->delayed && !attr_is_dummy(s->attr))
		return LINT_WARNING(
			"enable_on_exec", "remove enable_on_exec",
			"enable_on_exec starts the event at the exec, whatever --delay says");
	return NULL;
}

static struct error *symbols_lack_addresses(const struct lint_subject *s)
{
	if (!s->facts->symbols || !attr_samples(s->attr) || s->attr->type == PERF_TYPE_TRACEPOINT ||
	    s->attr->sample_type & (PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN))
		return NULL;
	return LINT_WARNING("sample_type",
			    "add PERF_SAMPLE_IP or PERF_SAMPLE_CALLCHAIN to sample_type",
			    "the samples have no address for --symbols to name");
}

static struct error *symbols_lack_mappings(const struct lint_subject *s)
{
	if (!s->facts->symbols || !attr_samples(s->attr))
		return NULL;
	if (s->attr->flags & ATTR_WRITE_BACKWARD)
		return LINT_WARNING(
			"write_backward", "remove write_backward, or go by the addresses",
			"--symbols names a dump by the mappings at the time of the dump, which "
			"are wrong for a process that has called exec or exited since");
	plan_for_each(other, s->plan)
		if (other->attr.flags & ATTR_MMAP && s->p->attr.sample_type & PERF_SAMPLE_TID)
			return NULL;
	return LINT_WARNING(
		"sample_type", "drop --exact; or sample TID, and add a dummy event",
		"under --exact nothing follows the mappings, so most names will be null");
}

lint_rule *const lint_event_rules[] = {
	kernel_is_excluded,
	exec_removes_it,
	trap_kills_target,
	exec_never_comes,
	symbols_lack_addresses,
	symbols_lack_mappings,
	NULL,
};
