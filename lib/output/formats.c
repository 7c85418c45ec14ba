/* The output formats. */
#include "lib/output/sink.h"

struct sink *sink_new(const struct options *options, struct output *output,
		      struct warnings *warnings)
{
	const struct sink base = {
		.options = options,
		.output = output,
		.warnings = warnings,
		.style.int64_string = options->int64 == INT64_STRING,
	};

	return options->text ? text_sink_new(&base) : json_sink_new(&base);
}

void sink_describe_labels(const struct sink *sink, struct values *out)
{
	if (sink->options->tags)
		values_json(out, "tags", sink->options->tags);
	if (sink->options->variant)
		values_json(out, "variant", sink->options->variant);
}
