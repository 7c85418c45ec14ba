/* Makes, starts and closes a pipeline, and prints its START, WARNING, ERROR and SUMMARY lines. */
#include "lib/base/clock.h"
#include "lib/output/console.h"
#include "lib/pair/pairs.h"
#include "lib/pipeline/count.h"
#include "lib/pipeline/missing.h"
#include "lib/pipeline/notes.h"
#include "lib/pipeline/state.h"
#include "lib/request/variant_warnings.h"
#include "lib/syscall/calls.h"
#include "lib/where/context.h"
#include "lib/where/where.h"

/* Builds the stages from the last to the first. */
static struct stage *make_chain(struct pipeline *pipeline)
{
	struct pipeline_state *state = pipeline->state;
	struct stage *first =
		sink_new(state->options, state->output, &pipeline->warnings, &pipeline->ledger);

	if (options_have_context(state->options))
		first = context_stage_new(first, &state->pairs, &state->count_is_reached);
	else
		first = count_stage_new(first, &state->count_is_reached);
	first = where_stage_new(first);
	if (state->options->mode == MODE_TRACE)
		first = calls_stages_new(first, &pipeline->catalog, &state->pairs,
					 &pipeline->tally.signal);
	else if (options_pair(state->options))
		first = state->pairs = pairs_stage_new(first);
	return annotate_stage_new(first, &state->lookups, state->pairs);
}

struct pipeline *pipeline_new(const struct options *options, struct output *output)
{
	struct pipeline *pipeline = mem_alloc(sizeof(*pipeline));
	struct pipeline_state *state = pipeline->state = mem_alloc(sizeof(*state));

	state->options = options;
	state->output = output;
	state->order.unordered = options->unordered;
	state->chain = make_chain(pipeline);
	return pipeline;
}

void pipeline_remake_stages(struct pipeline *pipeline)
{
	chain_free(pipeline->state->chain);
	pipeline->state->chain = make_chain(pipeline);
}

void pipeline_note(struct pipeline *pipeline, const struct note *note)
{
	chain_note(pipeline->state->chain, note);
}

/* Prints the object in @members under --meta, and frees it. */
static void print_meta(struct pipeline *pipeline, const char *type, struct values *members)
{
	const struct options *options = pipeline->state->options;

	/* A matrix continues after a refused variant, so print its ERROR even without --meta. */
	if (options->meta || (options->variant && !strcmp(type, "ERROR")))
		pipeline_note(pipeline, &(struct note){ type, .members = members->items });
	values_free(members);
}

void pipeline_print_warnings(struct pipeline *pipeline)
{
	struct values members = { 0 };

	for (struct error *warning; (warning = warnings_take(&pipeline->warnings));) {
		notes_describe_error(warning, &members);
		print_meta(pipeline, "WARNING", &members);
		if (pipeline->state->options->quiet ||
		    !variant_warning_admit(pipeline->state->options, warning))
			error_free(warning);
		else
			warnings_put(&pipeline->state->unsaid, warning);
	}
	console_report_all(&pipeline->state->unsaid, false);
}

static const char *find_kernel_symbol(void *symbolizer, u64 address, u64 *offset)
{
	return symbolizer_kernel(symbolizer, address, offset);
}

static struct run_info describe_run(const struct pipeline *pipeline,
				    const struct pipeline_start *start)
{
	return (struct run_info){
		.catalog = &pipeline->catalog,
		.kernel = start->kernel,
		.hostname = start->hostname,
		.recording = start->recording,
		.clock_time = start->clock_time,
		.wall_time = start->wall_time,
		.command_pid = start->pid,
	};
}

struct error *pipeline_check(struct pipeline *pipeline, const struct pipeline_start *start)
{
	struct pipeline_state *state = pipeline->state;
	const struct run_info run = describe_run(pipeline, start);

	state->is_checked = true;
	pipeline->catalog.arch = start->arch;
	return chain_check(state->chain, &run);
}

