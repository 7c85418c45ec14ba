/*
 * Builds perf.data recordings that the installed perf cannot write: from older
 * and newer versions, and from other machines. Numbers are spelled out here, and
 * not taken from lib/perfdata, so that the two cannot share a mistake.
 */
#pragma once

#include <zstd.h>

#include "lib/record/record.h"
#include "tests/unit/unit.h"

#define BUFFER(name) AUTO_BUFFER struct buffer name = { 0 }

static inline void add_bytes(struct buffer *to, const void *data, size_t size)
{
	if (size)
		buffer_add(to, data, size);
}

static inline void add_buffer(struct buffer *to, const struct buffer *from)
{
	add_bytes(to, from->start, buffer_size(from));
}

static inline void add_zeros(struct buffer *to, size_t size)
{
	memset(buffer_reserve(to, size), 0, size);
	to->pos += size;
}

#define add_u32(to, ...) add_bytes(to, (u32[]){ __VA_ARGS__ }, sizeof((u32[]){ __VA_ARGS__ }))
#define add_u64(to, ...) add_bytes(to, (u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }))

static inline void add_string(struct buffer *to, const char *text)
{
	add_bytes(to, text, strlen(text) + 1);
}

static inline void add_padded(struct buffer *to, const char *text, size_t size)
{
	add_bytes(to, text, strlen(text));
	add_zeros(to, size - strlen(text));
}

/* Text as features hold it. */
static inline void add_text(struct buffer *to, const char *text)
{
	add_u32(to, 64);
	add_padded(to, text, 64);
}

static inline void add_header(struct buffer *to, u32 type, size_t body_size)
{
	struct record_header header = { type, PERF_RECORD_MISC_USER, 8 + body_size };

	add_bytes(to, &header, sizeof(header));
}

static inline void add_record(struct buffer *to, u32 type, const struct buffer *body)
{
	add_header(to, type, buffer_size(body));
	add_buffer(to, body);
}

static inline void add_marker(struct buffer *to)
{
	add_header(to, 68, 0);
}

#define PLAIN_SAMPLE_TYPE (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME)
#define PLAIN_SAMPLE_SIZE 24

static inline struct attr plain_attr(u32 type, u64 config)
{
	return (struct attr){ .type = type,
			      .size = 128,
			      .config = config,
			      .sample_period = 1,
			      .sample_type = PLAIN_SAMPLE_TYPE,
			      .flags = ATTR_SAMPLE_ID_ALL };
}

static inline void add_sample(struct buffer *to, u64 id, u64 time)
{
	add_header(to, PERF_RECORD_SAMPLE, 16);
	add_u64(to, id, time);
}

static inline void add_attr(struct buffer *to, const struct attr *attr)
{
	add_bytes(to, attr, min_u64(attr->size, ATTR_SIZE));
	add_zeros(to, attr->size - min_u64(attr->size, ATTR_SIZE));
}

/* Event number i has the id i + 1, here and in a file. */
static inline void add_event_desc(struct buffer *to, const char *const *names, u32 count)
{
	add_u32(to, count, 64);
	for (u32 i = 0; i < count; i++) {
		add_zeros(to, 64);
		add_u32(to, 1);
		add_text(to, names[i]);
		add_u64(to, i + 1);
	}
}

static inline void add_tracefs_file(struct buffer *to, const char *text)
{
	add_u64(to, strlen(text));
	add_bytes(to, text, strlen(text));
}

/* Of version 0.5, with one tracepoint: test:tick, id 7, whose field is a list of longs. */
static inline void add_tracing_data(struct buffer *to, unsigned int long_size)
{
	AUTO_FREE char *page =
		mem_printf("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
			   "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n",
			   long_size);

	add_string(to, "\x17\x08\x44tracing0.5");
	add_bytes(to, "\0\4", 2);
	add_u32(to, 4096);
	add_string(to, "header_page");
	add_tracefs_file(to, page);
	add_string(to, "header_event");
	add_tracefs_file(to, "");
	add_u32(to, 0, 1);
	add_string(to, "test");
	add_u32(to, 1);
	add_tracefs_file(to,
			 "name: tick\nID: 7\nformat:\n"
			 "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
			 "\tfield:__data_loc long[] v;\toffset:4;\tsize:4;\tsigned:0;\n\n"
			 "print fmt: \"\"\n");
	add_u32(to, 0, 0);
}

