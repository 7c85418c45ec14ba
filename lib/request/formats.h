/* The output formats, and what each needs of the other options. */
#pragma once

#include "lib/base/error.h"

enum format_trait {
	FORMAT_HAS_NOTES = 1 << 0,   /* it can print --meta and steps */
	FORMAT_HAS_COLUMNS = 1 << 1, /* it takes --fields and --by */
	FORMAT_NEEDS_COLUMNS = 1 << 2,
	FORMAT_HAS_WEIGHT = 1 << 3,
	FORMAT_NEEDS_SYMBOLS = 1 << 4,
	FORMAT_NEEDS_PAIRS = 1 << 5,
	FORMAT_IS_DOCUMENT = 1 << 6, /* it has a start and an end, so nothing can be appended */
	FORMAT_IS_RECORDING =
		1 << 7, /* it stores raw records, those of perf2json's dummy events too */
};

#define FORMAT_TABLE (FORMAT_HAS_COLUMNS | FORMAT_HAS_WEIGHT)

/* A row has the constant, the name, the sink's constructor in lib/output, and the traits. */
/* clang-format off */
#define OUTPUT_FORMATS(ROW) \
	ROW(FORMAT_JSON, "json", json_sink_new, FORMAT_TABLE | FORMAT_HAS_NOTES) \
	ROW(FORMAT_TEXT, "text", text_sink_new, FORMAT_TABLE | FORMAT_HAS_NOTES) \
	ROW(FORMAT_CSV, "csv", csv_sink_new, FORMAT_TABLE | FORMAT_NEEDS_COLUMNS) \
	ROW(FORMAT_FOLDED, "folded", folded_sink_new, FORMAT_HAS_WEIGHT | FORMAT_NEEDS_SYMBOLS) \
	ROW(FORMAT_TRACE, "trace", trace_sink_new, FORMAT_NEEDS_PAIRS | FORMAT_IS_DOCUMENT) \
	ROW(FORMAT_PERF_DATA, "perf.data", perfdata_sink_new, FORMAT_IS_DOCUMENT | FORMAT_IS_RECORDING)
/* clang-format on */

#define FORMAT_CONSTANT(constant, name, constructor, traits) constant,
enum output_format {
	OUTPUT_FORMATS(FORMAT_CONSTANT)
};

/* The names, with bars between. */
#define FORMAT_CHOICE(constant, name, constructor, traits) "|" name
#define FORMAT_CHOICES (&OUTPUT_FORMATS(FORMAT_CHOICE)[1])

const char *format_name(enum output_format format);
bool format_has(enum output_format format, enum format_trait trait);

struct options;

/* Whether the output is a recording because its name ends in ".data", and no format is named. */
bool format_is_chosen_by_name(const struct options *options);

/* Turns on what the format, --fields, --by and --pair imply, and refuses options that conflict. */
struct error *formats_settle(struct options *options);
