/* Whether any event of a run can have the field that a selector names, and if not, why. */
#include "lib/abi/names.h"
#include "lib/json/jsonw.h"
#include "lib/perfdata/header.h"
#include "lib/select/binding.h"

static bool may_be_number(const struct selector *selector, const struct source *source)
{
	struct binding binding = selector_bind(selector, source);
	bool goes_inside = binding.used < selector->keys.count;

	if (selector->inner)
		return may_be_number(selector->inner, source);
	if (binding.place == PLACE_PAYLOAD)
		return binding.payload->kind == (goes_inside ? FIELD_NUMBERS : FIELD_NUMBER);
	if (binding.place == PLACE_NUMBER)
		return binding.sample->kind != VALUE_ADDRESS;
	if (binding.place == PLACE_BODY)
		return selector_type_in(selector, source) == SELECTOR_NUMBER;
	return binding.place == PLACE_SAMPLE && goes_inside;
}

/* The PERF_SAMPLE_* bit that the field needs and @sampled lacks, or 0. */
static u64 missing_bit(const struct selector *selector, u64 sampled)
{
	const char *first = selector->keys.items[0];
	const struct sample_field *field = sample_field_find(first);
	u64 bit = field ? field->bit : 0;

	if (bit == SAMPLE_DATA || bit == SAMPLE_NAMES)
		bit = PERF_SAMPLE_RAW;
	else if (bit == SAMPLE_SYMBOL)
		bit = PERF_SAMPLE_IP;
	else if (bit == SAMPLE_FRAMES)
		bit = PERF_SAMPLE_CALLCHAIN;
	else if (!strcmp(first, "wall"))
		bit = PERF_SAMPLE_TIME;
	else if (!strcmp(first, "cgroup_path"))
		bit = PERF_SAMPLE_CGROUP;
	return bit & PERF_SAMPLE_KNOWN & ~sampled;
}

static void offer_properties(const json_t *schema, struct suggestion *nearest)
{
	const json_t *inner;
	const char *key;

	json_object_foreach(json_object_get(schema, "properties"), key, inner) {
		suggest_offer(nearest, key);
		offer_properties(inner, nearest);
	}
}

static void offer_fields(const struct source *source, bool in_payload, struct suggestion *nearest)
{
	const struct trace_format *format = source->member_schema ? NULL : source->format;

	offer_properties(source->member_schema, nearest);
	for (size_t i = 0; format && i < format->field_count; i++)
		suggest_offer(nearest, format->fields[i].name);
	for (const struct sample_field *field = sample_fields; !in_payload && field->key; field++)
		if (field->bit & selector_fields_of(source))
			suggest_offer(nearest, field->key);
}

static struct error *unknown_field(const struct selector *whole, const struct run_info *run)
{
	const struct catalog *catalog = run->catalog;
	static const char *const others[] = { "type",	     "misc",  "event", "wall",
					      "cgroup_path", "value", "delta" };
	const struct selector *selector = whole->inner ?: whole;
	struct error *err =
		error_new(ERROR_REQUEST, "no event of the run has the field \"%s\"", whole->path);
	const char *last = selector->keys.items[selector->keys.count - 1];
	struct suggestion nearest = { .typed = last };
	bool is_bare = selector->keys.count == 1, lacks_payload = false, any_samples = false;
	const char *dotless = whole->path + (*whole->path == '.');
	u64 sampled = 0;

	/* Someone used to jq may write the path as .sample.pid. */
	if (!strncmp(dotless, "sample.", strlen("sample.")))
		return error_hint(err, "write %s", dotless + strlen("sample."));
	if (dotless != whole->path)
		return error_hint(err, "write %s", dotless);

	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];

		if (!source_is_listed(source))
			continue;
		sampled |= source->asked.sample_type;
		any_samples |= attr_samples(&source->attr);
		lacks_payload |= source->format && trace_format_field(source->format, last) &&
				 !(source->asked.sample_type & PERF_SAMPLE_RAW);
		offer_fields(source, !is_bare, &nearest);
	}

	u64 bit = lacks_payload ? PERF_SAMPLE_RAW : missing_bit(selector, sampled);

	if (bit && !any_samples)
		return error_hint(err, "only samples have it; a count has value, delta and, under "
				       "--per, cpu, thread or cgroup");
	if (bit == PERF_SAMPLE_CALLCHAIN && run->recording)
		return error_hint(err, "record with -g, or with --call-graph dwarf");
	if (bit)
		return error_hint(err, "add %s to sample_type", names_name(&sample_names, bit));
	for (size_t i = 0; is_bare && i < ARRAY_SIZE(others); i++)
		suggest_offer(&nearest, others[i]);
	if (selector_reads_bodies(selector))
		selector_any_body_has(last, &nearest);
	if (is_bare && (!strcmp(last, "sym") || !strcmp(last, "dso"))) /* perf's names */
		return error_hint(err, "write symbol.%s", strcmp(last, "dso") ? "name" : "dso");
	if (nearest.best && strcmp(nearest.best, last))
		return error_hint(err, "did you mean \"%.*s%s\"?",
				  (int)(strlen(whole->path) - strlen(last)), whole->path,
				  nearest.best);
	return error_hint(err, "run it without the option to see what its lines have; a path such "
			       "as regs_user.regs.ax reaches into an object");
}

static void warn_if_hiding(const struct selector *selector, const struct source *source,
			   struct warnings *warnings)
{
	error_hint(
		error_event(
			warnings_add(warnings,
				     "the field \"%s\" is the line's own, and hides the payload's",
				     selector->path),
			source->name),
		"write raw.%s for the payload's", selector->path);
}

static bool hides_payload(const struct selector *selector, const struct source *source)
{
	return !source->serves_waits && selector_fields_of(source) & PERF_SAMPLE_RAW &&
	       trace_format_field(source->format, selector->path) &&
	       selector_bind(selector, source).place != PLACE_PAYLOAD;
}

struct error *selector_check(struct selector *selector, const struct run_info *run, bool number,
			     struct warnings *warnings)
{
	bool fits = false, is_number = false, warned = false;

	for (size_t i = 0; i < run->catalog->count; i++) {
		const struct source *source = run->catalog->sources[i];

		if (!source_is_listed(source) || !selector_fits(selector, source))
			continue;
		fits = true;
		is_number |= may_be_number(selector, source);
		if (!warned && (warned = hides_payload(selector, source)))
			warn_if_hiding(selector, source, warnings);
	}
	if (!fits)
		return unknown_field(selector, run);
	if (number && !is_number)
		return error_hint(error_new(ERROR_REQUEST,
					    "the field \"%s\" is not a number in any sample",
					    selector->path),
				  "weigh by one that is, such as duration or period");
	if (!strcmp((selector->inner ?: selector)->path, "wall") && run->recording &&
	    !run->wall_time)
		return error_hint(
			error_new(ERROR_REQUEST,
				  "the recording does not tie its clock to the wall clock"),
			"%s, or use the field time",
			header_is_own(run->recording)
				? "record without --exact, or with use_clockid in the attr"
				: "record with perf record -k mono");
	return NULL;
}
