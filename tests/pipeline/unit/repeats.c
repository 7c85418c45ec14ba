/*
 * A sample that chain_repeat() prints gets the line that decoding would give it. Random samples,
 * some of them damaged, go once straight to a sink, and once through a stage that lets none repeat.
 */
#include "lib/pipeline/state.h"
#include "tests/unit/sink_case.h"
#include "tests/unit/trace_case.h"

#define SEEDS 40
#define RECORDS 1500
#define BATCH_RECORDS 10
#define PAYLOAD_SIZE 28
#define WORDS_MAX 20

enum {
	FIXED,
	DYNAMIC,
	FORMATS
};

/* In the kernel's order. WEIGHT follows the payload, so a sample that has it is not flat. */
static const u64 leading[] = { PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,	 PERF_SAMPLE_TID,
			       PERF_SAMPLE_TIME,       PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
			       PERF_SAMPLE_STREAM_ID,  PERF_SAMPLE_CPU,	 PERF_SAMPLE_PERIOD };

static struct stage_ops sink_ops;
static u64 repeats;

static size_t count_repeat(struct stage *stage, const struct order_span *span)
{
	size_t printed = sink_ops.repeat(stage, span);

	repeats += printed;
	return printed;
}

static bool one_in(u64 *seed, u64 count)
{
	return unit_random(seed) % count == 0;
}

/* Mostly the same number, as in real samples, and otherwise one of any length. */
static u64 random_word(u64 *seed)
{
	return one_in(seed, 4) ? unit_random(seed) >> unit_random(seed) % 64 : 7;
}

static u64 random_sample_type(u64 *seed)
{
	u64 type = PERF_SAMPLE_TIME | (one_in(seed, 4) ? 0 : PERF_SAMPLE_RAW) |
		   (one_in(seed, 8) ? PERF_SAMPLE_WEIGHT : 0);

	for (size_t i = 0; i < ARRAY_SIZE(leading); i++)
		type |= one_in(seed, 2) ? leading[i] : 0;
	return type;
}

static void add_record(struct batch *batch, u64 time, u64 *seed)
{
	const u64 type = batch->like->attr.sample_type;
	u64 words[WORDS_MAX] = { 0 }, *word = words + 1;

	for (size_t i = 0; i < ARRAY_SIZE(leading); i++)
		if (type & leading[i])
			*word++ = leading[i] == PERF_SAMPLE_TIME ? time : random_word(seed);
	if (type & PERF_SAMPLE_RAW) {
		u64 size = one_in(seed, 30) ? unit_random(seed) % 40 : PAYLOAD_SIZE;
		u64 text = one_in(seed, 30) ? 200 << 16 | 20 : 4 << 16 | 20;

		*word++ = size | text << 32;
		for (size_t i = 0; i < PAYLOAD_SIZE / 8; i++)
			*word++ = random_word(seed);
	}
	if (type & PERF_SAMPLE_WEIGHT)
		*word++ = random_word(seed);
	word += one_in(seed, 40);

	struct record_header header = { one_in(seed, 50) ? PERF_RECORD_THROTTLE
							 : PERF_RECORD_SAMPLE,
					1 + one_in(seed, 5),
					8 * (word - words - one_in(seed, 40)) };

	memcpy(words, &header, sizeof(header));
	memcpy(batch->data + batch->size, words, header.size);
	batch->size += header.size;
}

/* Adds the records of one event from @time on, which overlap those of the batches around them. */
static void add_batch(struct pipeline *pipeline, u64 time, u64 *seed)
{
	struct batch *batch = batch_new(pipeline->catalog.sources[unit_random(seed) % FORMATS],
					sizeof(u64) * WORDS_MAX * BATCH_RECORDS);

	batch->size = 0;
	batch->exclusive = true;
	for (size_t i = 0; i < BATCH_RECORDS; i++) {
		time += unit_random(seed) % 3 * 100;
		add_record(batch, one_in(seed, 50) ? time - 1000000 : time, seed);
	}
	pipeline_add(pipeline, batch);
}

