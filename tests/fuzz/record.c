/* Any bytes as a record of any attr: the result is one line of strict JSON. */
#include "decode.h"
#include "lib/pipeline/deferred.h"
#include "tests/unit/unit.h"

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
	AUTO(catalog_free) struct catalog catalog = { 0 };
	AUTO(deferred_free) struct deferred deferred = { 0 };
	AUTO_BUFFER struct buffer w = { .int64_string = size & 1 };
	struct source *source = catalog_add(&catalog, "first", &attr);
	struct decoder *decoder = decoder_new(&(struct decode_options){ &catalog, arch_host() });
	struct record rec;
	u64 time = 0;

	memcpy(bytes, &header, sizeof(header));
	if (c.pos)
		memcpy(bytes + sizeof(header), c.pos, header.size - sizeof(header));
	source_join(source, catalog_add(&catalog, "second", &attr));
	catalog_add_id(&catalog, catalog.sources[1], 1);
	record_locate(&rec, &attr, bytes);
	if (record_time(&attr, bytes, &time) && rec.sample.fields & PERF_SAMPLE_TIME)
		CHECK_EQUAL(time, rec.sample.time);
	deferred_add(&deferred, &rec);
	deferred_join(&deferred, &rec.sample);
	decoder_emit(decoder, catalog_identify(&catalog, source, bytes), &rec, false, &w);
	decoder_free(decoder);

	AUTO_JSON json_t *line = json_loadb(w.start, buffer_size(&w),
					    JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);

	CHECK(line && memchr(w.start, '\n', buffer_size(&w)) == w.pos - 1);
	return 0;
}
