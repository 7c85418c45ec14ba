#include "lib/event/probe_parts.h"

#include <string.h>

#include "lib/abi/arch.h"
#include "lib/event/defaults.h"
#include "lib/host/pmu.h"
#include "lib/host/pmu_terms.h"
#include "lib/probe/args.h"
#include "lib/record/source.h"

struct error *probe_parts_malformed(const struct prefix *prefix, const char *cause)
{
	return error_hint(error_new(ERROR_REQUEST, "%s", cause), "write %s:%s", prefix->name,
			  prefix->usage);
}

/*
 * If the name has no arguments, `describe` shows all of the function's parameters, or its result.
 */
static const char *argument_words(const struct probe_name *n, const struct probe_scope *scope)
{
	if (!n->options->describe || *n->words || (scope->site && scope->site->arguments))
		return n->words;
	return scope->on_return ? "$retval" : "$params";
}

static void add_go_field(struct probe *probe, const char *name, const char *fetch)
{
	*MEM_PUSH(probe->args, probe->arg_count) =
		(struct probe_arg){ mem_strdup(name), .fetch = mem_printf("%s:x64", fetch),
				    .type = mem_strdup("unsigned long"), .size = 8, .width = 8 };
}

/* Go keeps the running goroutine's struct g in a register, and g starts with the stack's bounds. */
static void add_go_fields(struct probe *probe, const struct probe_scope *scope)
{
	bool is_x86 = scope->file->binary->header.e_machine == EM_X86_64;

	add_go_field(probe, PROBE_FIELD_GOROUTINE, is_x86 ? "%r14" : "%x28");
	add_go_field(probe, PROBE_FIELD_STACK_TOP, is_x86 ? "+8(%r14)" : "+8(%x28)");
}

static struct error *add_arguments(const struct probe_name *n, struct probe_scope *scope,
				   struct event *event)
{
	const struct probe_options *options = n->options;

	if (options->exact && (*n->words || json_object_size(options->args)))
		return error_hint(error_new(ERROR_REQUEST, "--exact and steps send a probe to the "
							   "probe PMU, which takes no arguments"),
				  "remove them, and read the registers in the sample");
	if (options->exact)
		return NULL;
	event->spec = mem_alloc(sizeof(*event->spec));
	scope->on_return = n->prefix->on_return;
	scope->warnings = options->warnings;

	struct error *err =
		probe_args_add(event->spec, scope, argument_words(n, scope), options->args);

	if (event->spec->arg_count || event->spec->needs_args)
		event->attr.sample_type |= PERF_SAMPLE_RAW;
	if (n->is_go_call && scope->convention && !options->describe)
		add_go_fields(event->spec, scope);
	if (!err && (event->spec->arg_count || event->spec->needs_args))
		err = probe_format(event->spec, scope->on_return, NULL, &event->format);
	if (options->target && target_inherits(options->target))
		event->attr.flags |= ATTR_INHERIT;
	return err;
}

/*
 * The arguments are parsed before the PMU is looked up, so that their errors are reported even on a
 * kernel without that PMU.
 */
struct error *probe_parts_fill_event(const struct probe_name *n, struct probe_scope *scope,
				     struct event *event)
{
	const struct arch *arch = arch_host();
	const struct probe_site *site = scope->site;
	AUTO_FREE char *terms = mem_strdup(n->prefix->on_return ? "retprobe" : "");
	u64 regs = n->prefix->on_return ? arch->return_regs : arch->argument_regs;

	if (!site) {
		defaults_sample_each(event, PERF_SAMPLE_IP | (regs ? PERF_SAMPLE_REGS_INTR : 0));
		event->attr.sample_regs_intr = regs;
	} else {
		/* The compiler leaves a USDT probe's arguments in whatever registers it likes. */
		defaults_sample_each(event, PERF_SAMPLE_IP | (regs ? PERF_SAMPLE_REGS_USER : 0));
		event->attr.sample_regs_user = site->arguments ? arch->general_regs : regs;
	}
	if (site && site->semaphore)
		mem_append(&terms, ",ref_ctr_offset=%llu", site->semaphore);

	struct error *err = add_arguments(n, scope, event);

	if (err || n->options->describe)
		return error_event(err, event->name);
	if (site && event->spec)
		event->spec->semaphore = site->hidden_semaphore;
	return pmu_configure(n->pmu_root, site ? "uprobe" : "kprobe", terms, &event->attr);
}
