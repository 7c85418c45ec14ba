/* Any bytes as a record of any attr: the result is one line, of text or of strict JSON. */

#include "lib/pipeline/deferred.h"
#include "tests/unit/sink_case.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor c = cursor_over((struct bytes){ data, size });
	struct attr attr = { 0 };
	struct record_header header = { 0 };

	attr.sample_type = cursor_u32(&c);
	attr.read_format = cursor_u8(&c);
	attr.branch_sample_type = cursor_u8(&c) << 16;
	attr.sample_regs_user = attr.sample_regs_intr = cursor_u64(&c);
	attr.flags = cursor_u8(&c) << 16;
	header.type = cursor_u8(&c);
	header.misc = cursor_u16(&c);
	header.size = min_u64(sizeof(header) + cursor_left(&c), UINT16_MAX);

	AUTO_FREE u8 *bytes = mem_alloc(header.size);
	AUTO_SINK_CASE struct sink_case lines = { .options.int64 = size & 1,
						  .options.text = size % 3 == 1 };
	AUTO(deferred_free) struct deferred deferred = { 0 };
	struct source *source = catalog_add(&lines.catalog, "first", &attr);
	struct record rec;
	u64 time = 0;

	memcpy(bytes, &header, sizeof(header));
	if (c.pos)
		memcpy(bytes + sizeof(header), c.pos, header.size - sizeof(header));
	source_join(source, catalog_add(&lines.catalog, "second", &attr));
	catalog_add_id(&lines.catalog, lines.catalog.sources[1], 1);
	record_locate(&rec, &attr, bytes);
	if (record_time(&attr, bytes, &time) && rec.sample.fields & PERF_SAMPLE_TIME)
		CHECK_EQUAL(time, rec.sample.time);
	deferred_add(&deferred, &rec);
	sink_case_begin(&lines, NULL);
	sink_case_decode(&lines, catalog_identify(&lines.catalog, source, bytes), bytes);
	deferred_join(&deferred, &lines.rec.sample);

	const char *line = sink_case_print(&lines);

	CHECK(!strchr(line, '\n'));
	if (!lines.options.text)
		json_decref(sink_case_member(line, "time"));
	return 0;
}
