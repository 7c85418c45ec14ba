/*
 * Whatever the stages are, the samples that came in are those in the output plus those that the
 * ledger was told of. The samples in the output are counted in its text.
 */
#include <ctype.h>

#include "lib/pipeline/state.h"
#include "tests/unit/sink_case.h"
#include "tests/unit/trace_case.h"

#define PAIR(low, high) ((u32)(low) | (u64)(high) << 32)
#define RECORDS 2000
#define TRACE .mode = MODE_TRACE, .pairs_calls = true, .symbols = true
#define SAMPLE_LINE "\"PERF_RECORD_SAMPLE\""

enum {
	ENTRY,
	EXIT,
	UNTIMED,
	SWITCH,
	WAKEUP,
	SOURCES
};

struct chain_case {
	const char *marker; /* stands once in the output for each line, row or stack */
	u32 reasons; /* the bits of enum left_out_reason that the ledger must get, and no others */
	struct options options;
	bool is_total;	 /* a number of lines follows the marker */
	bool only_pairs; /* each line is two samples */
};

/* Goes after the sink, and copies the ledger once every other stage has ended. */
struct witness {
	struct stage stage;
	struct ledger ledger;
};

static struct error *witness_end(struct stage *stage)
{
	((struct witness *)stage)->ledger = *stage->ledger;
	return NULL;
}

static void witness_free(struct stage *stage)
{
	(void)stage;
}

static void add_witness(struct stage *stage, struct witness *witness)
{
	static const struct stage_ops ops = { .end = witness_end, .free = witness_free };

	while (stage->next)
		stage = stage->next;
	witness->stage = (struct stage){ &ops, .ledger = stage->ledger };
	stage->next = &witness->stage;
}

static void add_trace_sources(struct catalog *catalog, struct trace_format *const *formats)
{
	const struct attr attr = { .sample_period = 1,
				   .sample_type =
					   PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW };

	for (int i = 0; i < SOURCES; i++)
		catalog_add(catalog, formats[i]->name, &attr)->format = formats[i];
}

static void add_sources(struct catalog *catalog, struct trace_format *const *sched)
{
	static const char *const names[] = { "uprobe:f", "uretprobe:f", "untimed", "switch",
					     "wakeup" };

	for (int i = 0; i < SOURCES; i++) {
		struct attr attr = { .sample_period = 1, .sample_type = PERF_SAMPLE_TID };

		if (i != UNTIMED)
			attr.sample_type |= PERF_SAMPLE_TIME |
					    (i < SWITCH ? PERF_SAMPLE_PERIOD : PERF_SAMPLE_RAW);
		catalog_add(catalog, names[i], &attr)->format =
			i < SWITCH ? NULL : sched[i - SWITCH];
	}
}

/* Adds a sample of a random event and thread, or now and then a loss. Returns true for a sample. */
static bool add_record(struct pipeline *pipeline, u64 time, unsigned int *seed)
{
	/* Under `trace`, a payload starts with one of these: a call, a signal or a wait status. */
	static const u32 numbers[] = { 0, 9, 11 };
	int event = rand_r(seed) % SOURCES;
	u32 tid = 1 + rand_r(seed) % 3;
	u32 payload[] = { event == WAKEUP ? 1U + rand_r(seed) % 5 : tid, 'a', rand_r(seed) % 2,
			  1 + rand_r(seed) % 3 };
	bool is_trace = pipeline->state->options->mode == MODE_TRACE;
	size_t size = is_trace ? 64 : event == UNTIMED ? 16 : event < SWITCH ? 32 : 48;
	u64 words[8] = { PAIR(PERF_RECORD_SAMPLE, size << 16), PAIR(1, tid), time,
			 event < SWITCH ? 1 : 20 };
	bool is_loss = time % 500 == 0;

	if (is_trace)
		words[3] = PAIR(36, numbers[rand_r(seed) % ARRAY_SIZE(numbers)]);
	else
		memcpy((u8 *)&words[3] + 4, payload, event < SWITCH ? 0 : sizeof(payload));
	if (is_loss)
		words[0] = PAIR(PERF_RECORD_LOST, (size = 24) << 16);

	struct batch *batch = batch_new(pipeline->catalog.sources[event], size);

	memcpy(batch->data, words, size);
	batch->exclusive = true;
	pipeline_add(pipeline, batch);
	return !is_loss;
}

static u64 count_shown(const struct chain_case *test, const char *text)
{
	u64 lines = 0;

	while ((text = strstr(text, test->marker))) {
		text += strlen(test->marker);
		lines += test->is_total ? strtoull(text, NULL, 10) : 1;
	}
	return lines << test->only_pairs;
}

/* The lines of `trace` that are two samples: those of calls that have a result and a duration. */
static u64 count_whole_calls(const char *text)
{
	u64 count = 0;

	for (; (text = strstr(text, "\"errno\":null,\"duration\":")); text++)
		count += isdigit(text[strlen("\"errno\":null,\"duration\":")]) &&
			 memcmp(text - strlen("null,"), "null,", strlen("null,"));
	return count;
}