/* @records as one zstd stream, cut into records of @type that hold @slice bytes of it each. */
static inline void add_compressed(struct buffer *to, const struct buffer *records, u32 type,
				  size_t slice)
{
	size_t room = ZSTD_compressBound(buffer_size(records));
	AUTO_FREE u8 *packed = mem_alloc(room);
	size_t size = ZSTD_compress(packed, room, records->start, buffer_size(records), 1);

	CHECK(!ZSTD_isError(size));
	for (size_t at = 0; at < size; at += slice) {
		size_t part = min_u64(slice, size - at), padding = type == 83 ? -part % 8 : 0;

		add_header(to, type, (type == 83 ? 8 : 0) + part + padding);
		if (type == 83)
			add_u64(to, part);
		add_bytes(to, packed + at, part);
		add_zeros(to, padding);
	}
}

/* The pipe form. */

static inline void pipe_begin(struct buffer *to)
{
	add_bytes(to, "PERFILE2", 8);
	add_u64(to, 16);
}

static inline void pipe_attr(struct buffer *to, struct attr attr, u64 id)
{
	add_header(to, 64, attr.size + 8);
	add_attr(to, &attr);
	add_u64(to, id);
}

static inline void pipe_feature(struct buffer *to, u64 feature, const struct buffer *data)
{
	add_header(to, 80, 8 + buffer_size(data));
	add_u64(to, feature);
	add_buffer(to, data);
}

/* The record is 12 bytes long in most versions of perf, and 16 in recent ones. */
static inline void pipe_tracing_data(struct buffer *to, size_t record_size, unsigned int long_size)
{
	BUFFER(data);

	add_tracing_data(&data, long_size);
	add_zeros(&data, -buffer_size(&data) % 8);
	add_header(to, 66, record_size - 8);
	add_u32(to, buffer_size(&data));
	add_zeros(to, record_size - 12);
	add_buffer(to, &data);
}

/* The file form. A feature is present if it is not empty. */

struct file_parts {
	struct attr attrs[4];
	size_t attr_count;
	struct buffer records;
	struct buffer features[256];
};

/* Empties @parts, and returns the offset of the records. */
static inline size_t file_finish(struct buffer *to, struct file_parts *parts)
{
	u64 entry = parts->attrs[0].size + 16, count = parts->attr_count;
	u64 attrs = 104 + 8 * count, data = attrs + entry * count;
	u64 next = data + buffer_size(&parts->records);
	u8 bits[32] = { 0 };

	for (size_t i = 0; i < 256; i++) {
		bits[i / 8] |= !!buffer_size(&parts->features[i]) << i % 8;
		next += buffer_size(&parts->features[i]) ? 16 : 0;
	}
	add_bytes(to, "PERFILE2", 8);
	add_u64(to, 104, entry, attrs, entry * count, data, buffer_size(&parts->records), 0, 0);
	add_bytes(to, bits, sizeof(bits));
	for (size_t i = 0; i < count; i++)
		add_u64(to, i + 1);
	for (size_t i = 0; i < count; i++) {
		add_attr(to, &parts->attrs[i]);
		add_u64(to, 104 + 8 * i, 8);
	}
	add_buffer(to, &parts->records);
	buffer_free(&parts->records);
	for (size_t i = 0; i < 256; i++) {
		if (buffer_size(&parts->features[i]))
			add_u64(to, next, buffer_size(&parts->features[i]));
		next += buffer_size(&parts->features[i]);
	}
	for (size_t i = 0; i < 256; i++) {
		add_buffer(to, &parts->features[i]);
		buffer_free(&parts->features[i]);
	}
	return data;
}