void pipeline_start(struct pipeline *pipeline, const struct pipeline_start *start)
{
	struct pipeline_state *state = pipeline->state;
	const struct options *options = state->options;
	const struct run_info run = describe_run(pipeline, start);
	struct values members = { 0 };

	if (!state->is_checked && (state->refusal = pipeline_check(pipeline, start)))
		return;
	if (!pipeline->symbolizer)
		pipeline->symbolizer = symbolizer_new(&start->symbols, &pipeline->warnings);
	symbolizer_want(pipeline->symbolizer, options->unwind, options->lines);
	state->lookups.symbolizer = pipeline->symbolizer;
	state->lookups.is_live = start->symbols.live;
	state->lookups.decoder = decoder_new(&(struct decode_options){
		.catalog = &pipeline->catalog,
		.raw_fields = options->raw != RAW_BYTES,
		.raw_bytes = options->raw != RAW_FIELDS,
		.names = options->names,
		.live = start->symbols.live,
		.kernel = { find_kernel_symbol, pipeline->symbolizer },
	});
	state->started_at = clock_now();
	state->start = *start;
	if (options->time != TIME_RELATIVE)
		state->start.origin = 0;
	if (options->symbols && options->unordered)
		error_hint(warnings_add(&pipeline->warnings,
					"without time order, a sample may come before its mapping, "
					"and its names may be null or stale"),
			   "drop --unordered");
	if (output_begin(state->output))
		error_hint(warnings_add(&pipeline->warnings,
					"the output file ended in a torn line, "
					"which is now on a line of its own"),
			   "read past it with jq -R 'fromjson? // empty'");
	chain_set_origin(state->chain, state->start.origin);
	chain_begin(state->chain, &run);
	notes_describe_start(&state->start, &members);
	print_meta(pipeline, "START", &members);
	pipeline_print_warnings(pipeline);
	output_flush(state->output);
}

static void report(const struct pipeline *pipeline)
{
	const struct pipeline_state *state = pipeline->state;
	const struct tally *tally = &pipeline->tally;

	missing_report(pipeline, state->options);
	if (!state->options->quiet && console_wants_status(state->output->fd))
		console_aside("%llu records, %llu samples, %llu lost%s, %llu late, in %.1f s",
			      tally->records, tally->samples, pipeline->ledger.lost,
			      pipeline->ledger.is_lower_bound ? " (a lower bound)" : "",
			      tally->late,
			      (double)(clock_now() - state->started_at) / NS_PER_SECOND);
}

void pipeline_free(struct pipeline *pipeline)
{
	struct pipeline_state *state = pipeline->state;

	order_free(&state->order);
	gaps_free(&state->gaps);
	error_free(state->refusal);
	decoder_free(state->lookups.decoder);
	aux_bytes_free(&pipeline->aux);
	deferred_free(&state->deferred);
	probe_hits_free(&state->probe_hits);
	chain_free(state->chain);
	if (pipeline->symbolizer)
		symbolizer_free(pipeline->symbolizer);
	catalog_free(&pipeline->catalog);
	ledger_free(&pipeline->ledger);
	free(state);
	free(pipeline);
}

struct error *pipeline_close(struct pipeline *pipeline, struct error *err)
{
	struct pipeline_state *state = pipeline->state;
	bool started = state->lookups.decoder;
	struct values members = { 0 };

	err = err ?: TAKE(state->refusal);
	if (started)
		pipeline_end_gaps(pipeline);
	chain_release(state->chain);
	output_flush(state->output);
	if (pipeline->ledger.abandoned || state->output->lines_dropped)
		pipeline_print_abandoned(pipeline);

	AUTO_ERROR struct error *unfinished = started ? chain_end(state->chain) : NULL;

	err = err ?: TAKE(unfinished);
	if (!err && state->options->strict)
		err = missing_judge(pipeline);
	if (started)
		symbolizer_finish(pipeline->symbolizer);
	pipeline_print_warnings(pipeline);
	if (err && err->kind != ERROR_LOSS) {
		notes_describe_error(err, &members);
		print_meta(pipeline, "ERROR", &members);
	}
	if (started) {
		notes_describe_summary(pipeline, &members);
		print_meta(pipeline, "SUMMARY", &members);
	}
	output_flush(state->output);
	console_report_all(&state->unsaid, true);
	if (started)
		report(pipeline);
	pipeline_free(pipeline);
	return err;
}
