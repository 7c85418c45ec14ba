#include "lib/run/variants.h"

#include "lib/host/signals.h"
#include "lib/output/console.h"
#include "lib/pipeline/pipeline.h"
#include "lib/request/call_filters.h"
#include "lib/request/idle.h"
#include "lib/where/uses.h"

/* The variants share one output, so these keys are the same for all. */
static const char *const output_keys[] = { "output", "append", "text", "format" };

static void drop_variant(struct variants *variants)
{
	if (variants->run)
		run_free(TAKE(variants->run));
	request_free(&variants->request);
	warnings_free(&variants->warnings);
	variants->request = (struct request){ 0 };
	variants->warnings = (struct warnings){ 0 };
}

static struct error *read_request(struct variants *variants)
{
	struct options *options = variants->options;
	struct error *err = request_read(&variants->request, options, &variants->warnings);

	err = err ?: idle_check_output(options);
	if (err || !uses_need_pairs_of(options, &variants->request.events))
		return err;
	options->pairs_calls = true;
	err = options_settle(options);
	call_filters_settle(&variants->request.events, options);
	return err;
}

/* Makes variant number @index the current one. */
static struct error *read_variant(struct variants *variants, size_t index)
{
	AUTO(variant_free) struct variant variant = { 0 };
	struct error *matrix_err = matrix_variant(&variants->matrix, index, &variant);
	struct options *options = variants->options;

	drop_variant(variants);
	options_free(options);
	options_copy(options, &variants->command_line);
	options->document = json_pack("[O]", variant.document);
	options->variant = json_incref(variant.values);
	options->variant_warnings = &variants->seen;

	/* Read the request even after an error, since its keys say where errors are reported. */
	AUTO_ERROR struct error *err = read_request(variants);

	return matrix_err ? matrix_err : TAKE(err);
}

static struct error *vet_pointer(const struct options *command_line, const char *pointer)
{
	AUTO_FREE char *name = mem_strndup(pointer + 1, strcspn(pointer + 1, "/"));
	const struct key *key = options_find_key(name);

	for (size_t i = 0; i < ARRAY_SIZE(output_keys); i++)
		if (!strcmp(name, output_keys[i]))
			return error_hint(
				error_new(ERROR_REQUEST, "a matrix cannot set \"%s\"", name),
				"all variants go to one output, so put it beside \"matrix\"");

	/* The command line would win, so each line would be labelled with a value never used. */
	if (key && numbers_contain(&command_line->given, (int)(key - option_keys)))
		return error_hint(
			error_new(ERROR_REQUEST,
				  "the command line overrides \"%s\", which the matrix sets", name),
			"take it out of one of them");
	return NULL;
}

static struct error *vet_pointers(const struct variants *variants)
{
	const char *pointer;
	json_t *block, *values;
	size_t i;

	json_array_foreach(variants->matrix.blocks, i, block)
		json_object_foreach(block, pointer, values) {
			struct error *err = vet_pointer(&variants->command_line, pointer);

			if (err)
				return matrix_blame(&variants->matrix, i,
						    error_in_key(err, pointer));
		}
	return NULL;
}

static struct run_setup setup_for(struct variants *variants, struct output *output)
{
	return (struct run_setup){
		.options = variants->options,
		.request = &variants->request,
		.output = output,
		.warnings = &variants->warnings,
		.told_of_machine = &variants->told_of_machine,
		.cache = variants->matrix.count > 1 ? &variants->cache : NULL,
	};
}

/* The keys of the current variant that decide the CSV columns, as text to compare. */
static char *describe_columns(const struct options *options)
{
	const json_t *document = json_array_get(options->document, 0);
	AUTO_JSON json_t *keys =
		json_pack("[bO?O?O?O?]", !!options->interval && options_add_up(options),
			  options->percentiles, json_object_get(document, "fields"),
			  json_object_get(document, "by"), json_object_get(document, "weight"));
	const char *name;
	json_t *value;

	json_object_foreach(options->tags, name, value)
		json_array_append_new(keys, json_string(name));
	return json_dumps(keys, JSON_COMPACT);
}

/* *@first keeps the first variant's columns from one call to the next. */
static struct error *vet_columns(const struct options *options, char **first)
{
	AUTO_FREE char *columns = options->format == FORMAT_CSV ? describe_columns(options) : NULL;

	if (!*first)
		*first = TAKE(columns);
	if (!columns || !strcmp(columns, *first))
		return NULL;
	return error_hint(
		error_new(ERROR_REQUEST, "CSV has one header, but this variant's columns "
					 "are not the first one's"),
		"give all variants the same fields and names of tags, and an interval to all or "
		"none; or use json");
}

