#include "lib/diagnose/lint.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "lib/abi/fields.h"
#include "lib/host/tracefs.h"

/* wakeup_events is worth a word once it has woken the reader this often, at this rate. */
#define WAKEUPS_MANY 2000
#define WAKEUPS_PER_SECOND 2000

const char lint_unprobed_task[] =
	"the probed task has made a thread or child, and the probe does not cover it, since a "
	"probe cannot be inherited";
const char lint_unprobed_task_hint[] =
	"to cover every thread and child, add --all and select on .sample.pid, or use a --cgroup; "
	"--pid covers the threads that a process already has";

struct subject {
	const struct plan *plan;
	const struct planned *p;
	const struct event *event;
	const struct attr *attr; /* as requested */
	const struct lint_facts *facts;
	struct tracefs *live;
};

/* Each rule returns a warning, or null. */
typedef struct error *rule_t(const struct subject *s);

#define WARNING(field, hint, ...) \
	error_hint(error_field(error_new(ERROR_NONE, __VA_ARGS__), field), "%s", hint)

static bool is_tracepoint(const struct subject *s, const char *glob)
{
	return s->event->tracepoint && !fnmatch(glob, s->event->tracepoint, 0);
}

/* These add nanoseconds to their count, not 1. */
static bool counts_time(const struct subject *s)
{
	static const char *const names[] = { "runtime", "wait", "sleep", "iowait", "blocked" };

	for (size_t i = 0; is_tracepoint(s, "sched:sched_stat_*") && i < ARRAY_SIZE(names); i++)
		if (!strcmp(strrchr(s->event->tracepoint, '_') + 1, names[i]))
			return true;
	return false;
}

static bool has_fixed_period(const struct attr *attr)
{
	return attr_samples(attr) && !(attr->flags & ATTR_FREQ);
}

static struct error *period_is_cancelled(const struct subject *s)
{
	const struct attr *attr = s->attr;
	bool by_software = attr->type == PERF_TYPE_TRACEPOINT ||
			   attr->type == PERF_TYPE_BREAKPOINT || s->event->probe ||
			   (attr->type == PERF_TYPE_SOFTWARE && !attr_is_clock(attr));

	if (!by_software || !has_fixed_period(attr) || attr->sample_period == 1 ||
	    !(attr->sample_type & PERF_SAMPLE_PERIOD))
		return NULL;
	return error_field(WARNING("sample_type", "remove PERF_SAMPLE_PERIOD from sample_type",
				   "with PERF_SAMPLE_PERIOD in sample_type, the kernel ignores "
				   "sample_period %llu and samples every hit",
				   attr->sample_period),
			   "sample_period");
}

static struct error *floods_without_period(const struct subject *s)
{
	if (!counts_time(s) || !has_fixed_period(s->attr) || s->attr->sample_period >= 100000 ||
	    s->attr->sample_type & PERF_SAMPLE_PERIOD)
		return NULL;
	return WARNING("sample_type",
		       "add PERF_SAMPLE_PERIOD to sample_type, for one sample per hit",
		       "this tracepoint counts nanoseconds, so without PERF_SAMPLE_PERIOD each hit "
		       "floods the ring with copies until the kernel throttles it");
}

static struct error *has_no_period(const struct subject *s)
{
	u64 only_in_samples = s->attr->sample_type & ~PERF_SAMPLE_TRAILER;

	if (!attr_counts(s->attr) || !s->attr->sample_type || !s->event->written.sample_type ||
	    (attr_writes_records(s->attr) && !only_in_samples))
		return NULL;
	return error_field(
		WARNING("sample_period",
			"add \"sample_period\": 1 or a sample_freq, or remove sample_type",
			"sample_type is set but the period is 0, so the event only counts"),
		"sample_type");
}

static struct error *mmap2_is_alone(const struct subject *s)
{
	if ((s->attr->flags & (ATTR_MMAP | ATTR_MMAP2 | ATTR_MMAP_DATA)) != ATTR_MMAP2)
		return NULL;
	return error_field(
		WARNING("mmap2", "add \"mmap\": true; the records will still be MMAP2",
			"mmap2 without mmap gives no records, unless some unrelated event "
			"on this machine has mmap"),
		"mmap");
}

static struct error *comm_exec_is_alone(const struct subject *s)
{
	if ((s->attr->flags & (ATTR_COMM | ATTR_COMM_EXEC)) != ATTR_COMM_EXEC)
		return NULL;
	return WARNING("comm_exec", "add \"comm\": true",
		       "comm_exec without comm gives no records");
}

static struct error *cookie_is_never_resolved(const struct subject *s)
{
	if ((s->p->attr.flags & (ATTR_DEFER_CALLCHAIN | ATTR_DEFER_OUTPUT)) != ATTR_DEFER_CALLCHAIN)
		return NULL;
	return WARNING("defer_callchain", "add \"defer_output\": true",
		       "defer_callchain without defer_output puts a cookie in place of the user "
		       "frames, and never reports them");
}

