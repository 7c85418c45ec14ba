#include "lib/event/complete.h"

#include <string.h>

#include "lib/abi/generic.h"
#include "lib/base/pattern.h"
#include "lib/btf/constants.h"
#include "lib/event/defaults.h"
#include "lib/event/event_pmu.h"
#include "lib/event/modifiers.h"
#include "lib/event/terms.h"
#include "lib/host/limits.h"
#include "lib/host/perf_call.h"
#include "lib/host/pmu.h"
#include "lib/host/procfs.h"
#include "lib/record/compat.h"

static enum probe_kind probe_kind_of(const char *pmu_root, u32 type)
{
	u32 known;

	if (type < PERF_TYPE_MAX)
		return PROBE_NONE;
	if (pmu_type(pmu_root, "uprobe", &known) && known == type)
		return PROBE_USER;
	return pmu_type(pmu_root, "kprobe", &known) && known == type ? PROBE_KERNEL : PROBE_NONE;
}

/* The event's call-graph and stack-size terms override --call-graph. */
static struct call_graph call_graph_of(const struct event *event, const struct completion *c)
{
	const struct call_graph *own = &event->asked.call_graph;
	struct call_graph graph = own->mode ? *own : c->call_graph;

	graph.stack_size = own->stack_size ?: c->call_graph.stack_size;
	return graph;
}

/* Applies stat, -F and -c. Under a leader with :S, a member counts and the leader samples. */
static void choose_rate(struct event *event, const struct completion *c)
{
	bool is_read = c->leader && modifiers_have(c->leader, 'S');

	if (!attr_samples(&event->attr) || (event->asked.rate && !c->count_only))
		return;
	if (c->count_only || is_read)
		defaults_count_only(event);
	else if (c->frequency || c->period)
		terms_set_rate(event, c->frequency ?: c->period, c->frequency);
}

void complete_defaults(struct event *event, const struct completion *c)
{
	struct call_graph graph = call_graph_of(event, c);
	struct attr *attr = &event->attr;
	u16 max_stack = attr->sample_max_stack;

	choose_rate(event, c);
	call_graph_apply(event, &graph);
	attr->sample_max_stack = max_stack ?: attr->sample_max_stack;
	if (modifiers_have(event, 'S') && attr_samples(attr)) {
		attr->sample_type |= PERF_SAMPLE_READ;
		attr->read_format |= PERF_FORMAT_ID | (event->group ? PERF_FORMAT_GROUP : 0);
	}
	if (target_inherits(event->target) && !c->no_inherit &&
	    !(event->written.flags & ATTR_INHERIT) &&
	    !probe_kind_of(c->sources->pmu_root, attr->type))
		attr->flags |= ATTR_INHERIT;
}

/*
 * With PERF_SAMPLE_PERIOD, the kernel ignores the period of a software event, tracepoint or
 * breakpoint, and samples every hit. So drop that default field when the period is above 1.
 */
static void keep_long_period(struct event *event)
{
	struct attr *attr = &event->attr;
	bool counts_hits = attr->type == PERF_TYPE_TRACEPOINT ||
			   attr->type == PERF_TYPE_BREAKPOINT || event->probe ||
			   (attr->type == PERF_TYPE_SOFTWARE && !attr_is_clock(attr));

	if (counts_hits && attr->sample_period > 1 && !(attr->flags & ATTR_FREQ) &&
	    !event->written.sample_type)
		attr->sample_type &= ~PERF_SAMPLE_PERIOD;
}