/* Returns some counts of the tally, and then the output. */
static char *print(struct options options, struct trace_format *const *formats, u64 seed)
{
	struct sink_case c = { .output.fd = memfd_create("lines", MFD_CLOEXEC) };
	struct pipeline *pipeline = pipeline_new(&options, &c.output);
	struct stage *first = pipeline->state->chain;
	AUTO_JSON json_t *events = json_array();
	struct stage_ops counting_ops = sink_ops = *first->ops;

	CHECK_EQUAL(chain_can_repeat(first), !options.count);
	counting_ops.repeat = sink_ops.repeat ? count_repeat : NULL;
	first->ops = &counting_ops;
	for (size_t i = 0; i < FORMATS; i++) {
		struct attr attr = { .sample_period = 1, .sample_type = random_sample_type(&seed) };

		attr.sample_type |= i == FIXED ? PERF_SAMPLE_RAW | PERF_SAMPLE_TID : 0;

		struct source *source = catalog_add(&pipeline->catalog, formats[i]->name, &attr);

		source->format = formats[i];
		source->opaque = i == DYNAMIC && one_in(&seed, 4);
		if (source->opaque)
			source->format = NULL;
	}
	pipeline_start(pipeline,
		       &(struct pipeline_start){ .arch = arch_find("x86_64"), .events = events });
	for (u64 i = 0, time = 5000000000; i < RECORDS; i += BATCH_RECORDS) {
		time += unit_random(&seed) % (one_in(&seed, 10) ? 2000000 : 20) * 100;
		add_batch(pipeline, time, &seed);
		if (one_in(&seed, 5))
			pipeline_release(pipeline, time + 300);
	}
	pipeline_release(pipeline, PIPELINE_EVERYTHING);
	CHECK_EQUAL(pipeline->tally.records, RECORDS);

	char *counts =
		mem_printf("%llu %llu %llu %llu", pipeline->tally.samples, pipeline->tally.late,
			   pipeline->tally.undecodable, pipeline->catalog.sources[FIXED]->samples);

	error_free(pipeline_close(pipeline, NULL));
	mem_append(&counts, "\n%s", sink_case_text(&c));
	buffer_free(&c.output.w);
	free(c.output.ends);
	free(c.output.header);
	close(c.output.fd);
	return counts;
}

int main(void)
{
	const struct strings fields = { .items = (char *[]){ "time", "event" }, .count = 2 };
	const struct strings more = { .items = (char *[]){ "tid", "raw.big", "time" }, .count = 3 };
	AUTO_JSON json_t *tags = json_pack("{ss}", "run", "a value that is longer than a block");
	const struct options tests[] = {
		{ .quiet = true },
		{ .quiet = true, .time = TIME_RELATIVE, .int64 = INT64_STRING },
		{ .quiet = true, .unordered = true, .tags = tags },
		{ .quiet = true, .fields = fields, .tags = tags },
		{ .quiet = true, .fields = more, .format = FORMAT_CSV },
	};
	struct trace_format *formats[FORMATS] = {
		[FIXED] = case_format("a:fixed",
				      FIELD("int first", 0, 4, 1) FIELD("long big", 4, 8, 1) FIELD(
					      "u8 small", 12, 1, 0) FIELD("short pair[2]", 14, 4, 1)
					      FIELD("u64 last", 20, 8, 0),
				      "x86_64"),
		[DYNAMIC] = case_format("a:dynamic",
					FIELD("__data_loc char[] text", 0, 4, 0)
						FIELD("long big", 4, 8, 1),
					"x86_64"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		struct options with_stage = tests[i];

		with_stage.count = 2 * RECORDS;
		repeats = 0;
		for (u64 seed = 1; seed <= SEEDS; seed++) {
			AUTO_FREE char *repeated = print(tests[i], formats, seed);
			AUTO_FREE char *decoded = print(with_stage, formats, seed);

			CHECK(!strcmp(repeated, decoded));
		}
		CHECK(repeats > SEEDS * RECORDS / 5);
	}
	for (size_t i = 0; i < FORMATS; i++)
		trace_format_free(formats[i]);
	return 0;
}
