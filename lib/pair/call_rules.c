#include "lib/pair/call_rules.h"

#include "lib/pair/call_frame.h"
#include "lib/request/calls.h"
#include "lib/trace/field.h"

/* The events at one place: a system call, or a probed function. */
struct call {
	const struct source *entry, *exit; /* the first of each; null if the run has none */
	size_t kind;			   /* 0 until the call is paired */
	bool is_wanted, lacks_stack;
};

/* The calls of a run, and which of them each source belongs to. */
struct call_rules {
	const struct catalog *catalog;
	const struct options *options;
	struct call *items;
	struct source_half {
		struct call *call; /* null if the source has no samples to pair */
		bool is_exit;
		enum call_kind kind;
	} * halves;
};

struct call_rules *call_rules_new(const struct catalog *catalog, const struct options *options)
{
	struct call_rules *calls =
		mem_dup(&(struct call_rules){ catalog, options }, sizeof(*calls));
	AUTO_JSON json_t *places = json_object();

	calls->items = mem_array(catalog->count, sizeof(*calls->items));
	calls->halves = mem_array(catalog->count, sizeof(*calls->halves));
	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];

		if (!source_is_listed(source) || !attr_samples(&source->attr))
			continue;

		struct call_half half = call_half_of(source->name, source->format,
						     source->probe_place, source->on_return);
		struct call *call = &calls->items[call_half_index(places, half, i)];
		const struct source **first = half.is_exit ? &call->exit : &call->entry;

		*first = *first ?: source;
		call->is_wanted = options->pairs_calls;
		call->lacks_stack |= !call_frame_is_sampled(source);
		calls->halves[i] = (struct source_half){ call, half.is_exit, half.kind };
	}
	return calls;
}

void call_rules_free(struct call_rules *calls)
{
	free(calls->items);
	free(calls->halves);
	free(calls);
}

/* Whether the kernel can drop a hit of @source, and yet sample the other half of the same call. */
static bool misses_hits(const struct source *source)
{
	return (source->filter && !source->half.is_shared) || pair_rules_loses_threads(source);
}

/*
 * If the kernel can drop hits of both the entry and the exit, an entry could be paired with the
 * exit of a later call. For a probe without a stack pointer, nested calls are told apart only by
 * their order, so dropping hits of either half can cause that.
 */
static bool can_pair(const struct call *call, enum call_kind kind, struct warnings *warnings)
{
	const struct source *entry = call->entry, *exit = call->exit;
	const char *cause, *fix;

	if (!pair_rules_sees_every_hit(entry) || !pair_rules_sees_every_hit(exit)) {
		cause = "only some of their hits are sampled";
		fix = "leave out -c and -F, or give both the period 1";
	} else if (misses_hits(entry) + misses_hits(exit) <
		   (kind == CALL_PROBE && call->lacks_stack ? 1 : 2)) {
		return true;
	} else if (pair_rules_loses_threads(entry) || pair_rules_loses_threads(exit)) {
		cause = "a call may end on a CPU that is not watched";
		fix = "watch every CPU, or pair in the run itself and without --exact";
	} else {
		cause = "the kernel's filters could join an entry with the exit of a later call";
		fix = "filter one half only; or pair in the run itself, without --exact and "
		      "tests of a pointer or of comm";
	}
	error_hint(error_event(warnings_add(warnings, "it is not paired with %s, since %s",
					    entry->name, cause),
			       exit->name),
		   "%s", fix);
	return false;
}

static const struct trace_field *syscall_id_of(const struct source *source)
{
	const struct trace_field *field = trace_format_field(source->format, "id");

	return field && field_is_scalar(field) && field->place == FIELD_FIXED ? field : NULL;
}

struct error *call_rules_add(struct call_rules *calls, struct pair_rules *rules,
			     struct warnings *warnings)
{
	const struct catalog *catalog = calls->catalog;
	const struct options *options = calls->options;
	bool any = false;

	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];
		const struct source_half *half = &calls->halves[i];
		struct call *call = half->call;

		if (!call || !call->is_wanted || !call->entry || !call->exit)
			continue;
		any = true;
		if (!call->kind && !(call->is_wanted = can_pair(call, half->kind, warnings)))
			continue;
		if (!call->kind)
			call->kind = half->kind == CALL_SYSCALL	      ? PAIR_SYSCALL
				     : half->kind == CALL_RAW_SYSCALL ? PAIR_RAW_SYSCALL
								      : rules->kind_count++;
		pair_rules_add_role(
			rules, source,
			(struct pair_role){
				.kind = call->kind,
				.is_exit = half->is_exit,
				.call = call->entry,
				.syscall_id = half->kind == CALL_RAW_SYSCALL ? syscall_id_of(source)
									     : NULL,
				.has_stack = half->kind == CALL_PROBE && !call->lacks_stack,
				.needs_other_half =
					(half->is_exit ? call->entry : call->exit)->half.is_own,
				.misses_exits = misses_hits(call->exit),
				.reads_comm = source->half.reads_comm,
			});

		struct error *err = pair_rules_need(source, PERF_SAMPLE_TID | PERF_SAMPLE_TIME);

		if (err)
			return err;
	}
	if (options->pairs_calls && !any && !format_has(options->format, FORMAT_NEEDS_PAIRS))
		error_hint(
			warnings_add(warnings, "no two events of the run make a pair"),
			"give a sys_enter_* with its sys_exit_*, or a probe with its return probe");
	return NULL;
}

bool call_rules_take(struct call_rules *calls, const struct custom_pair *custom)
{
	for (size_t i = 0; !json_object_size(custom->by) && i < calls->catalog->count; i++) {
		struct call *call = &calls->items[i];

		if (call->entry && call->exit && pair_rules_names(call->entry, custom->from) &&
		    pair_rules_names(call->exit, custom->to))
			return call->is_wanted = true;
	}
	return false;
}
