/* perfdata_fixture NAME: writes that recording to stdout, for tests/replay/decode.bats and as a
 * seed. */
#include "tests/unit/recording.h"

/* A tracepoint sample with the bytes 1 0 0 0 2 0 0 0 as its longs, and registers 0 and 13. */
static void machine(struct buffer *out, const char *name, unsigned int long_size)
{
	struct file_parts file = { .attrs = { plain_attr(PERF_TYPE_TRACEPOINT, 7) }, 1 };

	file.attrs[0].sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER;
	file.attrs[0].sample_regs_user = BIT(0) | BIT(13);
	add_header(&file.records, PERF_RECORD_SAMPLE, 16 + 24 + 24);
	add_u64(&file.records, 1, 1000);
	add_u32(&file.records, 20, 7, 8 << 16 | 8, 1, 2, 0);
	add_u64(&file.records, 1, 0xa, 0xb);
	add_tracing_data(&file.features[1], long_size);
	add_text(&file.features[3], "board");
	add_text(&file.features[4], "4.4.0-board");
	add_text(&file.features[6], name);
	add_u32(&file.features[29], 1, 1);
	add_u64(&file.features[29], 5000, 900);
	file_finish(out, &file);
}

static void arm(struct buffer *out)
{
	machine(out, "armv7l", 4);
}

static void arm64(struct buffer *out)
{
	machine(out, "aarch64", 8);
}

static void mips(struct buffer *out)
{
	machine(out, "mips", 4);
}

/* A tracepoint's sample whose list is said to lie beyond the end of its payload. */
static void short_payload(struct buffer *out)
{
	struct file_parts file = { .attrs = { plain_attr(PERF_TYPE_TRACEPOINT, 7) }, 1 };

	file.attrs[0].sample_type |= PERF_SAMPLE_RAW;
	add_header(&file.records, PERF_RECORD_SAMPLE, 16 + 16);
	add_u64(&file.records, 1, 1000);
	add_u32(&file.records, 12, 7, 64 << 16 | 8, 0);
	add_tracing_data(&file.features[1], 8);
	file_finish(out, &file);
}

/* A sample with a word more than its attr accounts for, between two sound ones. */
static void long_sample(struct buffer *out)
{
	struct file_parts file = { .attrs = { plain_attr(1, 0) }, 1 };

	add_sample(&file.records, 1, 1);
	add_header(&file.records, PERF_RECORD_SAMPLE, 24);
	add_u64(&file.records, 1, 2, 99);
	add_sample(&file.records, 1, 3);
	file_finish(out, &file);
}

/*
 * A group in which only the member asks for branch counters. The leader's sample has one branch,
 * whose counters are 17, and then the weight 20.
 */
static void branch_counters(struct buffer *out)
{
	struct file_parts file = { .attrs = { plain_attr(0, 0), plain_attr(0, 1) }, 2 };

	file.attrs[0].sample_type |= PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT;
	file.attrs[0].branch_sample_type = BIT(3);
	file.attrs[1].branch_sample_type = BIT(19);
	add_header(&file.records, PERF_RECORD_SAMPLE, 16 + 32 + 16);
	add_u64(&file.records, 1, 1, 1, 0x10, 0x20, 0, 17, 20);
	add_u32(&file.features[17], 1);
	add_text(&file.features[17], "{anon_group}");
	add_u32(&file.features[17], 0, 2);
	file_finish(out, &file);
}

/* A long attr, features and records with numbers yet to be given out, and COMPRESSED2. */
static void future(struct buffer *out)
{
	struct file_parts file = { .attrs = { plain_attr(0, 0), plain_attr(0, 1) }, 2 };
	BUFFER(inner);

	file.attrs[0].size = file.attrs[1].size = 200;
	add_sample(&inner, 2, 30);
	add_sample(&inner, 1, 10);
	add_header(&inner, 63, 24);
	add_u64(&inner, 0x0807060504030201, 20, 1);
	add_header(&file.records, 120, 8);
	add_u64(&file.records, 0);
	add_compressed(&file.records, &inner, 83, 13);
	add_marker(&file.records);
	add_header(&file.features[2], 0, 4 + 24 + 8);
	add_u32(&file.features[2], -1, 1, 2, 3, 4, 5, 0);
	add_padded(&file.features[2], "/bin/x", 8);
	add_event_desc(&file.features[12], (const char *[]){ "cpu_atom/cycles/", "second" }, 2);
	add_u32(&file.features[17], 1);
	add_text(&file.features[17], "{anon_group}");
	add_u32(&file.features[17], 0, 2);
	add_u64(&file.features[40], ~0ULL);
	add_u64(&file.features[255], ~0ULL);
	file_finish(out, &file);
}

