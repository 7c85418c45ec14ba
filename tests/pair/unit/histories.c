/*
 * Compares the pipeline's answers with what really happened, for random histories under random
 * options: no false pair, no true pair dropped without need, no wrong sum, and every sample
 * accounted for. The arguments are the number of histories, and the seed of the first.
 *
 * To cover a new option, set it in choose_options(), and say in is_selected() which spans it keeps.
 */
#include "lib/json/schema.h"
#include "tests/unit/history_run.h"

#define HITS 700

struct trial {
	u64 seed;
	struct history history;
	struct watch watch;
	struct options options;
	bool pairs_requests;
	u64 max_duration, other_tid; /* what --where tests, if there is one */
	char where[80];
	struct history_run run;

	/* What the lines of the output have shown. */
	bool *span_is_shown, *hit_is_shown;
	u64 sums[TIDS + 1], total, timed_lines;
	struct numbers durations[TIDS + 1]; /* with repeats */
	const char *fault;		    /* the first */
	u64 fault_time;
};

/* How often each kind of span was shown in all the trials: finished, and unfinished. */
static u64 spans_shown[SPAN_RUNQ + 1][2];

static void expect(struct trial *t, bool holds, const char *fault, u64 time)
{
	if (holds || t->fault)
		return;
	t->fault = fault;
	t->fault_time = time;
}

static bool chance(struct trial *t, u32 one_in)
{
	return !history_pick(&t->history, one_in);
}

static void choose_watch(struct trial *t)
{
	struct history *h = &t->history;
	struct watch *w = &t->watch;

	w->is_recording = chance(t, 3);
	w->is_sorted = w->is_recording && chance(t, 2);
	w->loss_odds = chance(t, 3) ? 0 : 30 + history_pick(h, 200);
	w->has_stacks = !chance(t, 4);
	w->has_task_records = !chance(t, 6);
	w->has_waits = w->has_task_records && chance(t, 2);
	w->unwatched_cpus = !w->is_recording && chance(t, 4) ? BIT(history_pick(h, CPUS)) : 0;
	w->filters_entry = !w->is_recording && chance(t, 4);
	w->filters_exit = !w->is_recording && chance(t, 4);

	/* By order alone, nothing tells which call a return is from after longjmp(), or at an
	 * unknown depth. */
	h->has_longjmp = w->has_stacks && chance(t, 2);
	h->depth_max = (w->has_stacks || !(w->loss_odds || w->unwatched_cpus)) && chance(t, 2)
			       ? DEPTH_MAX
			       : 8;
	h->return_depth = h->has_longjmp ? DEPTH_MAX : 64;
	h->has_exec = w->has_task_records;
}

static void choose_options(struct trial *t)
{
	struct options *o = &t->options;

	*o = (struct options){ .quiet = true, .pair = json_pack("[b]", true) };
	t->pairs_requests = !t->watch.unwatched_cpus && chance(t, 2);
	if (t->pairs_requests)
		json_array_append_new(o->pair,
				      schema_literal("{'from': 'block:issue', 'to': "
						     "'block:complete', 'by': {'key': 'key'}}"));
	if (t->watch.has_waits && !chance(t, 3))
		json_array_append_new(o->pair, json_string("runq"));
	if (t->watch.has_waits &&
	    (json_array_size(o->pair) == 1U + t->pairs_requests || chance(t, 2)))
		json_array_append_new(o->pair, json_string("offcpu"));
	o->min_duration = chance(t, 3) ? history_pick(&t->history, 300) : 0;
	o->count = chance(t, 8) ? 1 + history_pick(&t->history, 100) : 0;
	o->symbols = chance(t, 4);

	/* A sample that is in a runq and an offcpu line counts with the first, shown or not. */
	if (!t->watch.has_waits && chance(t, 2)) {
		t->max_duration = history_pick(&t->history, 400);
		t->other_tid = 1 + history_pick(&t->history, TIDS);
		snprintf(t->where, sizeof(t->where),
			 "duration <= %lluns || !(entry.tid != %llu || entry == null)",
			 t->max_duration, t->other_tid);
		o->where = t->where;
	}
	CHECK_OK(formats_settle(o));
}

