#include "lib/pipeline/missing.h"

#include "lib/output/console.h"

/* Under -q, says what is missing from the output. Without -q, warnings have said so already. */
static void report_unwarned(const struct ledger *ledger, const struct options *options)
{
	if (ledger->is_uncounted && !format_has(options->format, FORMAT_IS_DOCUMENT))
		console_note("records are probably missing, and nothing counted them");
	if (ledger->left_out[LEFT_OUT_NO_TIME])
		console_note("%llu samples have no time, and so no place in the trace",
			     ledger->left_out[LEFT_OUT_NO_TIME]);
	if (ledger->left_out[LEFT_OUT_LIMIT])
		console_note("a limit left no room for %llu samples",
			     ledger->left_out[LEFT_OUT_LIMIT]);
}

/* For a format that has no SUMMARY. The unselected samples are those the user chose to omit. */
static void report_left_out(const struct ledger *ledger)
{
	if (ledger->left_out[LEFT_OUT_UNPAIRED])
		console_note("left out %llu samples that lack the other half of their pair",
			     ledger->left_out[LEFT_OUT_UNPAIRED]);
	if (ledger->left_out[LEFT_OUT_NO_WEIGHT])
		console_note("left out %llu samples that lack the field of --weight",
			     ledger->left_out[LEFT_OUT_NO_WEIGHT]);
}

void missing_report(const struct pipeline *pipeline, const struct options *options)
{
	const struct ledger *ledger = &pipeline->ledger;
	bool has_lines = format_has(options->format, FORMAT_HAS_NOTES);
	bool shows_loss = has_lines || format_has(options->format, FORMAT_IS_DOCUMENT);
	u64 dropped = ledger->lost - ledger->abandoned;

	if (ledger->abandoned)
		console_note("abandoned %llu records that had not been printed", ledger->abandoned);
	if (dropped && !(options->quiet && shows_loss))
		console_note("lost %s%llu records%s", ledger->is_lower_bound ? "at least " : "",
			     dropped, pipeline->loss_advice ?: "");
	if (ledger->own_lost && !(options->quiet && (options->meta || ledger->lost)))
		console_note("%llu records of the events that perf2json added were lost, so names "
			     "and pairs may be missing",
			     ledger->own_lost);
	if (pipeline->tally.undecodable && !(options->quiet && has_lines))
		console_note("%llu records did not fit their layout; %s \"error\"",
			     pipeline->tally.undecodable,
			     has_lines ? "their lines have" : "in JSON, their lines would have");
	if (!has_lines && !options->quiet)
		report_left_out(ledger);
	if (options->quiet && !options->meta)
		report_unwarned(ledger, options);
}

struct error *missing_judge(const struct pipeline *pipeline)
{
	const struct ledger *ledger = &pipeline->ledger;

	if (ledger->lost || pipeline->tally.undecodable)
		return error_new(ERROR_LOSS,
				 "--strict: %s%llu records were lost and %llu undecodable",
				 ledger->is_lower_bound ? "at least " : "", ledger->lost,
				 pipeline->tally.undecodable);
	if (ledger->is_uncounted)
		return error_new(
			ERROR_LOSS,
			"--strict: records are probably missing, and nothing counted them");
	if (ledger->own_lost)
		return error_new(
			ERROR_LOSS,
			"--strict: %llu records of the events that perf2json added were lost",
			ledger->own_lost);
	if (ledger->left_out[LEFT_OUT_LIMIT])
		return error_new(ERROR_LOSS, "--strict: a limit left no room for %llu samples",
				 ledger->left_out[LEFT_OUT_LIMIT]);
	return NULL;
}
