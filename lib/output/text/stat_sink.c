/*
 * `stat --text`: the counts as a table in the manner of perf stat.
 *
 * A row's comment may need another event's count, so rows are held until the end. With --interval,
 * each row is printed at once and shows its delta, so its comment can use only the rows above it. A
 * record that is not a count goes to the ordinary text view.
 */
#include <sys/resource.h>

#include "lib/output/console.h"
#include "lib/output/sink.h"
#include "lib/output/text/stat_reading.h"
#include "lib/output/text/value.h"

#define COUNT_WIDTH 18
#define NAME_WIDTH 32
#define PLACE_WIDTH 10
#define COMMENT_WIDTH 36

struct stat_sink {
	struct stage sink;
	struct textw tw;
	struct stat_reading reading; /* the latest */
	size_t printed;		     /* how many of its rows */
	json_t *times;		/* [enabled, running] of the last reading, by event and place */
	u64 start, elapsed;	/* ->elapsed runs to the latest reading */
	struct rusage children; /* before the command */
	bool has_heading;
};

/* The count with commas between its thousands, whatever the locale. */
static char *format_count(const struct stat_row *row)
{
	if (row->never_ran)
		return mem_strdup("<not counted>");

	AUTO_FREE char *plain = row->scale > 0 ? mem_printf("%.2f", (double)row->count * row->scale)
					       : mem_printf("%llu", row->count);
	size_t digits = strspn(plain, "0123456789");
	char *text = mem_strdup("");

	for (size_t i = 0; plain[i]; i++)
		mem_append(&text, "%s%c", i && i < digits && (digits - i) % 3 == 0 ? "," : "",
			   plain[i]);
	return text;
}

static void write_padded(struct textw *tw, enum style style, const char *text, size_t width)
{
	size_t start = tw->column;

	text_write_bare(tw, style, bytes_of(text));
	textw_move(tw, start + width);
	textw_skip(tw, 1);
}

static void write_row(struct stat_sink *stat, const struct stat_row *row)
{
	struct textw *tw = &stat->tw;
	AUTO_FREE char *count = format_count(row);
	AUTO_FREE char *comment = row->never_ran ? NULL : stat_reading_comment(&stat->reading, row);

	if (stat->sink.options->interval)
		textw_printf(tw, STYLE_FAINT, "%6llu.%09llu ", stat->elapsed / NS_PER_SECOND,
			     stat->elapsed % NS_PER_SECOND);
	if (*row->place)
		write_padded(tw, STYLE_PLAIN, row->place, PLACE_WIDTH);
	textw_printf(tw, row->never_ran ? STYLE_ALARM : STYLE_PLAIN, "%*s ", COUNT_WIDTH, count);
	write_padded(tw, STYLE_PLAIN, row->unit, strlen("msec"));
	write_padded(tw, STYLE_TITLE, row->source->name, NAME_WIDTH);

	size_t start = tw->column;

	if (comment)
		textw_printf(tw, STYLE_FAINT, "# %s", comment);
	textw_move(tw, start + COMMENT_WIDTH);
	if (row->running < row->enabled)
		textw_printf(tw, STYLE_ALARM, "(%.2f%%)",
			     100 * (double)row->running / (double)row->enabled);
	textw_end_line(tw);
	output_line_done(stat->sink.output);
}

static char *describe_target(const struct options *options)
{
	const struct target *target = &options->target;
	bool is_tids = target->tids.count && !target->pids.count;
	const struct numbers *ids = is_tids ? &target->tids : &target->pids;
	bool all = target->all || numbers_contain(ids, -1);
	AUTO_FREE char *names = NULL;

	if (ids->count && !all)
		return mem_printf("%s id '%s'", is_tids ? "thread" : "process",
				  names = numbers_format(ids));
	if (target->cgroups.count)
		return mem_printf("cgroup '%s'", names = strings_join(&target->cgroups, ","));
	if (options->command.count && !all)
		return mem_printf("'%s'", names = strings_join(&options->command, " "));
	if (target->cpus.count)
		return mem_printf("'CPU(s) %s'", names = numbers_format(&target->cpus));
	return mem_strdup("'system wide'");
}

static void write_heading(struct stat_sink *stat)
{
	AUTO_FREE char *target = describe_target(stat->sink.options);
	AUTO_VALUES struct values labels = { 0 };
	struct textw *tw = &stat->tw;

	values_open(&labels, NULL, VALUE_OBJECT);
	sink_describe_labels(&stat->sink, &labels);
	values_close(&labels, 0);
	textw_end_line(tw);
	textw_puts(tw, STYLE_PLAIN, " Counts for ");
	text_write_bare(tw, STYLE_PLAIN, bytes_of(target));
	textw_puts(tw, STYLE_PLAIN, ":");
	value_for_each(label, labels.items)
		text_write_member(tw, label, 0);
	textw_end_line(tw);
	textw_end_line(tw);
	stat->has_heading = true;
}

static u64 number_in(const struct record *rec, const char *key)
{
	const struct value *value = value_member(rec->members, key);

	return value && value_is_integer(value) ? value->number : 0;
}

static char *text_in(const struct record *rec, const char *key)
{
	const struct value *value = value_member(rec->members, key);

	if (!value || value->kind != VALUE_TEXT)
		return mem_strdup("");
	return mem_strndup((const char *)value->bytes.data, value->bytes.size);
}

static char *place_of(const struct record *rec, enum per_mode per)
{
	if (per == PER_CPU)
		return mem_printf("CPU%lld", (s64)number_in(rec, "cpu"));
	if (per == PER_THREAD)
		return mem_printf("%lld", (s64)number_in(rec, "thread"));
	return text_in(rec, "cgroup");
}

