/* Sums are exact and percentiles are within 1%, against a sorted copy of seeded integers. */
#include "lib/request/percentiles.h"
#include "lib/output/table/figures.h"
#include "lib/output/table/histogram.h"
#include "tests/unit/unit.h"

#define MOST 400

static int compare(const void *left, const void *right)
{
	const __int128 a = *(const __int128 *)left, b = *(const __int128 *)right;

	return (a > b) - (a < b);
}

/* Of up to @bits bits, and now and then at the edge of a bucket. */
static __int128 draw(unsigned int *seed, int bits, bool has_sign)
{
	u64 number = (u64)rand_r(seed) << 43 ^ (u64)rand_r(seed) << 21 ^ rand_r(seed);

	if (rand_r(seed) % 8 == 0)
		number = rand_r(seed) % 2 ? ~0ULL : BIT(63);
	number >>= 64 - bits;
	return has_sign && rand_r(seed) % 2 ? -(__int128)(number / 2) - 1 : number;
}

static void check_against_sorting(unsigned int seed)
{
	const size_t count = 1 + rand_r(&seed) % MOST;
	const int bits = 1 + rand_r(&seed) % 64, spread = 1 + rand_r(&seed) % bits;
	const bool has_sign = rand_r(&seed) % 2;
	struct room room = { SUMMING_BYTES_MAX };
	struct histogram histogram = { 0 };
	__int128 numbers[MOST], sum = 0;

	for (size_t i = 0; i < count; i++) {
		sum += numbers[i] = draw(&seed, bits - rand_r(&seed) % spread, has_sign);
		CHECK(histogram_add(&histogram, numbers[i], true, &room));
	}
	qsort(numbers, count, sizeof(*numbers), compare);
	CHECK(histogram.sum == sum && histogram.min == numbers[0] &&
	      histogram.max == numbers[count - 1]);
	for (size_t i = 0; i < count; i++) {
		__int128 error = histogram_at_rank(&histogram, i + 1) - numbers[i];

		CHECK(100 * (error < 0 ? -error : error) <=
		      (numbers[i] < 0 ? -numbers[i] : numbers[i]));
	}
	histogram_free(&histogram);
}

static void check_without_room(void)
{
	struct histogram histogram = { 0 };
	struct room room = { 100 };

	CHECK(histogram_add(&histogram, 1000, true, &room));
	CHECK(!histogram_add(&histogram, 1001, true, &room));
	CHECK(!histogram_add(&histogram, 5, true, &room));
	CHECK(histogram_add(&histogram, 1000, true, &room));
	CHECK(histogram.total == 2 && histogram.sum == 2000 && histogram.max == 1000);
	histogram_free(&histogram);
}

static bool reads(struct value value, const char *text)
{
	return value.kind == VALUE_NUMERAL && value.bytes.size == strlen(text) &&
	       !memcmp(value.bytes.data, text, value.bytes.size);
}

static void check_figures(void)
{
	struct numeral n;

	CHECK(reads(figure_time(999, &n), "999ns"));
	CHECK(reads(figure_time(9996, &n), "10.0us"));
	CHECK(reads(figure_time(999600, &n), "1.00ms"));
	CHECK(reads(figure_time(1911825400, &n), "1.91s"));
	CHECK(reads(figure_time(86400 * NS_PER_SECOND, &n), "86400s"));
	CHECK(reads(summing_value((__int128)3 << 63, &n), "27670116110564327424"));
	CHECK(reads(summing_value(-((__int128)3 << 63), &n), "-27670116110564327424"));
}

int main(void)
{
	for (unsigned int seed = 0; seed < 2000; seed++)
		check_against_sorting(seed);
	check_without_room();
	check_figures();

	/* In floating point, 99.9% of 1000 is a little more than 999. */
	CHECK(percentile_rank(&(struct percentile){ 99900000 }, 1000) == 999);
	return 0;
}