static u64 time_of(const struct trial *t, size_t hit)
{
	return hit ? t->history.hits[hit].time : t->run.end;
}

/* Whether the options ask for @span. */
static bool is_selected(const struct trial *t, const struct span *span)
{
	const struct hit *hits = t->history.hits;

	if (time_of(t, span->exit) - time_of(t, span->entry) < t->options.min_duration)
		return false;
	if (t->options.where &&
	    time_of(t, span->exit) - time_of(t, span->entry) > t->max_duration &&
	    (span->is_open || (u64)hits[span->entry].tid != t->other_tid))
		return false;
	if (span->kind == SPAN_REQUEST)
		return t->pairs_requests;
	if (span->kind >= SPAN_OFFCPU)
		return span->kind == SPAN_RUNQ ? t->options.pairs_runq : t->options.pairs_offcpu;
	return (!t->watch.filters_entry || hits[span->entry].payload[1]) &&
	       (!t->watch.filters_exit || hits[span->exit].payload[1]);
}

static bool overlaps_gap(const struct trial *t, u64 from, u64 to)
{
	for (size_t i = 0; i < t->run.gap_count; i++)
		if (from < t->run.gaps[i].to && to > t->run.gaps[i].from)
			return true;
	return false;
}

/* Whether the records prove @span, so that leaving it out would be needless. */
static bool is_provable(const struct trial *t, const struct span *span)
{
	const struct hit *hits = t->history.hits;
	bool was_woken = hits[span->entry].kind == HIT_WAKEUP;
	u32 cpus = span->kind <= SPAN_FUNCTION ? span->cpus
		   : was_woken		       ? BIT(hits[span->exit].cpu)
					       : 0;

	if (!t->run.is_delivered[span->entry] || cpus & t->watch.unwatched_cpus ||
	    overlaps_gap(t, time_of(t, span->entry), time_of(t, span->exit)))
		return false;
	if (!span->is_open)
		return t->run.is_delivered[span->exit];
	if (was_woken)
		return t->run.is_delivered[span->cause] &&
		       !overlaps_gap(t, time_of(t, span->cause), t->run.end);
	return span->kind >= SPAN_REQUEST ||
	       (t->watch.has_task_records && (t->watch.has_stacks || !span->has_recursed));
}

static u64 number_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static size_t hit_at(const struct trial *t, u64 time)
{
	size_t low = 1, high = t->history.hit_count - 1;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (t->history.hits[middle].time < time)
			low = middle + 1;
		else
			high = middle;
	}
	CHECK(t->history.hits[low].time == time);
	return low;
}

static const struct span *find_span(const struct trial *t, const char *event, size_t entry)
{
	for (size_t i = 1; i < t->history.span_count; i++) {
		const struct span *span = &t->history.spans[i];

		if (span->entry == entry && (span->kind == SPAN_RUNQ) == !strcmp(event, "runq"))
			return span;
	}
	return NULL;
}

static void check_line(struct trial *t, const char *event, const json_t *sample)
{
	const json_t *entry = json_object_get(sample, "entry");
	bool is_unfinished = json_object_get(sample, "unfinished");
	u64 time = number_at(sample, "time"), duration = number_at(sample, "duration");
	size_t own = hit_at(t, time), first = entry ? hit_at(t, number_at(entry, "time")) : own;

	t->hit_is_shown[own] = t->hit_is_shown[first] = true;
	if (!json_object_get(sample, "duration"))
		return;
	t->sums[number_at(sample, "tid")] += duration;
	*MEM_PUSH(t->durations[number_at(sample, "tid")].items,
		  t->durations[number_at(sample, "tid")].count) = (int)duration;
	t->total += duration;
	t->timed_lines++;

	const struct span *span = find_span(t, event, first);
	bool is_true = span && (is_unfinished ? span->is_open : span->exit == own);

	expect(t, is_true, is_unfinished ? "a false unfinished pair" : "a false pair", time);
	if (!is_true)
		return;
	expect(t, is_selected(t, span), "a pair that the options leave out", time);
	expect(t, duration == time_of(t, span->exit) - time_of(t, span->entry), "a wrong duration",
	       time);
	expect(t, !span->tid || number_at(sample, "tid") == (u64)span->tid, "a wrong thread", time);
	expect(t, !t->span_is_shown[span - t->history.spans], "a pair shown twice", time);
	t->span_is_shown[span - t->history.spans] = true;
	spans_shown[span->kind][is_unfinished]++;
}

