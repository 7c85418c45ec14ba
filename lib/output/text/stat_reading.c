#include "lib/output/text/stat_reading.h"

#include "lib/base/clock.h"
#include "lib/base/mem.h"

/*
 * A row's key in ->index. A ratio is taken only between rows of one place that count the same CPU
 * modes, so the key holds those too.
 */
static char *key_of(const struct attr *attr, u32 type, u64 config, const char *place)
{
	u64 modes = attr->flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL);

	return mem_printf("%u %llx %llx %s", type, config, modes, place);
}

void stat_reading_add(struct stat_reading *reading, const struct stat_row *row)
{
	const struct attr *attr = &row->source->attr;
	AUTO_FREE char *key = key_of(attr, attr->type, attr->config, row->place);

	reading->index = reading->index ?: json_object();
	json_object_set_new_nocheck(reading->index, key, json_integer((s64)reading->count));
	*MEM_PUSH(reading->rows, reading->count) = *row;
}

void stat_reading_clear(struct stat_reading *reading)
{
	for (size_t i = 0; i < reading->count; i++) {
		free(reading->rows[i].place);
		free(reading->rows[i].unit);
	}
	free(reading->rows);
	json_decref(reading->index);
	*reading = (struct stat_reading){ 0 };
}

static const struct stat_row *find_row(const struct stat_reading *reading,
				       const struct stat_row *like, u32 type, u64 config)
{
	AUTO_FREE char *key = key_of(&like->source->attr, type, config, like->place);
	const json_t *index = json_object_get(reading->index, key);
	const struct stat_row *row = index ? &reading->rows[json_integer_value(index)] : NULL;

	return row && row->count ? row : NULL;
}

/*
 * If @row counts a share of another row, as branch-misses does of branches, returns that other row,
 * and sets *@words to the text that follows the percentage.
 */
static const struct stat_row *find_whole(const struct stat_reading *reading,
					 const struct stat_row *row, const char **words)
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
		return find_row(reading, row, attr->type, attr->config & ~cache_miss);
	for (size_t i = 0; attr->type == PERF_TYPE_HARDWARE && i < ARRAY_SIZE(shares); i++) {
		*words = shares[i].words;
		if ((u32)attr->config == shares[i].part)
			return find_row(reading, row, attr->type,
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

char *stat_reading_comment(const struct stat_reading *reading, const struct stat_row *row)
{
	const struct attr *attr = &row->source->attr;
	const struct stat_row *clock =
		find_row(reading, row, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK)
			?: find_row(reading, row, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	bool is_hardware = attr->type == PERF_TYPE_HARDWARE;
	bool is_instructions = is_hardware && (u32)attr->config == 1;
	const struct stat_row *cycles =
		is_instructions ? find_row(reading, row, attr->type, attr->config - 1) : NULL;
	const char *words;
	const struct stat_row *whole = find_whole(reading, row, &words);
	double count = (double)row->count;

	if (attr_is_clock(attr))
		return reading->span
			       ? mem_printf("%8.3f CPUs utilized", count / (double)reading->span)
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