/*
 * Returns only faults of the request. A feature that the machine lacks is reported when its variant
 * runs.
 */
static struct error *vet_variants(struct variants *variants)
{
	AUTO_FREE char *columns = NULL;

	for (size_t i = 0; i < variants->matrix.count; i++) {
		AUTO_ERROR struct error *err = read_variant(variants, i);
		struct run_setup setup = setup_for(variants, NULL);

		if (!err)
			err = vet_columns(variants->options, &columns) ?: run_vet(&setup);
		if (err && err->kind == ERROR_REQUEST)
			return variant_blame(variants->options->variant, TAKE(err));
	}
	return NULL;
}

struct error *variants_read(struct variants *variants, struct options *options)
{
	variants->options = options;
	options_copy(&variants->command_line, options);

	/* request_read() refuses "matrix", but only after it has taken the other run keys. */
	AUTO_ERROR struct error *err = read_request(variants);
	const json_t *document = json_array_get(options->document, 0);

	if (json_array_size(options->document) != 1 || !json_object_get(document, "matrix")) {
		/* Only a matrix reads the JSON again, and that of thousands of events is large. */
		json_decref(TAKE(options->document));
		return TAKE(err);
	}
	error_free(TAKE(err));
	err = matrix_parse(&variants->matrix, document);
	if (!err)
		err = vet_pointers(variants);
	return err ? TAKE(err) : vet_variants(variants);
}

void variants_explain_failure(struct variants *variants, struct output *output,
			      const struct error *err)
{
	struct run_setup setup = setup_for(variants, output);

	run_explain_failure(&setup, err);
	output_line_done(output);
}

static struct error *run_current(struct variants *variants, struct output *output, bool explains)
{
	struct run_setup setup = setup_for(variants, output);

	variants->run = run_new(&setup);

	struct error *err = explains ? run_explain(variants->run) : run_capture(variants->run);

	if (!err && !variants->status)
		variants->status = run_status(variants->run);
	return err;
}

static struct error *run_variant(struct variants *variants, size_t index, struct output *output,
				 bool explains)
{
	struct error *err = read_variant(variants, index);

	if (!err)
		return run_current(variants, output, explains);
	if (!explains)
		return pipeline_close(pipeline_new(variants->options, output), err);
	variants_explain_failure(variants, output, err);
	return err;
}

/* A matrix often asks which events the kernel refuses, so a refusal does not fail the matrix. */
static bool is_refusal(const struct error *err)
{
	switch (error_stage_of(err)) {
	case STAGE_OPEN:
	case STAGE_FILTER:
	case STAGE_MMAP:
	case STAGE_SET_OUTPUT:
	case STAGE_ENABLE:
		return err->kind == ERROR_SYSTEM;
	default:
		return false;
	}
}

static void run_matrix(struct variants *variants, struct output *output, bool explains)
{
	size_t count = variants->matrix.count, done = 0, refused = 0;
	bool has_error_lines = explains || format_has(variants->options->format, FORMAT_HAS_NOTES);

	while (done < count && !output->ended && !signals_stop_level()) {
		AUTO_ERROR struct error *err = run_variant(variants, done++, output, explains);

		if (!err)
			continue;
		if (is_refusal(err) && has_error_lines)
			refused++;
		else
			console_report(variant_blame(variants->options->variant, err));
		if (!is_refusal(err) && !variants->status)
			variants->status = (int)err->kind;
	}
	if (variants->options->quiet)
		return;
	output_flush(output);
	if (variants->seen.repeats)
		console_note("%zu warnings of later variants were the same, and are not shown",
			     variants->seen.repeats);
	if (refused)
		console_note("the kernel refused %zu of %zu variants; their lines say why", refused,
			     done);
	if (done < count && signals_stop_level())
		console_note("stopped after %zu of %zu variants", done, count);
}

static struct error *run_all(struct variants *variants, struct output *output, bool explains)
{
	if (!variants->matrix.count)
		return run_current(variants, output, explains);
	run_matrix(variants, output, explains);
	return NULL;
}

struct error *variants_capture(struct variants *variants, struct output *output)
{
	return run_all(variants, output, false);
}

struct error *variants_explain(struct variants *variants, struct output *output)
{
	return run_all(variants, output, true);
}

void variants_free(struct variants *variants)
{
	drop_variant(variants);
	json_decref(variants->seen.told);
	run_cache_free(&variants->cache);
	matrix_free(&variants->matrix);
	options_free(&variants->command_line);
}
