#include "lib/request/idle.h"

struct rule {
	const char *option; /* its name in option_keys */
	bool is_idle;
	const char *reason, *hint;
};

static struct error *refuse_flags(const struct options *options, const struct rule *rules,
				  size_t count)
{
	for (const struct rule *rule = rules; rule < rules + count; rule++) {
		if (!rule->is_idle || !options_has_flag(options, rule->option))
			continue;

		const struct key *key = option_keys;

		while (strcmp(key->name, rule->option))
			key++;

		AUTO_FREE char *flag = key_flag_name(key);

		return error_hint(
			error_new(ERROR_REQUEST, "--%s does nothing, since %s", flag, rule->reason),
			"%s", rule->hint);
	}
	return NULL;
}

/* Whether --interval cuts the samples' totals into periods. */
static bool has_periods(const struct options *options)
{
	return options_add_up(options) || options->format == FORMAT_FOLDED;
}

struct error *idle_check_output(const struct options *options)
{
	const enum output_format format = options->format;
	const bool is_recording = format == FORMAT_PERF_DATA, is_folded = format == FORMAT_FOLDED;
	const char *as_recorded = "a recording keeps the kernel's bytes";
	const char *in_decode = "leave it out here, and give it to `perf2json decode`";
	const char *only_stacks = "folded stacks show no payload";
	const struct rule rules[] = {
		{ "int64", is_recording, as_recorded, in_decode },
		{ "time", is_recording, as_recorded, in_decode },
		{ "raw", is_recording, as_recorded, in_decode },
		{ "names", is_recording, as_recorded, in_decode },
		{ "lines", is_recording, as_recorded, in_decode },
		{ "int64", format != FORMAT_JSON && format != FORMAT_TRACE,
		  "the output is not JSON", "leave it out: the other formats have every digit" },
		{ "raw", is_folded, only_stacks, "leave it out" },
		{ "names", is_folded, only_stacks, "leave it out" },
		{ "time", is_folded && !options->interval, "folded stacks show no time",
		  "leave it out, or add --interval" },
		{ "histogram", format != FORMAT_TEXT, "only text has drawings",
		  "add --text, or leave it out" },
		{ "format", is_folded && options->mode == MODE_STAT,
		  "stat counts, and folded stacks need samples", "use `perf2json record -g`" },
	};

	if (options->append && !options->output)
		return error_hint(error_new(ERROR_REQUEST, "--append needs a file to append to"),
				  "add -o FILE, or use the shell's >>");
	return refuse_flags(options, rules, ARRAY_SIZE(rules));
}

struct error *idle_check_decode(const struct options *options)
{
	const struct rule rules[] = {
		{ "interval", !has_periods(options), "nothing is added up",
		  "add --by, --weight or --format folded" },
		{ "buffer", !options->before, "a recording is read only as fast as it is printed",
		  "leave it out; here it limits only what --before keeps" },
	};

	return idle_check_output(options) ?: refuse_flags(options, rules, ARRAY_SIZE(rules));
}

/* What at least one event of a run, or one's fallback, does. */
struct uses {
	bool counts, samples, is_named, is_on_task, is_on_cpu;
};

static struct uses uses_of(const struct events *events)
{
	struct uses any = { 0 };

	for (size_t i = 0; i < events->count; i++) {
		for (const struct event *e = events->items[i]; e; e = e->fallback) {
			any.counts |= attr_counts(&e->attr);
			any.samples |= attr_samples(&e->attr);
			any.is_named |= e->named;
			any.is_on_task |= target_is_task(e->target);
			any.is_on_cpu |= !target_is_task(e->target);
		}
	}
	return any;
}

struct error *idle_check_events(const struct options *options, const struct events *events,
				struct warnings *warnings)
{
	const struct uses any = uses_of(events);
	const bool interval_is_idle = !any.counts && !has_periods(options);
	const char *no_count = "no event counts";
	const char *use_stat = "use `perf2json stat`, or give an event the period 0";
	const char *no_name = "it shapes only named events, and the request has none";
	const char *use_name = "name the event with \"event\", or set those fields in its attr";
	const char *no_task = "every task is watched, new or old";
	const char *use_task = "leave it out, or watch a command or a --pid";
	const struct rule rules[] = {
		{ "interval", interval_is_idle, no_count,
		  "use `perf2json stat`, or add the samples up with --by" },
		{ "per", !any.counts, no_count,
		  "use `perf2json stat`, or add samples up with --by" },
		{ "count", any.counts && !any.samples, "no event samples",
		  "end the run with --duration, or give an event a period" },
		{ "freq", !any.is_named, no_name, use_name },
		{ "period", !any.is_named, no_name, use_name },
		{ "callchain", !any.is_named, no_name, use_name },
		{ "call_graph", !any.is_named && options->callchain, no_name, use_name },
		{ "inherit", !any.is_on_task, no_task, use_task },
		{ "no_inherit", !any.is_on_task, no_task, use_task },
		{ "include_self", !any.is_on_cpu, "only other tasks are watched",
		  "leave it out, or add -a" },
	};
	struct error *err =
		options->variant ? NULL : refuse_flags(options, rules, ARRAY_SIZE(rules));

	if (err)
		return err;
	if (options->interval && interval_is_idle)
		error_hint(warnings_add(warnings, "--interval does nothing, since %s", no_count),
			   "%s", use_stat);
	if ((options->frequency || options->period || options->callchain) && !any.is_named)
		error_hint(
			warnings_add(
				warnings,
				"-F, -c and -g shape only named events, and the request has none"),
			"%s", use_name);
	if (options->explain && options->text)
		error_hint(warnings_add(warnings, "explain has no text view, and prints JSON"),
			   "pipe it to `jq .` to read it");
	return NULL;
}