/* System call and uprobe events carry the user's registers, so they pass exclude_kernel. */
static struct error *kernel_is_excluded(const struct subject *s)
{
	const struct attr *attr = s->attr;
	bool in_kernel = attr_is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
			 attr_is_software(attr, PERF_COUNT_SW_CPU_MIGRATIONS) ||
			 attr_is_software(attr, PERF_COUNT_SW_CGROUP_SWITCHES) ||
			 s->event->probe == PROBE_KERNEL ||
			 (s->event->tracepoint && !is_tracepoint(s, "syscalls:*") &&
			  !is_tracepoint(s, "uprobes:*") && !is_tracepoint(s, "probe_*:*") &&
			  !is_tracepoint(s, "sdt_*:*"));

	if (!in_kernel || !(attr->flags & ATTR_EXCLUDE_KERNEL))
		return NULL;
	return WARNING("exclude_kernel",
		       "remove exclude_kernel, which takes CAP_PERFMON or perf_event_paranoid 1; "
		       "syscalls:* and \"context_switch\": true work with it",
		       "the event happens in the kernel, so exclude_kernel leaves nothing of it");
}

static struct error *wakeup_is_on_task(const struct subject *s)
{
	if (!is_tracepoint(s, "sched:sched_wak*") || !target_is_task(s->event->target) ||
	    is_tracepoint(s, "sched:sched_wake_*") || s->event->glob)
		return NULL;
	return WARNING(
		"config",
		"watch every CPU and filter instead: \"pid\": -1, \"filter\": \"pid == $PID\"",
		"a wakeup fires in the task that does the waking, so on one task this event "
		"misses that task's own wakeups");
}

static struct error *payload_is_left_out(const struct subject *s)
{
	if (s->attr->type != PERF_TYPE_TRACEPOINT || !attr_samples(s->attr) ||
	    s->attr->sample_type & PERF_SAMPLE_RAW)
		return NULL;
	return WARNING("sample_type", "add PERF_SAMPLE_RAW to sample_type",
		       "without PERF_SAMPLE_RAW, the samples lack the tracepoint's fields");
}

static struct error *exec_never_comes(const struct subject *s)
{
	if (!(s->attr->flags & ATTR_ENABLE_ON_EXEC) || !(s->p->attr.flags & ATTR_DISABLED))
		return NULL;
	if (!target_is_task(s->event->target))
		return WARNING(
			"enable_on_exec", "remove enable_on_exec",
			"enable_on_exec works only on a task, so this event is never enabled");
	if (s->p->after_exec)
		return WARNING(
			"enable_on_exec", "remove enable_on_exec",
			"the event is opened after the command's exec, so it waits for another");
	if (s->facts->delayed && !attr_is_dummy(s->attr))
		return WARNING(
			"enable_on_exec", "remove enable_on_exec",
			"enable_on_exec starts the event at the exec, whatever --delay says");
	return NULL;
}

static struct error *size_cuts_a_field(const struct subject *s)
{
	for (const struct attr_field *f = attr_fields; f < attr_fields + attr_field_count; f++)
		if (attr_field_in_view(f, s->attr) && attr_field_get(f, s->attr) &&
		    !attr_field_in_size(f, s->attr))
			return error_field(
				WARNING(f->name, "remove size, or raise it",
					"size %u ends before %s, so the kernel takes it as 0",
					s->attr->size, f->name),
				"size");
	return NULL;
}

static struct error *saved_id_differs(const struct subject *s)
{
	u64 id = s->attr->config;

	if (s->facts->saved_tracefs && s->event->tracepoint)
		error_free(tracefs_id(s->live, s->event->tracepoint, &id));
	if (id == s->attr->config)
		return NULL;
	return WARNING("config", "save the copy again, or leave --tracefs out",
		       "the saved tracefs has id %llu, but on this kernel the event has %llu, so "
		       "the samples are of some other event",
		       s->attr->config, id);
}

static struct error *symbols_lack_addresses(const struct subject *s)
{
	if (!s->facts->symbols || !attr_samples(s->attr) || s->attr->type == PERF_TYPE_TRACEPOINT ||
	    s->attr->sample_type & (PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN))
		return NULL;
	return WARNING("sample_type", "add PERF_SAMPLE_IP or PERF_SAMPLE_CALLCHAIN to sample_type",
		       "the samples have no address for --symbols to name");
}

static struct error *symbols_lack_mappings(const struct subject *s)
{
	if (!s->facts->symbols || !attr_samples(s->attr))
		return NULL;
	if (s->attr->flags & ATTR_WRITE_BACKWARD)
		return WARNING(
			"write_backward", "remove write_backward, or go by the addresses",
			"--symbols names a dump by the mappings at the time of the dump, which "
			"are wrong for a process that has called exec or exited since");
	plan_for_each(other, s->plan)
		if (other->attr.flags & ATTR_MMAP && s->p->attr.sample_type & PERF_SAMPLE_TID)
			return NULL;
	return WARNING("sample_type", "drop --exact; or sample TID, and add a dummy event",
		       "under --exact nothing follows the mappings, so most names will be null");
}