static void check_summary(struct trial *t, const json_t *summary)
{
	u64 accounted = 0, delivered = 0;
	const json_t *count;
	const char *reason;

	for (size_t i = 1; i < t->history.hit_count; i++) {
		accounted += t->hit_is_shown[i] && t->history.hits[i].kind < HIT_SAMPLE_KINDS;
		delivered += t->run.is_delivered[i] && t->history.hits[i].kind < HIT_SAMPLE_KINDS;
	}
	json_object_foreach(json_object_get(summary, "left_out"), reason, count)
		accounted += json_integer_value(count);
	expect(t, accounted == number_at(summary, "samples"), "samples not accounted for", 0);
	expect(t, delivered == accounted || t->options.count, "samples not read", 0);
}

/* Runs the trial's history under @options, and returns the output's JSON lines as an array. */
static json_t *run_for_lines(struct trial *t, const struct options *options)
{
	json_t *lines = json_array();

	history_run_free(&t->run);
	t->run = (struct history_run){ &t->history, &t->watch, t->seed };
	history_run(&t->run, options);
	for (char *line = t->run.text, *end; (end = strchr(line, '\n')); line = end + 1)
		CHECK(!json_array_append_new(lines, json_loadb(line, end - line, 0, NULL)));
	return lines;
}

static void check_lines(struct trial *t)
{
	struct options options = t->options;
	const json_t *line;
	size_t index;

	options.meta = true;

	AUTO_JSON json_t *lines = run_for_lines(t, &options);

	json_array_foreach(lines, index, line)
		if (!strcmp(json_string_value(json_object_get(line, "type")), "PERF_RECORD_SAMPLE"))
			check_line(t, json_string_value(json_object_get(line, "event")),
				   json_object_get(line, "sample"));
	for (size_t i = 1; !options.count && i < t->history.span_count; i++) {
		const struct span *span = &t->history.spans[i];

		expect(t, t->span_is_shown[i] || !is_selected(t, span) || !is_provable(t, span),
		       span->is_open ? "an unfinished pair left out" : "a true pair left out",
		       time_of(t, span->entry));
	}
	check_summary(t, json_object_get(json_array_get(lines, index - 1), "record"));
}

static void check_rows(struct trial *t)
{
	struct options options = t->options;
	u64 sums[TIDS + 1] = { 0 }, count = 0;
	const json_t *row;
	size_t index;

	options.by = (struct strings){ .items = (char *[]){ "tid" }, .count = 1 };
	options.weight = "duration";
	options.interval = chance(t, 2) ? 1 + history_pick(&t->history, 3000) : 0;

	AUTO_JSON json_t *rows = run_for_lines(t, &options);

	json_array_foreach(rows, index, row) {
		sums[number_at(row, "tid")] += number_at(row, "sum");
		count += number_at(row, "count");
	}
	expect(t, count == t->timed_lines && !memcmp(sums, t->sums, sizeof(sums)), "a wrong row",
	       0);
}

/* Whether @shown is within 1% of the least of @durations that has @permille at or below it. */
static bool is_percentile(u64 shown, const struct numbers *durations, u64 permille)
{
	u64 least = ~0ULL;

	for (size_t i = 0; i < durations->count; i++) {
		u64 at_or_below = 0;

		for (size_t j = 0; j < durations->count; j++)
			at_or_below += durations->items[j] <= durations->items[i];
		if (1000 * at_or_below >= permille * durations->count)
			least = min_u64(least, durations->items[i]);
	}
	return 100 * shown >= 99 * least && 100 * shown <= 101 * least;
}

