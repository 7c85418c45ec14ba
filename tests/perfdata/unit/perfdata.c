/* The perf.data reader on recordings whose every byte is known. */
#include "lib/perfdata/rounds.h"
#include "tests/unit/recording.h"

#define SAMPLES 20

struct opened {
	int fd;
	struct warnings warnings;
	struct reader reader;
};

static struct error *open_bytes(struct opened *o, const void *data, size_t size)
{
	*o = (struct opened){ .fd = memfd_create("recording", MFD_CLOEXEC) };
	CHECK(o->fd >= 0 && write(o->fd, data, size) == (ssize_t)size);

	AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", o->fd);

	return reader_open(&o->reader, path, &o->warnings);
}

static void close_bytes(struct opened *o)
{
	reader_close(&o->reader);
	warnings_free(&o->warnings);
	close(o->fd);
}

/* Adds the kernel records of a recording to @records. */
static struct error *read_all(const void *data, size_t size, struct buffer *records)
{
	AUTO(close_bytes) struct opened o;
	struct error *err = open_bytes(&o, data, size);

	for (enum reader_stop stop = READER_MORE; !err && stop != READER_END;) {
		AUTO_BATCH struct batch *batch = NULL;

		err = reader_next(&o.reader, &batch, &stop);
		if (batch)
			add_bytes(records, batch->data, batch->size);
	}
	return err;
}

static void add_samples(struct buffer *to, u64 count)
{
	for (u64 time = 1; time <= count; time++)
		add_sample(to, 1, time);
}

static void check_samples(const struct buffer *records, u64 count)
{
	BUFFER(expected);

	add_samples(&expected, count);
	CHECK_EQUAL(buffer_size(records), buffer_size(&expected));
	CHECK(!count || !memcmp(records->start, expected.start, buffer_size(records)));
}

static void check_damage_at(const struct error *err, size_t offset)
{
	const char *byte = err ? strstr(err->message, "byte ") : NULL;

	CHECK(byte && err->kind == ERROR_DATA);
	CHECK_EQUAL(strtoull(byte + strlen("byte "), NULL, 10), offset);
}

static size_t build_file(struct buffer *to)
{
	struct file_parts file = { .attrs = { plain_attr(2, 7) }, 1 };

	add_samples(&file.records, SAMPLES);
	add_tracing_data(&file.features[1], 8);
	add_text(&file.features[3], "host");
	add_u64(&file.features[99], 0);
	return file_finish(to, &file);
}

static size_t begin_pipe(struct buffer *to)
{
	pipe_begin(to);
	pipe_attr(to, plain_attr(2, 7), 1);
	pipe_tracing_data(to, 12, 8);
	return buffer_size(to);
}

static void test_every_truncation(bool is_pipe)
{
	BUFFER(whole);
	size_t start = is_pipe ? begin_pipe(&whole) : build_file(&whole);

	if (is_pipe)
		add_samples(&whole, SAMPLES);
	for (size_t size = 0; size < buffer_size(&whole); size++) {
		BUFFER(records);
		AUTO_ERROR struct error *err = read_all(whole.start, size, &records);
		u64 count = size < start ? 0 : min_u64((size - start) / PLAIN_SAMPLE_SIZE, SAMPLES);
		size_t end = start + count * PLAIN_SAMPLE_SIZE;

		check_samples(&records, count);

		/* A pipe does not say how long it is, so a cut between records cannot be seen. */
		if (is_pipe && (size == end || size == 16 + 8 + 128 + 8))
			CHECK_OK(err);
		else if (size >= start)
			check_damage_at(err, count < SAMPLES ? end : size);
		else
			CHECK(err && err->kind == ERROR_DATA);
	}
}

static void test_unfinished(void)
{
	BUFFER(file);
	size_t start = build_file(&file);

	memset(file.start + 48, 0, 8);
	for (size_t extra = 0; extra < PLAIN_SAMPLE_SIZE; extra++) {
		size_t end = start + 5 * PLAIN_SAMPLE_SIZE;
		BUFFER(records);
		AUTO_ERROR struct error *err = read_all(file.start, end + extra, &records);

		check_samples(&records, 5);
		check_damage_at(err, end);
	}
}

