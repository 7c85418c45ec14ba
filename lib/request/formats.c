#include "lib/request/formats.h"

#include <string.h>

#include "lib/abi/perf.h"
#include "lib/filter/fault.h"
#include "lib/filter/syntax_fault.h"
#include "lib/request/columns.h"
#include "lib/request/pairs.h"
#include "lib/request/percentiles.h"
#include "options.h"

#define FORMAT_ROW(constant, name, constructor, traits) [constant] = { name, traits },

static const struct {
	const char *name;
	unsigned int traits;
} formats[] = { OUTPUT_FORMATS(FORMAT_ROW) };

const char *format_name(enum output_format format)
{
	return formats[format].name;
}

bool format_has(enum output_format format, enum format_trait trait)
{
	return formats[format].traits & trait;
}

static bool starts_with_name(const char *path, const char *name)
{
	return strcspn(path, ".") == strlen(name) && !strncmp(path, name, strlen(name));
}

/* Naming a field turns on the option that produces the field, as "comm" turns on --symbols. */
static void imply_by_path(struct options *options, const char *path)
{
	const char *last = strrchr(path, '.') ?: "";

	if (starts_with_name(path, "entry") || !strcmp(path, "duration") ||
	    !strcmp(path, "unpaired") || !strcmp(path, "unfinished"))
		options->pairs_calls |= !options->pair;
	if (starts_with_name(path, "entry") && strchr(path, '.'))
		path = strchr(path, '.') + 1;
	if (starts_with_name(path, "symbol") || starts_with_name(path, "frames")) {
		options->symbols = true;
		options->lines |= !strcmp(last, ".file") || !strcmp(last, ".line");
	}
	if (starts_with_name(path, "symbol"))
		options->named_fields |= PERF_SAMPLE_IP;

	/* --unwind gives frames without a callchain. */
	if (starts_with_name(path, "callchain") ||
	    (starts_with_name(path, "frames") && !options->unwind))
		options->named_fields |= PERF_SAMPLE_CALLCHAIN;
	options->symbols |= !strcmp(path, "comm");
	options->names |= starts_with_name(path, "names");
	if (!strcmp(path, "cgroup_path"))
		options->needed_fields |= PERF_SAMPLE_CGROUP;
}

static struct error *imply_by_columns(struct options *options, const struct strings *names,
				      const char *flag)
{
	AUTO_COLUMNS struct columns columns = { 0 };
	struct error *err = columns_parse(&columns, names);

	for (size_t i = 0; !err && i < columns.count; i++)
		imply_by_path(options, columns.items[i].path);
	return error_context(err, "%s", flag);
}

static struct error *imply_by_where(struct options *options)
{
	AUTO_FILTER struct filter filter = { 0 };

	filter_parse_paths(options->where, &filter);
	if (filter.fault)
		return filter_blame_request(filter_explain_syntax(&filter), &filter,
					    filter.fault_at);
	for (size_t i = 0; i < filter.count; i++)
		imply_by_path(options, filter.tests[i].field);
	return NULL;
}

static void imply_by_pairs(struct options *options)
{
	struct custom_pair custom;
	const json_t *to;
	const char *from;

	for (size_t i = 0; i < json_array_size(options->pair); i++) {
		pairs_read_custom(json_array_get(options->pair, i), &custom);
		json_object_foreach((json_t *)custom.by, from, to) {
			imply_by_path(options, from);
			imply_by_path(options, json_string_value(to));
		}
	}
}

static struct error *imply(struct options *options)
{
	pairs_settle(options);
	imply_by_pairs(options);

	struct error *err = imply_by_columns(options, &options->fields, "--fields");

	if (!err)
		err = imply_by_columns(options, &options->by, "--by");
	if (!err && options->where)
		err = imply_by_where(options);
	if (options->weight)
		imply_by_path(options, options->weight);
	options->symbols |= format_has(options->format, FORMAT_NEEDS_SYMBOLS);
	if (options->pairs_offcpu && options->format == FORMAT_FOLDED &&
	    !options->call_graph.mode) {
		options->call_graph.mode = CALL_GRAPH_FP;
		options->callchain = true;
	}
	if (options->min_duration)
		options->pairs_calls |= !options->pair;
	options->pairs_calls |= format_has(options->format, FORMAT_NEEDS_PAIRS);
	if (options_pair(options))
		options->needed_fields |= PERF_SAMPLE_TID;
	options->follows_tasks = options->symbols || options_pair(options) ||
				 format_has(options->format, FORMAT_IS_RECORDING);
	return err;
}