static struct error *setting_is_unused(const struct subject *s)
{
	static const struct {
		const char *field;
		u64 bit;
	} pairs[] = {
		{ "sample_regs_user", PERF_SAMPLE_REGS_USER },
		{ "sample_regs_intr", PERF_SAMPLE_REGS_INTR },
		{ "sample_stack_user", PERF_SAMPLE_STACK_USER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		const struct attr_field *field = attr_field_find(pairs[i].field);
		const char *bit = names_name(&sample_names, pairs[i].bit);
		bool set = attr_field_get(field, s->attr),
		     sampled = s->attr->sample_type & pairs[i].bit;

		if (set != sampled && (sampled || attr_field_get(field, &s->event->written)))
			return WARNING(field->name, "give both",
				       "%s and %s in sample_type do nothing without each other",
				       field->name, bit);
	}
	return NULL;
}

static struct error *everything_is_excluded(const struct subject *s)
{
	const u64 both = ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;

	if ((s->attr->flags & both) != (both & ~ATTR_EXCLUDE_HV) || !attr_samples(s->attr))
		return NULL;
	return WARNING("exclude_user", "remove one of them",
		       "exclude_user with exclude_kernel leaves no mode to sample");
}

static struct error *is_live_anyway(const struct subject *s)
{
	if (!s->event->stays_disabled || s->p->attr.flags & ATTR_DISABLED)
		return NULL;
	return WARNING(
		"disabled", "write \"disabled\": true",
		"\"enable\": false only leaves the event as it was opened, and it is not disabled");
}

static rule_t *const rules[] = {
	period_is_cancelled,	floods_without_period, has_no_period,
	mmap2_is_alone,		comm_exec_is_alone,    cookie_is_never_resolved,
	kernel_is_excluded,	wakeup_is_on_task,     payload_is_left_out,
	exec_never_comes,	size_cuts_a_field,     saved_id_differs,
	symbols_lack_addresses, symbols_lack_mappings, setting_is_unused,
	everything_is_excluded, is_live_anyway,
};

static bool gains_privilege(const char *program)
{
	struct stat file;

	if (stat(program, &file))
		return false;
	return (file.st_mode & S_ISUID && file.st_uid != geteuid()) ||
	       (file.st_mode & S_ISGID && file.st_gid != getegid()) ||
	       (geteuid() && getxattr(program, "security.capability", NULL, 0) > 0);
}

static void lint_program(const struct plan *plan, const char *program, struct warnings *warnings)
{
	bool watched = false;

	plan_for_each(p, plan)
		watched |= p->event->target->kind == TARGET_COMMAND;
	if (watched && program && gains_privilege(program))
		error_hint(
			warnings_add(warnings,
				     "%s gains privileges at its exec, and the kernel then takes "
				     "every event off it",
				     program),
			"run perf2json itself as the user that the program becomes");
}

void lint_plan(const struct plan *plan, const struct lint_facts *facts, struct warnings *warnings)
{
	AUTO_TRACEFS struct tracefs *live = tracefs_new(NULL);
	size_t warned_glob[ARRAY_SIZE(rules)] = { 0 };

	lint_program(plan, facts->program, warnings);
	plan_for_each(p, plan) {
		struct subject subject = { plan, p, p->event, &p->event->attr, facts, live };

		for (size_t i = 0;
		     p->event->role == ROLE_REQUESTED && !p->skipped && i < ARRAY_SIZE(rules);
		     i++) {
			bool said = p->event->glob && warned_glob[i] == p->event->glob;
			struct error *warning = said ? NULL : rules[i](&subject);

			if (!warning)
				continue;
			warnings_put(warnings, event_blame(p->event, warning));
			warned_glob[i] = p->event->glob;
		}
	}
}

void lint_rate(struct planned *p, u64 samples, u64 elapsed, struct warnings *warnings)
{
	const struct attr *attr = &p->attr;

	if (p->warned_of_rate || !attr->wakeup_events)
		return;

	/* A watermark is in bytes, and a sample has some tens of them. */
	u64 wakeups = samples / (attr->flags & ATTR_WATERMARK ? 1 + attr->wakeup_events / 64
							      : attr->wakeup_events);
	const char *field = attr->flags & ATTR_WATERMARK ? "wakeup_watermark" : "wakeup_events";

	if (wakeups < WAKEUPS_MANY || wakeups * NS_PER_SECOND / (elapsed + 1) < WAKEUPS_PER_SECOND)
		return;
	p->warned_of_rate = true;
	warnings_put(
		warnings,
		event_blame(p->event,
			    WARNING(field, "remove it; records show within 100 ms anyway",
				    "%s %u wakes the reader so often that a sample can cost the "
				    "target 20 times as much",
				    field, attr->wakeup_events)));
}

void lint_silence(const struct plan *plan, struct warnings *warnings)
{
	plan_for_each(p, plan) {
		const struct event *event = p->event;

		if (event->target->kind != TARGET_COMMAND || !attr_samples(&p->attr) ||
		    event->probe || event->stays_disabled || p->attr.flags & ATTR_INHERIT)
			continue;
		warnings_put(
			warnings,
			event_blame(event,
				    WARNING("inherit", "add \"inherit\": true to the attr",
					    "the command ended with no samples, and without "
					    "inherit its threads and children were not followed")));
		return;
	}
}