/*
 * Whether the target's tasks may run on CPUs outside --cpu. time_running then falls short of
 * time_enabled although nothing was multiplexed, so the counts must not be scaled.
 */
static bool may_run_on_other_cpus(const struct options *options)
{
	const struct target *target = &options->target;
	bool on_tasks = options->command.count || target->pids.count || target->tids.count;

	return target->cpus.count && on_tasks && !target->all;
}

/* Turns the times of @row into deltas since the last reading, by which an interval is scaled. */
static void reduce_times_to_rise(struct stat_sink *stat, struct stat_row *row)
{
	AUTO_FREE char *key = mem_printf("%p %s", (const void *)row->source, row->place);
	json_t *now = json_pack("[II]", (s64)row->enabled, (s64)row->running);
	const json_t *before = json_object_get(stat->times, key);

	row->enabled -= json_integer_value(json_array_get(before, 0));
	row->running -= json_integer_value(json_array_get(before, 1));
	json_object_set_new_nocheck(stat->times, key, now);
}

static struct stat_row read_row(struct stat_sink *stat, const struct record *rec)
{
	const struct value *scale = value_member(rec->members, "scale");
	bool is_clock = attr_is_clock(&rec->source->attr);
	struct stat_row row = {
		.source = rec->source,
		.place = place_of(rec, stat->sink.options->per),
		.unit = is_clock ? mem_strdup("msec") : text_in(rec, "unit"),
		.scale = is_clock			      ? 1.0 / NS_PER_MS
			 : scale && scale->kind == VALUE_REAL ? scale->real
							      : 0,
		.count = number_in(rec, stat->sink.options->interval ? "delta" : "value"),
		.enabled = number_in(rec, "time_enabled"),
		.running = number_in(rec, "time_running"),
	};

	reduce_times_to_rise(stat, &row);
	row.never_ran = !row.running && !row.count && value_member(rec->members, "time_running");
	if (row.running && may_run_on_other_cpus(stat->sink.options))
		row.enabled = row.running;
	if (row.running && row.running < row.enabled)
		row.count = (u64)((double)row.count * (double)row.enabled / (double)row.running);
	return row;
}

static void print_rows(struct stat_sink *stat)
{
	if (!stat->has_heading)
		write_heading(stat);
	for (; stat->printed < stat->reading.count; stat->printed++)
		write_row(stat, &stat->reading.rows[stat->printed]);
}

static void stat_record(struct stage *sink, struct record *rec)
{
	struct stat_sink *stat = (struct stat_sink *)sink;

	if (rec->type != PERF_RECORD_READ || !rec->synthetic || !rec->source) {
		stage_pass(sink, rec);
		return;
	}

	/* The counts of one reading share its time. */
	u64 time = rec->sample.time - stat->start;

	if (time != stat->elapsed) {
		if (stat->reading.count)
			print_rows(stat);
		stat_reading_clear(&stat->reading);
		stat->printed = 0;
		stat->reading.span = time - stat->elapsed;
		stat->elapsed = time;
	}

	struct stat_row row = read_row(stat, rec);

	stat_reading_add(&stat->reading, &row);
	if (sink->options->interval)
		print_rows(stat);
}

static void stat_begin(struct stage *sink, const struct run_info *run)
{
	struct stat_sink *stat = (struct stat_sink *)sink;

	stat->start = run->clock_time;
}

static void write_seconds(struct textw *tw, u64 time, const char *what)
{
	textw_printf(tw, STYLE_PLAIN, "%8llu.%09llu seconds %s", time / NS_PER_SECOND,
		     time % NS_PER_SECOND, what);
	textw_end_line(tw);
}

static u64 nanoseconds(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000ULL;
}

/* The command has been waited for by now, so the kernel has added its times to ours. */
static void write_command_times(struct stat_sink *stat)
{
	const struct rusage *before = &stat->children;
	struct rusage now;

	getrusage(RUSAGE_CHILDREN, &now);
	write_seconds(&stat->tw, nanoseconds(now.ru_utime) - nanoseconds(before->ru_utime), "user");
	write_seconds(&stat->tw, nanoseconds(now.ru_stime) - nanoseconds(before->ru_stime), "sys");
	textw_end_line(&stat->tw);
}

static struct error *stat_end(struct stage *sink)
{
	struct stat_sink *stat = (struct stat_sink *)sink;
	const struct options *options = sink->options;

	if (!stat->reading.count)
		return NULL;
	print_rows(stat);
	textw_end_line(&stat->tw);
	write_seconds(&stat->tw, stat->elapsed, "time elapsed");
	textw_end_line(&stat->tw);
	if (options->command.count && !target_names_tasks(&options->target))
		write_command_times(stat);
	output_line_done(sink->output);
	return NULL;
}

static void stat_free(struct stage *sink)
{
	struct stat_sink *stat = (struct stat_sink *)sink;

	stat_reading_clear(&stat->reading);
	json_decref(stat->times);
	free(stat);
}

struct stage *stat_sink_new(const struct stage *base)
{
	static const struct stage_ops ops = { .begin = stat_begin,
					      .record = stat_record,

					      .end = stat_end,
					      .free = stat_free };
	struct stat_sink *stat = mem_alloc(sizeof(*stat));

	stat->sink = stage_before(text_sink_new(base), &ops);
	stat->tw = (struct textw){ &base->output->w, console_wants_colour(base->output->fd) };
	stat->times = json_object();
	getrusage(RUSAGE_CHILDREN, &stat->children);
	return &stat->sink;
}