/* System call and uprobe events carry the user's registers, so they pass exclude_kernel. */
bool complete_is_kernel_only(const struct event *event, const struct attr *attr)
{
	return attr_is_software(attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       attr_is_software(attr, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       attr_is_software(attr, PERF_COUNT_SW_CGROUP_SWITCHES) ||
	       event->probe == PROBE_KERNEL ||
	       (event->tracepoint &&
		!pattern_matches("{syscalls,uprobes,probe_*,sdt_*}:*", event->tracepoint));
}

/* An event that exclude_kernel would always leave at 0 is left for the kernel to refuse. */
static void exclude_hidden_kernel(struct event *event, struct warnings *warnings)
{
	u64 flags = ATTR_EXCLUDE_KERNEL;

	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
	flags &= ~event->attr.flags & ~event->written.flags;
	if (!flags || !target_is_task(event->target) || event->probe ||
	    complete_is_kernel_only(event, &event->attr) || perf_may_see_kernel())
		return;

	/*
	 * A branch stack inherits the exclude_* bits, and hypervisor branches also need privilege.
	 */
	if (flags & ATTR_EXCLUDE_KERNEL && event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
		flags |= ATTR_EXCLUDE_HV & ~event->written.flags;
	event->attr.flags |= flags;
	if (!(flags & ATTR_EXCLUDE_KERNEL))
		return;

	struct error *warning = warnings_add(
		warnings, "exclude_kernel is set, because this user may not see the kernel");

	error_hint(warning, "write \"exclude_kernel\": true or add :u to the name to accept that; "
			    "`perf2json doctor` says how to get more");
	error_field(error_event(warning, event->name), "exclude_kernel");
}

static struct error *load_format(struct event *event, struct tracefs *tracefs)
{
	AUTO_FREE char *system = mem_strndup(event->tracepoint, strcspn(event->tracepoint, ":"));
	AUTO_FREE char *text = NULL;
	struct error *err = tracefs_format(tracefs, event->tracepoint, &text);

	return err ? err : trace_format_parse(system, text, arch_host(), &event->format);
}

/* Finds a tracepoint's name and format. A failure only warns, since the id opens without them. */
static void describe_tracepoint(struct event *event, struct tracefs *tracefs,
				struct warnings *warnings)
{
	const char *name = NULL;
	AUTO_ERROR struct error *err =
		event->tracepoint ? NULL : tracefs_name(tracefs, event->attr.config, &name);

	if (name)
		event->tracepoint = mem_strdup(name);
	if (event->tracepoint)
		err = load_format(event, tracefs);
	if (!err || !(event->attr.sample_type & PERF_SAMPLE_RAW))
		return;
	error_context(err, "the payloads of tracepoint %llu are printed as bytes",
		      event->attr.config);
	warnings_put(warnings, error_field(TAKE(err), "config"));
}

/* A 32-bit system call has a number of its own, and only the registers tell it from the others. */
static void add_word_size(struct event *event)
{
	if (!event->tracepoint || strncmp(event->tracepoint, "raw_syscalls:", 13) ||
	    !(event->attr.sample_type & PERF_SAMPLE_RAW) ||
	    event->attr.sample_type & PERF_SAMPLE_REGS_USER || event->written.sample_regs_user ||
	    (event->attr.size && event->attr.size < ATTR_SIZE))
		return;
	event->added.sample_type |= PERF_SAMPLE_REGS_USER;
	event->added.sample_regs_user |= compat_registers(arch_host());
}

static char *name_from_attr(const struct event *event, const char *pmu_root)
{
	if (event->tracepoint)
		return mem_strdup(event->tracepoint);
	if (event->probe && event->probe_text)
		return mem_printf("%c%sprobe:%s%c0x%llx", event->probe == PROBE_USER ? 'u' : 'k',
				  event->attr.config & 1 ? "ret" : "", event->probe_text,
				  event->probe == PROBE_USER ? ':' : '+', event->attr.config2);

	bool is_generic =
		event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config < PERF_COUNT_SW_MAX;
	AUTO_FREE char *pmu = is_generic ? NULL : pmu_name(pmu_root, event->attr.type);

	return generic_name(&event->attr, pmu);
}

/* The kernel lowers its limit by itself when interrupts take too long, as in a slow guest. */
static void lower_default_frequency(struct event *event, struct warnings *warnings)
{
	struct limits limits;

	if (!(event->attr.flags & ATTR_FREQ) || event->asked.rate || event->written.sample_period)
		return;
	limits_read(PROCFS, &limits);
	if (limits.max_sample_rate <= 0 || event->attr.sample_period <= (u64)limits.max_sample_rate)
		return;
	event->attr.sample_period = limits.max_sample_rate;

	struct error *warning = warnings_add(
		warnings,
		"the default of %d Hz is lowered to %lld, the limit in perf_event_max_sample_rate",
		EVENT_DEFAULT_FREQUENCY, limits.max_sample_rate);

	error_hint(warning,
		   "-F %lld accepts that; `sysctl kernel.perf_event_max_sample_rate=100000` "
		   "raises the limit",
		   limits.max_sample_rate);
	error_field(error_event(warning, event->name), "sample_freq");
}

/* The modifier P asks for the highest precise_ip that the PMU takes, which only a trial shows. */
static void find_highest_precision(struct event *event)
{
	struct attr attr = event->attr;

	if (!modifiers_have(event, 'P') || event->written.flags & ATTR_PRECISE_IP)
		return;

	/* Intel's mem-loads takes DATA_SRC only in a group, and the trial has none. */
	attr.sample_type &= ~PERF_SAMPLE_DATA_SRC;
	for (u64 level = 3; level; level--) {
		attr.flags = (attr.flags & ~ATTR_PRECISE_IP) | level << ATTR_PRECISE_SHIFT;
		if (!event_pmu_try(event, &attr)) {
			event->attr.flags = attr.flags;
			return;
		}
	}
}

static void complete_named(struct event *event, const struct completion *c,
			   struct warnings *warnings)
{
	struct call_graph graph = call_graph_of(event, c);
	struct attr *attr = &event->attr;

	event->named = true;
	if (event->has_aux && attr->flags & ATTR_FREQ && !event->asked.rate &&
	    !event->written.sample_period) {
		attr->flags &= ~ATTR_FREQ;
		attr->sample_period = EVENT_DEFAULT_AUX_PERIOD;
	}
	event->inherits_by_default = attr->flags & ~event->written.flags & ATTR_INHERIT;
	if (event->asked.call_graph.mode ? graph.mode == CALL_GRAPH_DWARF : c->unwind)
		call_graph_add_unwinding(event, &graph);
	else if (graph.mode == CALL_GRAPH_FP && c->mends_callchains)
		call_graph_add_stack_top(event);

	/* --exact adds nothing later, so put the fields for unwinding in the attr itself. */
	if (c->exact) {
		attr->sample_type |= event->added.sample_type;
		attr->sample_regs_user |= event->added.sample_regs_user;
		attr->sample_stack_user |= event->added.sample_stack_user;
		event->added = (struct attr_additions){ 0 };
	}
	keep_long_period(event);
	lower_default_frequency(event, warnings);
	exclude_hidden_kernel(event, warnings);
	find_highest_precision(event);
	if (modifiers_have(event, 'b'))
		error_hint(error_event(warnings_add(warnings, "the modifier b does nothing, since "
							      "perf2json loads no BPF program"),
				       event->name),
			   "leave it out; the count is the same");
}

static struct error *refuse_inherited_probe(const struct event *event)
{
	struct error *err = error_new(
		ERROR_REQUEST, "inherit on a probe makes the target's fork and pthread_create fail "
			       "with EFAULT, as the kernel reads the probe's name again from the "
			       "target's memory");

	error_hint(err, "name the probe, as in uprobe:FILE:FUNCTION, and perf2json defines it in "
			"tracefs, where inherit works; --exact tries it anyway");
	return error_event(error_field(err, "inherit"), event->name);
}

struct error *complete_event(struct event *event, const struct completion *c,
			     struct warnings *warnings)
{
	const struct attr *attr = &event->attr;

	event->probe = probe_kind_of(c->sources->pmu_root, attr->type);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		describe_tracepoint(event, c->sources->tracefs, warnings);
	if (attr->type == PERF_TYPE_TRACEPOINT && event->format && c->live_formats &&
	    (c->names || event->filter))
		constants_resolve(event->format);
	if ((c->names || (c->is_recording && c->named)) && !c->exact)
		add_word_size(event);
	if (!event->name)
		event->name = name_from_attr(event, c->sources->pmu_root);
	event_pmu_find(event, c->sources->pmu_root,
		       c->named && !c->exact && !event->asked.one_pmu && !event->written.config &&
			       !event->written.type);
	event->has_aux = !c->count_only && event_pmu_has_aux(event);
	if (c->named)
		complete_named(event, c, warnings);
	if (event->probe && attr->flags & ATTR_INHERIT && target_is_task(event->target) &&
	    !c->exact && !event->spec)
		return refuse_inherited_probe(event);
	return NULL;
}