static void check_top_rows(struct trial *t)
{
	struct options options = t->options;
	const u64 permille = history_pick(&t->history, 1001);
	AUTO_JSON json_t *percentile = json_real((double)permille / 10);
	AUTO_FREE char *key = mem_printf("p%g", (double)permille / 10);
	u64 threads = 0, row_count = 0;
	const json_t *row;
	size_t index;

	options.by = (struct strings){ .items = (char *[]){ "tid" }, .count = 1 };
	options.weight = "duration";
	options.top = 1 + history_pick(&t->history, TIDS);
	options.percentiles = percentile;

	AUTO_JSON json_t *rows = run_for_lines(t, &options);

	for (int tid = 0; tid <= TIDS; tid++)
		threads += !!t->durations[tid].count;
	json_array_foreach(rows, index, row) {
		u64 tid = number_at(row, "tid"), larger = 0;

		if (!json_object_get(row, "count"))
			continue;
		for (int other = 0; other <= TIDS; other++)
			larger += t->sums[other] > t->sums[tid];
		expect(t, number_at(row, "sum") == t->sums[tid] && larger <= row_count++,
		       "a wrong row among the top", 0);
		expect(t, is_percentile(number_at(row, key), &t->durations[tid], permille),
		       "a wrong percentile", 0);
	}
	expect(t, row_count == min_u64(threads, options.top), "a wrong number of rows", 0);
}

static const json_t *sample_of(const json_t *line)
{
	return strcmp(json_string_value(json_object_get(line, "type")), "PERF_RECORD_SAMPLE")
		       ? NULL
		       : json_object_get(line, "sample");
}

/* For each of @lines, the latest time that it or an earlier line stands for. */
static u64 *moments_of(const json_t *lines)
{
	u64 *moments = mem_array(json_array_size(lines) + 1, sizeof(*moments)), now = 0;

	for (size_t i = 0; i < json_array_size(lines); i++) {
		const json_t *sample = json_object_get(json_array_get(lines, i), "sample");
		u64 rest =
			json_object_get(sample, "unfinished") ? number_at(sample, "duration") : 0;

		moments[i] = now = max_u64(now, number_at(sample, "time") + rest);
	}
	return moments;
}

/* When the pair of @line began. */
static u64 beginning_of(const json_t *line)
{
	const json_t *sample = sample_of(line);

	return number_at(json_object_get(sample, "entry") ?: sample, "time");
}

static bool is_slow(const json_t *line, u64 least)
{
	return number_at(sample_of(line), "duration") >= least;
}

static u64 count_samples(const json_t *lines)
{
	u64 count = 0;

	for (size_t i = 0; i < json_array_size(lines); i++)
		count += !!sample_of(json_array_get(lines, i));
	return count;
}

/* Of the @wanted lines of context and selection, any that --buffer pushes out is under "limit". */
static void check_small_buffer(struct trial *t, struct options options, u64 wanted)
{
	options.buffer = 1000 + history_pick(&t->history, 20000);
	options.meta = true;

	AUTO_JSON json_t *lines = run_for_lines(t, &options);
	const json_t *summary =
		json_object_get(json_array_get(lines, json_array_size(lines) - 1), "record");
	const u64 limit = number_at(json_object_get(summary, "left_out"), "limit");
	const u64 shown = count_samples(lines);

	/* A sample that is in two lines counts with the first, so a line may stand for none. */
	expect(t, shown <= wanted && (shown + limit >= wanted || t->watch.has_waits),
	       "context lost without a count", 0);
}