/* Short attrs, sent twice; one event named by EVENT_TYPE, one by its format, one not at all. */
static void old_pipe(struct buffer *out)
{
	struct attr attrs[] = { plain_attr(0, 0), plain_attr(2, 7), plain_attr(1, 2) };

	pipe_begin(out);
	for (size_t i = 0; i < 6; i++) {
		attrs[i % 3].size = 64;
		pipe_attr(out, attrs[i % 3], i % 3 + 1);
	}
	add_header(out, 65, 16);
	add_u64(out, 0);
	add_padded(out, "ticks", 8);
	pipe_tracing_data(out, 12, 8);
	for (u64 id = 1; id <= 3; id++)
		add_sample(out, id, id);
}

/* Names before attrs and after records, and AUX data that looks like a sample. */
static void new_pipe(struct buffer *out)
{
	BUFFER(names);

	pipe_begin(out);
	add_event_desc(&names, (const char *[]){ "first" }, 1);
	pipe_feature(out, 12, &names);
	pipe_attr(out, plain_attr(8, 0), 1);
	pipe_attr(out, plain_attr(8, 1), 2);
	pipe_tracing_data(out, 16, 8);
	add_sample(out, 1, 1);
	add_header(out, 78, 24);
	add_u64(out, 2, 2);
	add_padded(out, "second", 8);
	add_header(out, 71, 40);
	add_u64(out, PLAIN_SAMPLE_SIZE, 0, 0, 0, 0);
	add_sample(out, 1, 99);
	add_sample(out, 2, 2);
	add_marker(out);
}

/* Times 1 to 3000 from three rings, one ring after another, with no marker. */
static void no_rounds(struct buffer *out)
{
	struct file_parts file = { .attrs = { plain_attr(1, 0) }, 1 };

	for (u64 ring = 3; ring; ring--)
		for (u64 time = ring; time <= 3000; time += 3)
			add_sample(&file.records, 1, time);
	file_finish(out, &file);
}

static void add_lost_samples(struct buffer *to, u64 lost, u64 time, u16 misc)
{
	struct record_header header = { PERF_RECORD_LOST_SAMPLES, misc, sizeof(header) + 24 };

	buffer_add(to, &header, sizeof(header));
	add_u64(to, lost, time, 1);
}

/* Five records are lost as the kernel says, and one sample in the hardware. */
static struct file_parts lossy(u64 read_format)
{
	struct file_parts file = { .attrs = { plain_attr(0, 0) }, 1 };

	file.attrs[0].read_format = read_format;
	add_header(&file.records, PERF_RECORD_LOST, 32);
	add_u64(&file.records, 1, 5, 1, 1);
	add_lost_samples(&file.records, 1, 1, 0);
	for (u64 time = 1; time <= 200000; time++) {
		add_sample(&file.records, 1, time);
		add_marker(&file.records);
	}
	return file;
}

/* perf's totals for two fds have three more, and its BPF filter has turned 100 away. */
static void loss(struct buffer *out)
{
	struct file_parts file = lossy(PERF_FORMAT_LOST);

	add_lost_samples(&file.records, 6, 0, 0);
	add_lost_samples(&file.records, 2, 0, 0);
	add_lost_samples(&file.records, 100, 0, 1 << 15);
	file_finish(out, &file);
}

static void old_loss(struct buffer *out)
{
	struct file_parts file = lossy(0);

	file_finish(out, &file);
}

/* A hardware event with no trailer, so nothing says who wrote the LOST_SAMPLES. */
static void untimed_loss(struct buffer *out)
{
	struct file_parts file = { .attrs = { plain_attr(0, 0) }, 1 };

	file.attrs[0].read_format = PERF_FORMAT_LOST;
	file.attrs[0].flags = 0;
	add_header(&file.records, PERF_RECORD_LOST, 16);
	add_u64(&file.records, 1, 5);
	add_header(&file.records, PERF_RECORD_LOST_SAMPLES, 8);
	add_u64(&file.records, 5);
	file_finish(out, &file);
}

/* Two events, of which the first has lost 7 records in its ring and 2 in the hardware. */
static void both_losses(struct buffer *out)
{
	struct file_parts file = { .attrs = { plain_attr(0, 0), plain_attr(0, 1) }, 2 };

	file.attrs[0].read_format = file.attrs[1].read_format = PERF_FORMAT_LOST;
	add_header(&file.records, PERF_RECORD_LOST, 32);
	add_u64(&file.records, 2, 7, 1, 2);
	add_lost_samples(&file.records, 2, 2, 0);
	add_lost_samples(&file.records, 7, 0, 0);
	file_finish(out, &file);
}

/* 4096 bytes of a processor's trace, of which the kernel says that they were cut short. */
static void truncated_aux(struct buffer *out)
{
	pipe_begin(out);
	pipe_attr(out, plain_attr(8, 0), 1);
	add_header(out, PERF_RECORD_AUX, 40);
	add_u64(out, 0, 4096, 1, 5, 1);
	add_header(out, 71, 40);
	add_u64(out, 4096, 0, 0, 0, 0);
	add_zeros(out, 4096);
}

