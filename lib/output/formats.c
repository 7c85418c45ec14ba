/* The choice of a sink, and what all of them share. */
#include "lib/output/sink.h"

#define SINK_ROW(constant, name, constructor, traits) [constant] = (constructor),

static struct stage *(*const constructors[])(const struct stage *base) = {
	OUTPUT_FORMATS(SINK_ROW)
};

struct stage *sink_new(const struct options *options, struct output *output,
		       struct warnings *warnings, struct ledger *ledger)
{
	const struct stage base = {
		.options = options,
		.output = output,
		.warnings = warnings,
		.ledger = ledger,
		.needs = ~0ULL,
		.style.int64_string = options->int64 == INT64_STRING,
	};

	if (options->text && options->mode == MODE_STAT && !options->fields.count &&
	    !options_add_up(options))
		return stat_sink_new(&base);

	struct stage *sink = constructors[options->text ? FORMAT_TEXT : options->format](&base);

	if (!format_has(options->format, FORMAT_HAS_COLUMNS))
		return sink;
	if (options_add_up(options))
		return rows_stage_new(sink);
	if (options->fields.count)
		return fields_sink_new(sink);
	return options->mode == MODE_TRACE ? call_lines_new(sink) : sink;
}

void sink_describe_labels(const struct stage *sink, struct values *out)
{
	if (sink->options->tags)
		values_json(out, "tags", sink->options->tags);
	if (sink->options->variant)
		values_json(out, "variant", sink->options->variant);
}

void sink_warn_of_tags(const struct stage *sink)
{
	if (sink->options->tags)
		error_hint(warnings_add(sink->warnings, "the format %s has no place for tags",
					format_name(sink->options->format)),
			   "put them in the file's name instead");
}