static void test_impossible_records(void)
{
	static const struct record_header bad[] = {
		{ 9, 0, 0 },  { 9, 0, 7 },   { 68, 0, 0 },  { 0x41414141, 0, 8 }, { 9, 0, 0xffff },
		{ 71, 0, 8 }, { 71, 0, 16 }, { 66, 0, 12 }, { 81, 0, 24 },	  { 83, 0, 24 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		BUFFER(data);
		BUFFER(records);
		size_t offset = begin_pipe(&data) + 3 * PLAIN_SAMPLE_SIZE;

		add_samples(&data, 3);
		add_bytes(&data, &bad[i], sizeof(bad[i]));
		add_u64(&data, ~0ULL, ~0ULL, ~0ULL);

		AUTO_ERROR struct error *err = read_all(data.start, buffer_size(&data), &records);

		check_samples(&records, 3);
		check_damage_at(err, offset);
	}
}

/* Whatever a word after the records says, they all come out; before them, it is only an error. */
static void test_wild_words(void)
{
	static const u64 wild[] = { 0, 1, 1 << 30, 0xffffffff, 1ULL << 63, ~0ULL };
	BUFFER(file);
	size_t end = build_file(&file) + SAMPLES * PLAIN_SAMPLE_SIZE;

	for (size_t at = 8; at + 8 <= buffer_size(&file); at += 4) {
		for (size_t i = 0; i < ARRAY_SIZE(wild); i++) {
			AUTO_FREE u8 *copy = mem_dup(file.start, buffer_size(&file));
			BUFFER(records);

			memcpy(copy + at, &wild[i], 8);

			AUTO_ERROR struct error *err = read_all(copy, buffer_size(&file), &records);

			CHECK(!err || err->kind == ERROR_DATA);
			if (at >= end)
				check_samples(&records, SAMPLES);
		}
	}
}

static void test_compressed(u32 type, size_t slice)
{
	enum {
		COUNT = 30000 /* several zstd blocks, none of which ends with a record */
	};
	BUFFER(plain);
	BUFFER(data);
	BUFFER(records);

	add_samples(&plain, COUNT);
	begin_pipe(&data);
	add_compressed(&data, &plain, type, slice);
	CHECK_OK(read_all(data.start, buffer_size(&data), &records));
	check_samples(&records, COUNT);
}

static void test_compressed_ends_in_a_record(void)
{
	BUFFER(plain);
	BUFFER(data);
	BUFFER(records);
	size_t offset = begin_pipe(&data);

	add_samples(&plain, 4);
	plain.pos--;
	add_compressed(&data, &plain, 81, 60000);

	AUTO_ERROR struct error *err = read_all(data.start, buffer_size(&data), &records);

	check_samples(&records, 3);
	check_damage_at(err, offset);
}

/*
 * Reads a pipe form whose samples have each time from 1 to @count once, and checks
 * that the release time never passes one that is unread. Returns the most that waited.
 */
static u64 most_waiting(const struct buffer *data, u64 count)
{
	AUTO(close_bytes) struct opened o;
	AUTO(rounds_free) struct rounds rounds = { 0 };
	AUTO(catalog_free) struct catalog catalog = { 0 };
	struct attr attr = plain_attr(2, 7);
	u64 newest = 0, seen = 0, most = 0;

	catalog_add_id(&catalog, catalog_add(&catalog, "tick", &attr), 1);
	CHECK_OK(open_bytes(&o, data->start, buffer_size(data)));
	for (enum reader_stop stop = READER_MORE; stop != READER_END;) {
		AUTO_BATCH struct batch *batch = NULL;

		CHECK_OK(reader_next(&o.reader, &batch, &stop));
		for (size_t at = 0; batch && at < batch->size; at += PLAIN_SAMPLE_SIZE, seen++) {
			u64 time = load_u64(batch->data + at + 16);

			CHECK(time >= rounds.time);
			newest = max_u64(newest, time);
		}
		most = max_u64(most, seen - rounds.time);
		rounds_advance(&rounds, &o.reader, stop, &catalog, newest);
	}
	CHECK_EQUAL(seen, count);
	return most * PLAIN_SAMPLE_SIZE;
}

/* Two rings, of which the second is @lag rounds behind what the markers promise. */
static u64 waiting_with_rounds(u64 per_ring, u64 lag, bool markers)
{
	const u64 rounds = 600000 / per_ring;
	BUFFER(data);

	begin_pipe(&data);
	for (u64 round = 0; round < rounds + lag; round++) {
		for (u64 i = 0; round < rounds && i < per_ring; i++)
			add_sample(&data, 1, 2 * (round * per_ring + i) + 1);
		for (u64 i = 0; round >= lag && i < per_ring; i++)
			add_sample(&data, 1, 2 * ((round - lag) * per_ring + i) + 2);
		if (markers)
			add_marker(&data);
	}
	return most_waiting(&data, 2 * rounds * per_ring);
}

static void test_release_time(void)
{
	/* Of 27 MiB. */
	CHECK(waiting_with_rounds(30000, 1, true) < 4 << 20);
	CHECK(waiting_with_rounds(10, 50, true) < 3 << 20);
	CHECK(waiting_with_rounds(30000, 2, false) < 9 << 20);
}

/* A few kilobytes that unpack to 100 MiB of records, all with one time. */
static void test_bomb(void)
{
	AUTO(close_bytes) struct opened o;
	AUTO(rounds_free) struct rounds rounds = { 0 };
	AUTO(catalog_free) struct catalog catalog = { 0 };
	struct attr attr = plain_attr(2, 7);
	BUFFER(plain);
	BUFFER(data);
	u64 released = 0;

	while (buffer_size(&plain) < 1 << 20)
		add_sample(&plain, 1, 5);
	begin_pipe(&data);
	for (int i = 0; i < 100; i++)
		add_compressed(&data, &plain, 81, 60000);
	catalog_add(&catalog, "tick", &attr);
	CHECK_OK(open_bytes(&o, data.start, buffer_size(&data)));
	for (enum reader_stop stop = READER_MORE; stop != READER_END;) {
		AUTO_BATCH struct batch *batch = NULL;

		CHECK_OK(reader_next(&o.reader, &batch, &stop));
		CHECK(o.reader.delivered - released < 40 << 20);
		if (rounds_advance(&rounds, &o.reader, stop, &catalog, 5) && rounds.time == 5)
			released = o.reader.delivered;
	}
	CHECK_EQUAL(o.reader.delivered, 100 * buffer_size(&plain));
}

int main(void)
{
	test_every_truncation(false);
	test_every_truncation(true);
	test_unfinished();
	test_impossible_records();
	test_wild_words();
	for (size_t slice = 1; slice < 65000; slice = slice * 6 + 1) {
		test_compressed(81, slice);
		test_compressed(83, slice);
	}
	test_compressed_ends_in_a_record();
	test_release_time();
	test_bomb();
	return 0;
}