static struct error *clash(const struct options *options, const char *flag, const char *hint)
{
	struct error *err = error_new(ERROR_REQUEST, "%s does not go with the format %s", flag,
				      format_name(options->format));

	if (format_is_chosen_by_name(options))
		return error_hint(err, "a name that ends in .data chooses that format; write to "
				       "another name, or record first and then use decode");
	return error_hint(err, "%s", hint);
}

static struct error *check_format(const struct options *options)
{
	enum output_format format = options->format;

	if (options->text && format != FORMAT_TEXT)
		return clash(options, "--text", "give only one of them");
	if (options->meta && !format_has(format, FORMAT_HAS_NOTES))
		return clash(options, "--meta",
			     "use json or text; warnings and loss go to stderr in every format");
	if (options->append && format_has(format, FORMAT_IS_DOCUMENT))
		return clash(options, "--append", "write each run to a file of its own");
	if (options->variant && format_has(format, FORMAT_IS_DOCUMENT))
		return clash(options, "a matrix",
			     "one file holds one run; run each variant by itself, or use json");
	if ((options->fields.count || options->by.count) && !format_has(format, FORMAT_HAS_COLUMNS))
		return clash(options, options->fields.count ? "--fields" : "--by",
			     "use json, csv or text");
	if (options->weight && !format_has(format, FORMAT_HAS_WEIGHT))
		return clash(options, "--weight", "use json, csv, text or folded");
	if (options_pair(options) && format_has(format, FORMAT_IS_RECORDING))
		return clash(options, "--pair",
			     "record both halves, and pair them in perf2json decode");
	if (format_has(format, FORMAT_NEEDS_COLUMNS) && !options->fields.count &&
	    !options_add_up(options))
		return error_hint(error_new(ERROR_REQUEST, "the format %s needs its columns named",
					    format_name(format)),
				  "add --fields time,pid,event, or --by");
	return NULL;
}

static struct error *needs(const char *flag, const char *what, const char *hint)
{
	return error_hint(error_new(ERROR_REQUEST, "%s needs %s", flag, what), "%s", hint);
}

static struct error *check_rows(const struct options *options)
{
	const char *flag = options->top		  ? "--top"
			   : options->percentiles ? "--percentiles"
			   : options->histogram	  ? "--histogram"
						  : NULL;
	struct percentiles percentiles;

	if (flag && !format_has(options->format, FORMAT_HAS_COLUMNS))
		return clash(options, flag, "use json, csv or text");
	if (options->percentiles && !options->weight)
		return needs("--percentiles", "--weight", "add one, as in --weight duration");
	if (flag && !options_add_up(options))
		return needs(flag, "rows", "add --by or --weight");
	return error_context(percentiles_parse(&percentiles, options->percentiles),
			     "--percentiles");
}

static struct error *check_context(const struct options *options)
{
	const char *flag = options->before ? "--before" : "--after";

	if (!options_have_context(options))
		return NULL;
	if (!options->where)
		return needs(flag, "--where",
			     "say which samples matter, as in --where 'duration > 5ms'");
	if (options->unordered)
		return needs(flag, "the records in time order", "drop --unordered");
	if (format_has(options->format, FORMAT_IS_RECORDING))
		return clash(options, flag, "record everything, and select in perf2json decode");
	return NULL;
}

bool format_is_chosen_by_name(const struct options *options)
{
	const char *suffix = options->output ? strrchr(options->output, '.') : NULL;

	return suffix && !strcmp(suffix, ".data") && !options->names_format && !options->text;
}

struct error *formats_settle(struct options *options)
{
	if (format_is_chosen_by_name(options))
		options->format = FORMAT_PERF_DATA;
	if (options->text && options->format == FORMAT_JSON && !options_has_flag(options, "format"))
		options->format = FORMAT_TEXT;
	options->text |= options->format == FORMAT_TEXT;

	struct error *err = imply(options) ?: check_format(options) ?: check_rows(options) ?: check_context(options);

	if (!err && options->fields.count && options_add_up(options))
		err = error_hint(
			error_new(ERROR_REQUEST, "--fields does not go with --by or --weight"),
			"--by names the fields of its own rows");
	if (!err && options->unordered && options_pair(options))
		err = error_hint(error_new(ERROR_REQUEST, "pairs need their records in time order"),
				 "drop --unordered");

	/* The ERROR line itself needs a format that can print it. */
	if (err && !format_has(options->format, FORMAT_HAS_NOTES))
		options->meta = false;
	return err;
}
