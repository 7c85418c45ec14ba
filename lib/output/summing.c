#include "lib/output/summing.h"

#include <limits.h>

#include "lib/host/limits.h"
#include "lib/output/console.h"

/* A damaged timestamp must not make empty intervals without end. */
#define EMPTY_INTERVALS_MAX 10000

void summing_begin(struct summing *summing, const struct run_info *run, const char *result)
{
	const struct options *options = summing->stage.options;

	summing->whole_room = min_u64(limits_free_address_space() / 4, SUMMING_BYTES_MAX);
	summing->room.left = summing->whole_room;
	if (run->recording)
		return;
	summing_tick(&summing->stage, run->clock_time);
	if (isatty(STDERR_FILENO) && !options->quiet && !options->interval && !options->variant &&
	    !options->steps)
		console_aside("tracing; Ctrl-C prints the %s", result);
}

void summing_tick(struct stage *stage, u64 time)
{
	struct summing *summing = (struct summing *)stage;
	const u64 interval = stage->options->interval;

	summing->latest = max_u64(summing->latest, time);
	if (!interval || !time)
		return;
	if (!summing->interval_end)
		summing->interval_end = time + interval;
	if (time < summing->interval_end)
		return;

	const u64 ended = (time - summing->interval_end) / interval + 1;

	for (u64 i = 0; i < (ended > EMPTY_INTERVALS_MAX ? 1 : ended); i++)
		summing->print(summing, summing->interval_end + i * interval);
	summing->interval_end += ended * interval;
	summing->room.left = summing->whole_room;
}

void summing_refuse(struct summing *summing, const struct record *rec)
{
	summing->refused += rec->sample_count;
	stage_leave_out(&summing->stage, rec, LEFT_OUT_LIMIT);
}

void summing_end(struct summing *summing, const char *total, const char *hint)
{
	struct warnings *warnings = summing->stage.warnings;

	summing->print(summing, summing->latest);
	if (!summing->refused)
		return;
	if (summing->whole_room < SUMMING_BYTES_MAX)
		error_hint(warnings_add(warnings,
					"%llu samples are in no %s, since memory was short",
					summing->refused, total),
			   "raise ulimit -v, %s", hint);
	else
		error_hint(
			warnings_add(warnings,
				     "%llu samples are in no %s, since the %ss were at their limit",
				     summing->refused, total, total),
			"%s", hint);
}

struct value summing_value(__int128 number, struct numeral *numeral)
{
	if (number >= LLONG_MIN && number <= ULLONG_MAX)
		return (struct value){ number < 0 ? VALUE_S64 : VALUE_U64, .number = (u64)number };

	char *end = numeral->text + sizeof(numeral->text), *p = end;

	for (__int128 rest = number < 0 ? -number : number; rest; rest /= 10)
		*--p = (char)('0' + rest % 10);
	if (number < 0)
		*--p = '-';
	return (struct value){ VALUE_NUMERAL, .bytes = { (const u8 *)p, end - p } };
}
