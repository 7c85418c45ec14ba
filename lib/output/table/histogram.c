#include "lib/output/table/histogram.h"

#include "lib/output/table/figures.h"

#define BAR_WIDTH 40
#define LONGEST_DRAWN_GAP 3

static int bit_length(u64 number)
{
	return number ? 64 - __builtin_clzll(number) : 0;
}

/* The least number in a bucket, which is also the end of the one before. */
static __int128 bucket_start(int bucket)
{
	if (!bucket)
		return 0;
	return bucket > 0 ? (__int128)1 << (bucket - 1) : -((__int128)1 << (-bucket - 1));
}

/* The base-2 logarithm of the width of @bucket. */
static int width_bits(int bucket)
{
	int bits = bucket > 0 ? bucket - 1 : -bucket - 2;

	return bits > 0 ? bits : 0;
}

/* The base-2 logarithm of a slice's width. A narrow bucket has a slice for each number. */
static int slice_bits(int bucket)
{
	int bits = width_bits(bucket) - BUCKET_SLICE_BITS;

	return bits > 0 ? bits : 0;
}

static NOINLINE bool insert_bucket(struct histogram *histogram, size_t at, struct bucket bucket,
				   struct room *room)
{
	if (!room_take(room, 2 * sizeof(bucket)))
		return false;
	(void)MEM_PUSH(histogram->buckets, histogram->count);
	memmove(&histogram->buckets[at + 1], &histogram->buckets[at],
		(histogram->count - 1 - at) * sizeof(bucket));
	histogram->buckets[at] = bucket;
	return true;
}

static NOINLINE bool cut_into_slices(struct bucket *bucket, struct room *room)
{
	if (!room_take(room, BUCKET_SLICES * sizeof(*bucket->slices)))
		return false;
	bucket->slices = mem_array(BUCKET_SLICES, sizeof(*bucket->slices));
	bucket->slices[bucket->first >> slice_bits(bucket->number)] = bucket->count;
	return true;
}

bool histogram_add(struct histogram *histogram, __int128 number, bool for_percentiles,
		   struct room *room)
{
	const u64 bits = (u64)number;
	const int wanted = number < 0 ? -1 - bit_length(~bits) : bit_length(bits);
	const u64 offset = bits & (BIT(width_bits(wanted)) - 1);
	size_t at = 0;

	while (at < histogram->count && histogram->buckets[at].number < wanted)
		at++;
	if ((at == histogram->count || histogram->buckets[at].number != wanted) &&
	    !insert_bucket(histogram, at, (struct bucket){ wanted, .first = offset }, room))
		return false;

	struct bucket *bucket = &histogram->buckets[at];

	if (for_percentiles && !bucket->slices && offset != bucket->first &&
	    !cut_into_slices(bucket, room))
		return false;
	if (bucket->slices)
		bucket->slices[offset >> slice_bits(wanted)]++;
	bucket->count++;
	histogram->sum += number;
	if (!histogram->total || number < histogram->min)
		histogram->min = number;
	if (!histogram->total || number > histogram->max)
		histogram->max = number;
	histogram->total++;
	return true;
}

__int128 histogram_at_rank(const struct histogram *histogram, u64 rank)
{
	const struct bucket *bucket = histogram->buckets;
	u64 slice = 0;

	if (rank == 1 || rank == histogram->total)
		return rank == 1 ? histogram->min : histogram->max;
	for (; rank > bucket->count; bucket++)
		rank -= bucket->count;
	if (!bucket->slices)
		return bucket_start(bucket->number) + bucket->first;
	for (; rank > bucket->slices[slice]; slice++)
		rank -= bucket->slices[slice];

	const u64 width = BIT(slice_bits(bucket->number));
	const __int128 middle = bucket_start(bucket->number) + slice * width + width / 2;

	if (middle < histogram->min)
		return histogram->min;
	return middle < histogram->max ? middle : histogram->max;
}

/* The end of the last bucket is the only edge that 64 bits cannot hold. */
static void add_edge(struct values *out, const char *key, int bucket)
{
	if (bucket > 64)
		values_bytes(out, key, VALUE_NUMERAL, bytes_of("18446744073709551616"));
	else
		values_number(out, key, bucket < 0 ? VALUE_S64 : VALUE_U64,
			      (u64)bucket_start(bucket));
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

/* "512", "4K", "-2M" or "4.10us". The caller frees it. */
static char *edge_text(int bucket, bool is_time)
{
	int bit = abs(bucket) - 1;
	struct numeral time;

	if (is_time) {
		figure_time(bucket_start(bucket), &time);
		return mem_strdup(time.text);
	}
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

static void draw_bucket(int bucket, u64 count, u64 most, bool is_time, struct textw *tw)
{
	AUTO_FREE char *from = edge_text(bucket, is_time);
	AUTO_FREE char *to = edge_text(bucket + 1, is_time);
	AUTO_FREE char *range = mem_printf("[%s, %s)", from, to);

	textw_printf(tw, STYLE_FAINT, "%18s", range);
	textw_printf(tw, STYLE_PLAIN, " %10llu", count);
	histogram_draw_bar(count, most, tw);
}

/* A short gap is drawn as empty rows, so that the bars keep their shape. */
static void draw_gap(int first, int end, bool is_time, struct textw *tw)
{
	if (end - first > LONGEST_DRAWN_GAP) {
		textw_printf(tw, STYLE_FAINT, "%18s", "...");
		textw_end_line(tw);
		return;
	}
	while (first < end)
		draw_bucket(first++, 0, 1, is_time, tw);
}

void histogram_draw(const struct histogram *histogram, bool is_time, struct textw *tw)
{
	u64 most = 1;

	for (size_t i = 0; i < histogram->count; i++)
		most = max_u64(most, histogram->buckets[i].count);
	for (size_t i = 0; i < histogram->count; i++) {
		const struct bucket *bucket = &histogram->buckets[i];

		if (i)
			draw_gap(bucket[-1].number + 1, bucket->number, is_time, tw);
		draw_bucket(bucket->number, bucket->count, most, is_time, tw);
	}
}

void histogram_free(struct histogram *histogram)
{
	for (size_t i = 0; i < histogram->count; i++)
		free(histogram->buckets[i].slices);
	free(histogram->buckets);
}
