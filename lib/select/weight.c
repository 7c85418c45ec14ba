#include "lib/select/weight.h"

#include "lib/select/binding.h"

void weight_init(struct weight *weight, const char *path)
{
	*weight = (struct weight){ .selector = path ? selector_new(path) : NULL };
}

void weight_free(struct weight *weight)
{
	selector_free(weight->selector);
}

static bool has_prefix(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool weight_is_result(const struct weight *weight, const struct source *source)
{
	const struct trace_format *format = source ? source->format : NULL;
	const struct strings *keys = &weight->selector->keys;

	return format && !strcmp(keys->items[keys->count - 1], "ret") &&
	       has_prefix(format->name, "sys_exit") &&
	       (!strcmp(format->system, "syscalls") || !strcmp(format->system, "raw_syscalls"));
}

static bool is_time(const struct selector *selector, const struct source *source)
{
	struct binding binding = selector_bind(selector, source);

	if (selector->inner)
		return is_time(selector->inner, source);
	if (binding.place == PLACE_PAYLOAD)
		return has_prefix(source->format->name, "sched_stat_") &&
		       (!strcmp(binding.payload->name, "runtime") ||
			!strcmp(binding.payload->name, "delay"));
	return binding.place == PLACE_NUMBER &&
	       (binding.sample->bit == SAMPLE_DURATION ||
		(binding.sample->bit == PERF_SAMPLE_PERIOD && attr_is_clock(&source->attr)));
}

struct error *weight_check(struct weight *weight, const struct run_info *run,
			   struct warnings *warnings)
{
	if (!weight->selector)
		return NULL;
	weight->is_time = true;
	for (size_t i = 0; i < run->catalog->count; i++) {
		const struct source *source = run->catalog->sources[i];

		if (!source_is_listed(source) || !attr_samples(&source->attr) ||
		    !selector_fits(weight->selector, source))
			continue;
		weight->is_time &= is_time(weight->selector, source);
		weight->has_errors |= weight_is_result(weight, source);
	}
	return error_context(selector_check(weight->selector, run, true, warnings), "--weight");
}
