/* The writer at the limits of a record's size, read back by the reader. */
#include "lib/perfdata/reader.h"
#include "lib/perfdata/translate.h"
#include "tests/unit/recording.h"

#define MANY_IDS 20000

static void read_header(struct reader *reader, const struct buffer *recording)
{
	AUTO_CLOSE int fd = memfd_create("recording", MFD_CLOEXEC);
	AUTO_FREE char *path = mem_printf("/proc/self/fd/%d", fd);
	static struct warnings warnings;

	CHECK(write(fd, recording->start, buffer_size(recording)) > 0);
	CHECK_OK(reader_open(reader, path, &warnings));
	for (enum reader_stop stop = READER_MORE; stop != READER_END;) {
		AUTO_BATCH struct batch *batch = NULL;

		CHECK_OK(reader_next(reader, &batch, &stop));
	}
	CHECK(!warnings.first);
}

static void write_recording(struct buffer *out, const struct writer_header *header, bool is_pipe)
{
	struct file_header file;

	if (is_pipe) {
		writer_begin_pipe(out, header);
		return;
	}
	writer_begin_file(out, header, &file);
	writer_add_marker(out);
	writer_end_file(out, header, &file, sizeof(struct record_header));
	memcpy(out->start, &file, sizeof(file));
}

static void test_many_ids_and_a_new_field(bool is_pipe)
{
	AUTO_FREE u64 *ids = mem_array(MANY_IDS, sizeof(*ids));
	struct writer_event event = { "many", plain_attr(1, 0), ids, MANY_IDS };
	AUTO(reader_close) struct reader reader;
	BUFFER(out);
	u64 seen = 0;

	for (u64 i = 0; i < MANY_IDS; i++)
		ids[i] = i + 1;
	event.attr.config3 = 5;
	write_recording(&out, &(struct writer_header){ .events = &event, .event_count = 1 },
			is_pipe);
	read_header(&reader, &out);
	CHECK_EQUAL(reader.header.event_count, is_pipe ? 3 : 1);
	for (size_t i = 0; i < reader.header.event_count; i++) {
		const struct header_event *part = &reader.header.events[i];
		AUTO_FREE char *name = header_event_name(&reader.header, i);

		CHECK(!strcmp(name, "many") && part->attr.size == 136 && part->attr.config3 == 5);
		for (size_t id = 0; id < part->id_count; id++)
			CHECK_EQUAL(part->ids[id], ++seen);
	}
	CHECK_EQUAL(seen, MANY_IDS);
}

/* Two events without ids, of which one has a sample of @size bytes. */
static void test_room_for_an_id(size_t size, u32 expected_type)
{
	const struct attr attr = { .sample_period = 1, .sample_type = PERF_SAMPLE_RAW };
	AUTO(catalog_free) struct catalog catalog = { 0 };
	AUTO(translate_free) struct translation translation = { 0 };
	struct warnings warnings = { 0 };
	struct record rec = { 0 };
	BUFFER(sample);
	BUFFER(out);

	catalog_add(&catalog, "first", &attr);
	rec.source = catalog_add(&catalog, "second", &attr);
	translate_sources(&translation, &catalog, &warnings);
	add_header(&sample, PERF_RECORD_SAMPLE, size - 8);
	add_u32(&sample, size - 12);
	add_zeros(&sample, size - 12);
	record_locate(&rec, &attr, (const u8 *)sample.start);
	translate_record(&translation, &rec, &out);

	record_locate(&rec, &translation.events[1].attr, (const u8 *)out.start);
	CHECK(!rec.error && !warnings.first);
	CHECK_EQUAL(record_header_at(rec.wire).size, buffer_size(&out));
	CHECK_EQUAL(rec.type, expected_type);
	CHECK_EQUAL(rec.sample.identifier, translation.events[1].ids[0]);
	CHECK_EQUAL(record_lost(&rec), expected_type == PERF_RECORD_LOST);
	CHECK_EQUAL(translation.too_large, record_lost(&rec));
}

int main(void)
{
	test_many_ids_and_a_new_field(false);
	test_many_ids_and_a_new_field(true);
	test_room_for_an_id(65520, PERF_RECORD_SAMPLE);
	test_room_for_an_id(65528, PERF_RECORD_LOST);
	return 0;
}
