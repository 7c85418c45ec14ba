/* Time order against qsort, and the pipeline's counts on a stream made by hand. */
#include "lib/stream/order.h"
#include "lib/base/file.h"
#include "lib/pipeline/pipeline.h"
#include "tests/unit/unit.h"

struct stamp {
	struct record_header header;
	u64 time, serial;
};

static const struct attr attr = { .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD };

static struct batch *batch_of(struct source *source, size_t ring, const u64 *times, size_t count,
			      u64 serial)
{
	struct batch *batch = batch_new(source, count * sizeof(struct stamp));

	batch->ring = ring;
	for (size_t i = 0; i < count; i++)
		memcpy(batch->data + i * sizeof(struct stamp),
		       &(struct stamp){ { PERF_RECORD_SAMPLE, 0, sizeof(struct stamp) },
					times[i],
					serial + i },
		       sizeof(struct stamp));
	return batch;
}

/* Sorted by time, ties in the order of arrival, and none missing: only one sequence is all that. */
static void check_sort(u64 seed, size_t rings, u64 jitter)
{
	struct catalog catalog = { 0 };
	struct source *source = catalog_add(&catalog, "e", &attr);
	struct order order = { 0 };
	struct stamp last = { 0 }, now;
	struct ordered next;
	u64 added = 0, taken = 0, times[40];

	for (u64 round = 1; round <= 30; round++) {
		for (size_t ring = 0; ring < rings; ring++) {
			size_t count = unit_random(&seed) % ARRAY_SIZE(times);

			for (size_t i = 0; i < count; i++)
				times[i] = 100 * round + i + unit_random(&seed) % jitter;
			order_add(&order, &catalog,
				  batch_of(source, ring, times, count, added + 1));
			added += count;
		}
		for (u64 limit = round < 30 ? 100 * round + 99 : ~0ULL;
		     order_peek(&order, limit, &next); order_pop(&order), last = now, taken++) {
			memcpy(&now, next.data, sizeof(now));
			CHECK(now.time == next.time && now.time <= limit);
			CHECK(now.time > last.time ||
			      (now.time == last.time && now.serial > last.serial));
		}
	}
	CHECK_EQUAL(taken, added);
	order_free(&order);
	catalog_free(&catalog);
}

static void test_late_record(void)
{
	struct options options = { .quiet = true };
	AUTO_FREE char *text = NULL;
	struct output output;

	CHECK_OK(output_open(&output, "late.jsonl", false));

	struct pipeline *pipeline = pipeline_new(&options, &output);
	struct source *source = catalog_add(&pipeline->catalog, "e", &attr);

	pipeline_start(pipeline, &(struct pipeline_start){ .arch = arch_host() });
	pipeline_add(pipeline, batch_of(source, 0, (u64[]){ 20, 10, 40 }, 3, 1));
	pipeline_release(pipeline, 30);
	CHECK_EQUAL(pipeline->tally.records, 2);
	pipeline_add(pipeline, batch_of(source, 1, (u64[]){ 15, 35 }, 2, 4));
	pipeline_release(pipeline, PIPELINE_EVERYTHING);
	CHECK_EQUAL(pipeline->tally.late, 1);
	CHECK_OK(pipeline_close(pipeline, NULL));
	CHECK_OK(output_close(&output));

	AUTO_FREE char *order = NULL;

	CHECK_OK(file_read(AT_FDCWD, "late.jsonl", 4096, &text, NULL));
	for (const char *at = text; (at = strstr(at, "\"time\":")); at++)
		mem_append(&order, "%.2s ", at + 7);
	CHECK_TEXT(order, "10 20 15 35 40 ");
}

int main(void)
{
	for (u64 seed = 0; seed < 20; seed++)
		check_sort(seed, 1 + seed * seed, 1 + seed % 4 * 90);
	test_late_record();
	return 0;
}