static void run(const struct chain_case *test, struct trace_format *const *formats)
{
	struct sink_case c = { .output.fd = memfd_create("lines", MFD_CLOEXEC) };
	struct options options = test->options;
	struct witness witness;
	unsigned int seed = 1;
	u64 added = 0, left_out = 0;
	u32 reasons = 0;

	options.quiet = true;

	struct pipeline *pipeline = pipeline_new(&options, &c.output);
	AUTO_JSON json_t *events = json_array();

	add_witness(pipeline->state->chain, &witness);
	if (options.mode == MODE_TRACE)
		add_trace_sources(&pipeline->catalog, formats + 2);
	else
		add_sources(&pipeline->catalog, formats);
	pipeline_start(pipeline, &(struct pipeline_start){
					 .arch = arch_find("x86_64"), .events = events, .pid = 1 });
	for (u64 time = 1; time <= RECORDS; time++)
		added += add_record(pipeline, time, &seed);
	pipeline_release(pipeline, PIPELINE_EVERYTHING);

	/* Once --count is reached, no more samples are read. */
	u64 came_in = pipeline->tally.samples;

	CHECK(came_in == added || options.count);
	CHECK_OK(pipeline_close(pipeline, NULL));
	for (int reason = 0; reason < LEFT_OUT_REASONS; reason++) {
		left_out += witness.ledger.left_out[reason];
		reasons |= witness.ledger.left_out[reason] ? BIT(reason) : 0;
	}

	const char *text = sink_case_text(&c);
	u64 shown = count_shown(test, text) + count_whole_calls(text);

	printf("%s: %llu in, %llu shown, %llu left out, reasons %#x\n", test->marker, came_in,
	       shown, left_out, reasons);
	fflush(stdout);
	CHECK(shown && came_in == shown + left_out);
	CHECK(reasons == test->reasons);
	buffer_free(&c.output.w);
	free(c.output.ends);
	close(c.output.fd);
}

int main(void)
{
	const u32 unselected = BIT(LEFT_OUT_UNSELECTED), unpaired = BIT(LEFT_OUT_UNPAIRED);
	const u32 no_weight = BIT(LEFT_OUT_NO_WEIGHT);
	const struct strings tid = { .items = (char *[]){ "tid" }, .count = 1 };
	const struct strings read = { .items = (char *[]){ "read" }, .count = 1 };
	AUTO_JSON json_t *no_rules = json_array();
	const struct chain_case tests[] = {
		{ SAMPLE_LINE, 0, { .symbols = true } },
		{ "\"tid\":", 0, { .pairs_calls = true } },
		{ "\"tid\":", unselected, { .pairs_calls = true, .count = 100 } },
		{ SAMPLE_LINE,
		  unselected | unpaired,
		  { .pairs_calls = true, .min_duration = 9 },
		  .only_pairs = true },
		{ SAMPLE_LINE, unpaired, { .pair = no_rules, .pairs_offcpu = true } },
		{ SAMPLE_LINE, unselected | unpaired, { .pair = no_rules, .pairs_runq = true } },
		{ "\"tid\":", unselected, { .where = "tid == 2" } },
		{ SAMPLE_LINE,
		  unselected,
		  { .pairs_calls = true, .where = "duration > 9 && unfinished == null" },
		  .only_pairs = true },
		{ "\"tid\":", 0, { .fields = tid } },
		{ "\"count\":", 0, { .by = tid }, .is_total = true },
		{ "\"count\":",
		  unselected,
		  { .by = tid, .top = 1, .interval = 50 },
		  .is_total = true },
		{ "\"sum\":", no_weight, { .by = tid, .weight = "period" }, .is_total = true },
		{ "\"count\":",
		  unselected | unpaired,
		  { .by = tid, .pairs_calls = true, .min_duration = 9 },
		  .is_total = true,
		  .only_pairs = true },
		{ "] ",
		  no_weight,
		  { .format = FORMAT_FOLDED, .weight = "period" },
		  .is_total = true },
		{ "\"cat\":\"sample\"", BIT(LEFT_OUT_NO_TIME), { .format = FORMAT_TRACE } },
		{ "\"tid\":", unselected, { TRACE } },
		{ "\"tid\":", unselected, { TRACE, .events = read } },
		{ "\"tid\":", unselected, { TRACE, .where = "tid == 2" } },
		{ "\"count\":",
		  unselected,
		  { TRACE, .by = tid, .where = "duration > 0 && ret != null" },
		  .is_total = true,
		  .only_pairs = true },
	};
	/* The scheduler's two, then those of `trace`, whose last is the kprobe on do_exit. */
	static const char *const layouts[][2] = {
		{ "sched:sched_switch",
		  FIELD("int prev_pid", 0, 4, 1) FIELD("char prev_comm[4]", 4, 4, 0)
			  FIELD("int prev_state", 8, 4, 1) FIELD("int next_pid", 12, 4, 1) },
		{ "sched:sched_wakeup", FIELD("int pid", 0, 4, 1) FIELD("char comm[4]", 4, 4, 0) },
		{ "raw_syscalls:sys_enter",
		  FIELD("int id", 0, 4, 1) FIELD("int args[6]", 4, 24, 0) },
		{ "raw_syscalls:sys_exit", FIELD("int id", 0, 4, 1) FIELD("int ret", 4, 4, 1) },
		{ "syscalls:sys_enter_read", FIELD("int __syscall_nr", 0, 4, 1) },
		{ "signal:signal_deliver", FIELD("int sig", 0, 4, 1) },
		{ "probe:do_exit", FIELD("int wait_status", 0, 4, 1) },
	};
	struct trace_format *formats[ARRAY_SIZE(layouts)];

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		formats[i] = case_format(layouts[i][0], layouts[i][1], "x86_64");
	for (size_t i = 0; i < ARRAY_SIZE(tests); i++)
		run(&tests[i], formats);

	/* Without the kprobe, a signal that may have killed the command is held until the end. */
	trace_format_free(formats[6]);
	formats[6] = case_format("probe:other", FIELD("int other", 0, 4, 1), "x86_64");
	run(&(struct chain_case){ "\"tid\":", unselected, { TRACE } }, formats);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		trace_format_free(formats[i]);
	return 0;
}