/* --before and --after give the very lines of a run without --where, less the far samples. */
static void check_context(struct trial *t)
{
	struct options options = t->options;
	const u64 least = 1 + history_pick(&t->history, 500);
	AUTO_FREE char *where = mem_printf("duration >= %llu", least);
	AUTO_JSON json_t *wanted = json_array();

	options.where = NULL;
	options.count = 0;

	AUTO_JSON json_t *all = run_for_lines(t, &options);
	AUTO_FREE u64 *moments = moments_of(all);

	options.where = where;
	options.before = chance(t, 4) ? 0 : 1 + history_pick(&t->history, 200);
	options.after = options.before && chance(t, 3) ? 0 : 1 + history_pick(&t->history, 200);
	options.buffer = 1 << 30;
	for (size_t i = 0; i < json_array_size(all); i++) {
		json_t *line = json_array_get(all, i);
		bool is_near = false;

		for (size_t j = 0; !is_near && j < json_array_size(all); j++) {
			const json_t *other = json_array_get(all, j);

			if (!is_slow(other, least))
				continue;
			is_near = j > i ? options.before &&
						  moments[i] + options.before >= beginning_of(other)
					: options.after && moments[i] - moments[j] <= options.after;
		}
		if (!sample_of(line) || is_slow(line, least) ||
		    (is_near &&
		     !json_object_set((json_t *)sample_of(line), "context", json_true())))
			json_array_append(wanted, line);
	}

	AUTO_JSON json_t *lines = run_for_lines(t, &options);

	expect(t, json_equal(lines, wanted), "wrong context", 0);
	check_small_buffer(t, options, count_samples(wanted));
}

/* Adds up the number after each @marker in the output of @format, times @scale. */
static u64 add_up(struct trial *t, enum output_format format, const char *marker, double scale)
{
	struct options options = t->options;
	u64 total = 0;

	options.format = format;
	options.weight = format == FORMAT_FOLDED ? "duration" : NULL;
	options.interval = options.weight && chance(t, 2) ? 1 + history_pick(&t->history, 3000) : 0;
	history_run_free(&t->run);
	t->run = (struct history_run){ &t->history, &t->watch, t->seed };
	history_run(&t->run, &options);
	for (const char *at = t->run.text; (at = strstr(at, marker));)
		total += (u64)(strtod(at += strlen(marker), NULL) * scale + 0.5);
	return total;
}

static bool run_trial(u64 seed)
{
	struct trial t = { seed, .history.seed = seed };

	choose_watch(&t);
	choose_options(&t);
	history_make(&t.history, HITS);
	t.span_is_shown = mem_array(t.history.span_count, sizeof(bool));
	t.hit_is_shown = mem_array(t.history.hit_count, sizeof(bool));
	check_lines(&t);
	if (seed % 4 == 1)
		check_context(&t);
	if (seed % 6 == 0)
		check_top_rows(&t);
	else if (seed % 3 == 0)
		check_rows(&t);
	else if (seed % 3 == 1)
		expect(&t, add_up(&t, FORMAT_FOLDED, "] ", 1) == t.total, "wrong stacks", 0);
	else
		expect(&t, add_up(&t, FORMAT_TRACE, "\"dur\":", 1000) == t.total, "wrong slices",
		       0);
	if (t.fault)
		printf("seed %llu: %s, at %llu (%s%s%s%s%s%s)\n", seed, t.fault, t.fault_time,
		       t.watch.is_recording ? "recording" : "live",
		       t.watch.loss_odds ? ", loss" : "",
		       t.watch.unwatched_cpus ? ", some CPUs" : "",
		       t.watch.has_stacks ? "" : ", no stacks",
		       t.watch.has_task_records ? "" : ", no task records",
		       t.history.has_longjmp ? ", longjmp" : "");
	for (int tid = 0; tid <= TIDS; tid++)
		numbers_free(&t.durations[tid]);
	free(t.span_is_shown);
	free(t.hit_is_shown);
	json_decref(t.options.pair);
	history_run_free(&t.run);
	history_free(&t.history);
	return !t.fault;
}

int main(int argc, char **argv)
{
	u64 count = argc > 1 ? strtoull(argv[1], NULL, 0) : 200;
	u64 first = argc > 2 ? strtoull(argv[2], NULL, 0) : 1, failed = 0;

	for (u64 seed = first; seed < first + count; seed++)
		failed += !run_trial(seed);
	CHECK_EQUAL(failed, 0);
	for (int kind = 0; count >= 100 && kind <= SPAN_RUNQ; kind++)
		CHECK(spans_shown[kind][false] && spans_shown[kind][true]);
	return 0;
}
