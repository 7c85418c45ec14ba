#include "lib/output/table/histogram.h"

#include <limits.h>

#define BAR_WIDTH 40
#define LONGEST_DRAWN_GAP 3

static int bit_length(u64 number)
{
	return number ? 64 - __builtin_clzll(number) : 0;
}

void histogram_add(struct histogram *histogram, const struct value *integer)
{
	bool negative = value_is_negative(integer);
	__int128 number = negative ? (__int128)(s64)integer->number : (__int128)integer->number;
	int bucket = negative ? -1 - bit_length(~integer->number) : bit_length(integer->number);
	size_t at = 0;

	histogram->sum += number;
	if (!histogram->count || number < histogram->min)
		histogram->min = number;
	if (!histogram->count || number > histogram->max)
		histogram->max = number;
	while (at < histogram->count && histogram->buckets[at].number < bucket)
		at++;
	if (at == histogram->count || histogram->buckets[at].number != bucket) {
		(void)MEM_PUSH(histogram->buckets, histogram->count);
		memmove(&histogram->buckets[at + 1], &histogram->buckets[at],
			(histogram->count - 1 - at) * sizeof(*histogram->buckets));
		histogram->buckets[at] = (struct bucket){ bucket };
	}
	histogram->buckets[at].count++;
}

struct value histogram_value(__int128 number)
{
	if (number < 0)
		return (struct value){ VALUE_S64,
				       .number = number < LLONG_MIN ? BIT(63) : (u64)number };
	return (struct value){ VALUE_U64,
			       .number = number > ULLONG_MAX ? ULLONG_MAX : (u64)number };
}

/* The least number in a bucket, which is also the end of the one before. */
static __int128 bucket_start(int bucket)
{
	if (!bucket)
		return 0;
	return bucket > 0 ? (__int128)1 << (bucket - 1) : -((__int128)1 << (-bucket - 1));
}

static void add_edge(struct values *out, const char *key, int bucket)
{
	struct value edge = histogram_value(bucket_start(bucket));

	values_number(out, key, edge.kind, edge.number);
}

void histogram_describe(const struct histogram *histogram, struct values *out)
{
	size_t array = values_open(out, NULL, VALUE_ARRAY);

	for (size_t i = 0; i < histogram->count; i++) {
		size_t object = values_open(out, NULL, VALUE_OBJECT);

		add_edge(out, "from", histogram->buckets[i].number);
		add_edge(out, "to", histogram->buckets[i].number + 1);
		values_number(out, "count", VALUE_U64, histogram->buckets[i].count);
		values_close(out, object);
	}
	values_close(out, array);
}

/* "512", "4K" or "-2M". The caller frees it. */
static char *edge_text(int bucket)
{
	int bit = abs(bucket) - 1;

	if (!bucket)
		return mem_strdup("0");
	return mem_printf("%s%d%.*s", bucket < 0 ? "-" : "", 1 << bit % 10, bit >= 10,
			  &" KMGTPE"[bit / 10]);
}

void histogram_draw_bar(u64 count, u64 most, struct textw *tw)
{
	static const char bar[BAR_WIDTH + 1] = "########################################";

	textw_skip(tw, 2);
	textw_printf(tw, STYLE_NAME, "%.*s", (int)(((__int128)count * BAR_WIDTH + most - 1) / most),
		     bar);
	textw_end_line(tw);
}

static void draw_bucket(int bucket, u64 count, u64 most, struct textw *tw)
{
	AUTO_FREE char *from = edge_text(bucket);
	AUTO_FREE char *to = edge_text(bucket + 1);
	AUTO_FREE char *range = mem_printf("[%s, %s)", from, to);

	textw_printf(tw, STYLE_FAINT, "%18s", range);
	textw_printf(tw, STYLE_PLAIN, " %10llu", count);
	histogram_draw_bar(count, most, tw);
}

/* A short gap is drawn as empty rows, so that the bars keep their shape. */
static void draw_gap(int first, int end, struct textw *tw)
{
	if (end - first > LONGEST_DRAWN_GAP) {
		textw_printf(tw, STYLE_FAINT, "%18s", "...");
		textw_end_line(tw);
		return;
	}
	while (first < end)
		draw_bucket(first++, 0, 1, tw);
}

void histogram_draw(const struct histogram *histogram, struct textw *tw)
{
	u64 most = 1;

	for (size_t i = 0; i < histogram->count; i++)
		most = max_u64(most, histogram->buckets[i].count);
	for (size_t i = 0; i < histogram->count; i++) {
		const struct bucket *bucket = &histogram->buckets[i];

		if (i)
			draw_gap(bucket[-1].number + 1, bucket->number, tw);
		draw_bucket(bucket->number, bucket->count, most, tw);
	}
}
