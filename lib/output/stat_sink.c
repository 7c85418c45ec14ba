/*
 * A row's comment may need another event's count, so rows are held until the end. With --interval
 * each is printed at once, with its rise, and a comment uses the events before it. Whatever is not
 * a count goes to the ordinary text view.
 */
#include "lib/output/stat_sink.h"

#include "lib/output/console.h"
#include "lib/output/text_value.h"

#define COUNT_WIDTH 18
#define NAME_WIDTH 32
#define PLACE_WIDTH 10
#define COMMENT_WIDTH 36

struct row {
	const struct source *source;
	char *place; /* its CPU, thread or cgroup under --per; otherwise empty */
	char *unit;
	double scale; /* 0 if it has none */
	u64 count;    /* an estimate, if the event had to take turns */
	u64 enabled, running;
};

struct stat_sink {
	struct sink sink;
	struct sink *text;
	struct textw tw;
	struct row *rows; /* of the latest reading */
	size_t count, printed;
	json_t *latest; /* the index in ->rows of each event, by key_of() */
	u64 start;
	u64 elapsed, span; /* up to the latest reading, from the start and from the one before */
	bool has_heading;
};

/* Events that divide into a ratio agree on everything but their config. */
static char *key_of(const struct attr *attr, u32 type, u64 config, const char *place)
{
	u64 modes = attr->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL);

	return mem_printf("%u %llx %llx %s", type, config, modes, place);
}

static const struct row *find_row(const struct stat_sink *stat, const struct row *like, u32 type,
				  u64 config)
{
	AUTO_FREE char *key = key_of(&like->source->attr, type, config, like->place);
	const json_t *index = json_object_get(stat->latest, key);
	const struct row *row = index ? &stat->rows[json_integer_value(index)] : NULL;

	return row && row->count ? row : NULL;
}

/* The row that @row is a part of, and the words for that whole. */
static const struct row *find_whole(const struct stat_sink *stat, const struct row *row,
				    const char **words)
{
	static const struct {
		u32 part, whole; /* configs of generic hardware events */
		const char *words;
	} shares[] = {
		{ 3, 2, "of all cache refs" },
		{ 5, 4, "of all branches" },
		{ 7, 0, "frontend cycles idle" },
		{ 8, 0, "backend cycles idle" },
	};
	const u64 cache_miss = BIT(16);
	const struct attr *attr = &row->source->attr;

	*words = "of all accesses";
	if (attr->type == PERF_TYPE_HW_CACHE && attr->config & cache_miss)
		return find_row(stat, row, attr->type, attr->config & ~cache_miss);
	for (size_t i = 0; attr->type == PERF_TYPE_HARDWARE && i < ARRAY_SIZE(shares); i++) {
		*words = shares[i].words;
		if ((u32)attr->config == shares[i].part)
			return find_row(stat, row, attr->type,
					attr->config - shares[i].part + shares[i].whole);
	}
	return NULL;
}