static void add_aux_record(struct buffer *out, u64 offset, u64 size, u64 time, u64 cpu)
{
	add_header(out, PERF_RECORD_AUX, 48);
	add_u64(out, offset, size, 0, time, cpu, 1);
}

/* perf pads the bytes to a multiple of 8. */
static void add_auxtrace(struct buffer *out, u64 offset, u32 cpu, const char *bytes)
{
	size_t size = strlen(bytes), padding = -size % 8;

	add_header(out, 71, 40);
	add_u64(out, size + padding, offset, 0);
	add_u32(out, cpu, -1, cpu, 0);
	buffer_add(out, bytes, size);
	add_zeros(out, padding);
}

/*
 * The traces of two CPUs, at the same offsets. The third record of CPU 0 lies in the padding of the
 * first piece, and its own piece comes a round late. The last record's bytes never come.
 */
static void two_traces(struct buffer *out)
{
	struct attr attr = plain_attr(8, 0);

	attr.sample_type |= PERF_SAMPLE_CPU;
	pipe_begin(out);
	pipe_attr(out, attr, 1);
	add_aux_record(out, 0, 2, 1, 0);
	add_aux_record(out, 2, 1, 3, 0);
	add_aux_record(out, 3, 2, 4, 0);
	add_auxtrace(out, 0, 0, "abc");
	add_aux_record(out, 0, 9, 2, 1);
	add_auxtrace(out, 0, 1, "ABCDEFGHI");
	add_marker(out);
	add_auxtrace(out, 3, 0, "de");
	add_aux_record(out, 9, 16, 5, 1);
	add_marker(out);
}

static void add_events(struct buffer *out, u64 count)
{
	pipe_begin(out);
	for (u64 id = 1; id <= count; id++)
		pipe_attr(out, plain_attr(1, 0), id);
	add_sample(out, count, 1);
}

static void most_events(struct buffer *out)
{
	add_events(out, 16384);
}

static void too_many_events(struct buffer *out)
{
	add_events(out, 16385);
}

#define RING_SAMPLES 60000

/* Every other time from @first to twice RING_SAMPLES, in 30 MiB. */
static void add_ring(struct buffer *to, u64 first)
{
	for (u64 time = first; time <= 2 * RING_SAMPLES; time += 2) {
		add_header(to, PERF_RECORD_SAMPLE, 16 + 16 + 512);
		add_u64(to, 1, time, 512);
		add_zeros(to, 512);
		add_u64(to, 0);
	}
}

/* The samples have a user stack of which no byte is in use, so they are large and print short. */
static struct attr ring_attr(void)
{
	struct attr attr = plain_attr(1, 0);

	attr.sample_type |= PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = 512;
	return attr;
}

static void even_ring(struct buffer *out)
{
	add_ring(out, 2);
}

static void odd_ring(struct buffer *out)
{
	add_ring(out, 1);
}

/* What comes before those rings in a pipe, and beside them in a directory. */
static void rings_pipe(struct buffer *out)
{
	pipe_begin(out);
	pipe_attr(out, ring_attr(), 1);
}

static void rings_directory(struct buffer *out)
{
	struct file_parts file = { .attrs = { ring_attr() }, 1 };

	add_marker(&file.records);
	add_u64(&file.features[24], 1);
	file_finish(out, &file);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*build)(struct buffer *out);
	} fixtures[] = {
		{ "arm", arm },
		{ "arm64", arm64 },
		{ "mips", mips },
		{ "short-payload", short_payload },
		{ "long-sample", long_sample },
		{ "branch-counters", branch_counters },
		{ "future", future },
		{ "old-pipe", old_pipe },
		{ "new-pipe", new_pipe },
		{ "no-rounds", no_rounds },
		{ "loss", loss },
		{ "old-loss", old_loss },
		{ "untimed-loss", untimed_loss },
		{ "both-losses", both_losses },
		{ "two-traces", two_traces },
		{ "truncated-aux", truncated_aux },
		{ "most-events", most_events },
		{ "too-many-events", too_many_events },
		{ "even-ring", even_ring },
		{ "odd-ring", odd_ring },
		{ "rings-pipe", rings_pipe },
		{ "rings-directory", rings_directory },
	};
	BUFFER(out);

	for (size_t i = 0; i < ARRAY_SIZE(fixtures); i++)
		if (argc == 2 && !strcmp(argv[1], fixtures[i].name))
			fixtures[i].build(&out);
	CHECK(buffer_size(&out));
	CHECK(fwrite(out.start, buffer_size(&out), 1, stdout) == 1);
	return 0;
}