static char *rate_of(double per_second)
{
	const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t unit = 0;

	for (; per_second >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		per_second /= 1000;
	return mem_printf("%8.3f %s", per_second, units[unit]);
}

/* What perf stat puts after the "#", or null. */
static char *comment_on(const struct stat_sink *stat, const struct row *row)
{
	const struct attr *attr = &row->source->attr;
	const struct row *clock =
		find_row(stat, row, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK)
			?: find_row(stat, row, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	bool is_hardware = attr->type == PERF_TYPE_HARDWARE;
	bool is_instructions = is_hardware && (u32)attr->config == 1;
	const struct row *cycles =
		is_instructions ? find_row(stat, row, attr->type, attr->config - 1) : NULL;
	const char *words;
	const struct row *whole = find_whole(stat, row, &words);
	double count = (double)row->count;

	if (attr_is_clock(attr))
		return stat->span ? mem_printf("%8.3f CPUs utilized", count / (double)stat->span)
				  : NULL;
	if (cycles)
		return mem_printf("%7.2f  insn per cycle", count / (double)cycles->count);
	if (whole)
		return mem_printf("%7.2f%% %s", 100 * count / (double)whole->count, words);
	if (!clock || row->scale > 0)
		return NULL;
	if (is_hardware && !(u32)attr->config)
		return mem_printf("%8.3f GHz", count / (double)clock->count);
	return rate_of(count * NS_PER_SECOND / (double)clock->count);
}

/* The count with commas between its thousands, whatever the locale. */
static char *format_count(const struct row *row)
{
	if (!row->running && row->enabled)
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

static void write_row(struct stat_sink *stat, const struct row *row)
{
	struct textw *tw = &stat->tw;
	bool never_ran = !row->running && row->enabled;
	AUTO_FREE char *count = format_count(row);
	AUTO_FREE char *comment = never_ran ? NULL : comment_on(stat, row);

	if (stat->sink.options->interval)
		textw_printf(tw, STYLE_FAINT, "%6llu.%09llu ", stat->elapsed / NS_PER_SECOND,
			     stat->elapsed % NS_PER_SECOND);
	if (*row->place)
		write_padded(tw, STYLE_PLAIN, row->place, PLACE_WIDTH);
	textw_printf(tw, never_ran ? STYLE_ALARM : STYLE_PLAIN, "%*s ", COUNT_WIDTH, count);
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

/* The time that a task spends off the CPUs of --cpu is not time that its counts have missed. */
static bool is_partly_elsewhere(const struct options *options)
{
	const struct target *target = &options->target;
	bool on_tasks = options->command.count || target->pids.count || target->tids.count;

	return target->cpus.count && on_tasks && !target->all;
}

static struct row read_row(const struct stat_sink *stat, const struct record *rec)
{
	const struct value *scale = value_member(rec->members, "scale");
	bool is_clock = attr_is_clock(&rec->source->attr);
	struct row row = {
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

	if (row.running && is_partly_elsewhere(stat->sink.options))
		row.enabled = row.running;
	if (row.running && row.running < row.enabled)
		row.count = (u64)((double)row.count * (double)row.enabled / (double)row.running);
	return row;
}

static void print_rows(struct stat_sink *stat)
{
	if (!stat->has_heading)
		write_heading(stat);
	for (; stat->printed < stat->count; stat->printed++)
		write_row(stat, &stat->rows[stat->printed]);
}

static void forget_rows(struct stat_sink *stat)
{
	for (size_t i = 0; i < stat->count; i++) {
		free(stat->rows[i].place);
		free(stat->rows[i].unit);
	}
	free(TAKE(stat->rows));
	stat->count = stat->printed = 0;
	json_object_clear(stat->latest);
}

static void stat_record(struct sink *sink, const struct record *rec)
{
	struct stat_sink *stat = (struct stat_sink *)sink;

	if (rec->type != PERF_RECORD_READ || !rec->synthetic || !rec->source) {
		stat->text->style = sink->style;
		stat->text->ops->record(stat->text, rec);
		return;
	}

	/* The counts of one reading share its time. */
	u64 time = rec->sample.time - stat->start;

	if (time != stat->elapsed) {
		if (stat->count)
			print_rows(stat);
		forget_rows(stat);
		stat->span = time - stat->elapsed;
		stat->elapsed = time;
	}

	const struct attr *attr = &rec->source->attr;
	struct row row = read_row(stat, rec);
	AUTO_FREE char *key = key_of(attr, attr->type, attr->config, row.place);

	json_object_set_new_nocheck(stat->latest, key, json_integer((s64)stat->count));
	*MEM_PUSH(stat->rows, stat->count) = row;
	if (sink->options->interval)
		print_rows(stat);
}

static void stat_note(struct sink *sink, const struct note *note)
{
	struct sink *text = ((struct stat_sink *)sink)->text;

	text->style = sink->style;
	text->ops->note(text, note);
}

static void stat_begin(struct sink *sink, const struct run_info *run)
{
	struct stat_sink *stat = (struct stat_sink *)sink;

	stat->start = run->clock_time;
	stat->text->ops->begin(stat->text, run);
}

static struct error *stat_end(struct sink *sink)
{
	struct stat_sink *stat = (struct stat_sink *)sink;

	if (!stat->count)
		return NULL;
	print_rows(stat);
	textw_end_line(&stat->tw);
	textw_printf(&stat->tw, STYLE_PLAIN, "%8llu.%09llu seconds time elapsed",
		     stat->elapsed / NS_PER_SECOND, stat->elapsed % NS_PER_SECOND);
	textw_end_line(&stat->tw);
	textw_end_line(&stat->tw);
	output_line_done(sink->output);
	return NULL;
}

static void stat_free(struct sink *sink)
{
	struct stat_sink *stat = (struct stat_sink *)sink;

	forget_rows(stat);
	json_decref(stat->latest);
	stat->text->ops->free(stat->text);
	free(stat);
}

struct sink *stat_sink_new(const struct sink *base)
{
	static const struct sink_ops ops = { .begin = stat_begin,
					     .record = stat_record,
					     .note = stat_note,
					     .end = stat_end,
					     .free = stat_free };
	struct stat_sink *stat = mem_alloc(sizeof(*stat));

	stat->sink = *base;
	stat->sink.ops = &ops;
	stat->text = text_sink_new(base);
	stat->tw = (struct textw){ &base->output->w, console_wants_colour(base->output->fd) };
	stat->latest = json_object();
	return &stat->sink;
}
