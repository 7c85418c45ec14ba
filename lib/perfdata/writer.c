#include "lib/perfdata/writer.h"

#include "lib/perfdata/encode.h"
#include "lib/perfdata/sections.h"

#define RECORD_MAX_BODY (RECORD_MAX_SIZE - sizeof(struct record_header))
#define NAME_MAX_SIZE 4096

void writer_add_marker(struct buffer *out)
{
	encode_header(out, BOOKKEEPING_FINISHED_ROUND, 0, 0);
}

void writer_add_end_marker(struct buffer *out, u64 time)
{
	encode_header(out, BOOKKEEPING_FINISHED_ROUND, 0, sizeof(time));
	encode_u64(out, time);
}

/* Adds the event with as many of its ids, from number @first on, as one record can hold. */
static void add_pipe_attr(struct buffer *out, const struct writer_event *event, u32 attr_size,
			  size_t first)
{
	size_t count = min_u64(event->id_count - first, (RECORD_MAX_BODY - attr_size) / 8);
	AUTO_FREE char *name = mem_strndup(event->name, NAME_MAX_SIZE);

	encode_header(out, BOOKKEEPING_ATTR, 0, attr_size + 8 * count);
	sections_add_attr(out, &event->attr, attr_size);
	buffer_add(out, event->ids + first, 8 * count);

	encode_header(out, BOOKKEEPING_EVENT_UPDATE, 0, 16 + encode_padded_size(name));
	encode_u64(out, EVENT_UPDATE_NAME);
	encode_u64(out, event->ids[first]);
	encode_padded(out, name);
}

static void add_pipe_feature(struct buffer *out, const struct writer_header *header,
			     unsigned int feature)
{
	AUTO_BUFFER struct buffer data = { 0 };

	sections_add_feature(&data, header, feature);
	encode_zeros(&data, -buffer_size(&data) % 8);

	size_t size = buffer_size(&data);

	if (size && feature == FEATURE_TRACING_DATA) {
		/* The tracing data follows its record, and so may have any size. */
		encode_header(out, BOOKKEEPING_TRACING_DATA, 0, 8);
		encode_u64(out, size);
	} else if (size && 8 + size <= RECORD_MAX_BODY) {
		encode_header(out, BOOKKEEPING_FEATURE, 0, 8 + size);
		encode_u64(out, feature);
	} else {
		return;
	}
	encode_bytes(out, buffer_view(&data));
}

void writer_add_pipe_events(struct buffer *out, const struct writer_header *header, size_t first)
{
	u32 attr_size = sections_attr_size(header);
	size_t most_ids = (RECORD_MAX_BODY - attr_size) / 8;

	for (size_t i = first; i < header->event_count; i++)
		add_pipe_attr(out, &header->events[i], attr_size, 0);

	/* One record holds some 8,000 ids. An event with more is repeated, with the further ids. */
	for (size_t i = first; i < header->event_count; i++) {
		const struct writer_event *event = &header->events[i];

		if (event->attr.sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER))
			for (size_t id = most_ids; id < event->id_count; id += most_ids)
				add_pipe_attr(out, event, attr_size, id);
	}
	add_pipe_feature(out, header, FEATURE_TRACING_DATA);
}

void writer_add_pipe_build_ids(struct buffer *out, const struct writer_header *header, size_t first)
{
	for (size_t i = first; i < header->build_id_count; i++)
		sections_add_build_id(out, &header->build_ids[i], BOOKKEEPING_BUILD_ID);
}

void writer_begin_pipe(struct buffer *out, const struct writer_header *header)
{
	buffer_literal(out, MAGIC);
	encode_u64(out, PIPE_HEADER_SIZE);
	add_pipe_feature(out, header, FEATURE_HOSTNAME);
	add_pipe_feature(out, header, FEATURE_OSRELEASE);
	add_pipe_feature(out, header, FEATURE_VERSION);
	add_pipe_feature(out, header, FEATURE_ARCH);
	add_pipe_feature(out, header, FEATURE_NRCPUS);
	add_pipe_feature(out, header, FEATURE_CPUDESC);
	add_pipe_feature(out, header, FEATURE_CPUID);
	add_pipe_feature(out, header, FEATURE_CMDLINE);
	add_pipe_feature(out, header, FEATURE_CLOCK_DATA);
	writer_add_pipe_events(out, header, 0);
	add_pipe_feature(out, header, FEATURE_GROUP_DESC);
	writer_add_pipe_build_ids(out, header, 0);
}

void writer_end_pipe(struct buffer *out, const struct writer_header *header)
{
	add_pipe_feature(out, header, FEATURE_VERSION);
}

/* Adds the ids and then the attrs, which will lie at @offset in the file. Updates @file. */
static void add_attr_table(struct buffer *out, const struct writer_header *header,
			   struct file_header *file, u64 offset)
{
	u32 attr_size = sections_attr_size(header);

	file->attr_size = attr_size + sizeof(struct section);
	file->attrs = (struct section){ offset, header->event_count * file->attr_size };
	for (size_t i = 0; i < header->event_count; i++) {
		buffer_add(out, header->events[i].ids, 8 * header->events[i].id_count);
		file->attrs.offset += 8 * header->events[i].id_count;
	}
	for (size_t i = 0; i < header->event_count; i++) {
		struct section ids = { offset, 8 * header->events[i].id_count };

		sections_add_attr(out, &header->events[i].attr, attr_size);
		buffer_add(out, &ids, sizeof(ids));
		offset += ids.size;
	}
}

void writer_begin_file(struct buffer *out, const struct writer_header *header,
		       struct file_header *file)
{
	AUTO_BUFFER struct buffer table = { 0 };

	*file = (struct file_header){ .size = sizeof(*file) };
	memcpy(file->magic, MAGIC, MAGIC_SIZE);
	add_attr_table(&table, header, file, sizeof(*file));
	writer_begin_pipe(&table, header);
	file->data.offset = sizeof(*file) + buffer_size(&table);
	buffer_add(out, file, sizeof(*file));
	encode_bytes(out, buffer_view(&table));
}

void writer_end_file(struct buffer *out, const struct writer_header *header,
		     struct file_header *file, u64 data_size)
{
	AUTO_BUFFER struct buffer contents = { 0 };
	struct section table[FEATURE_BITS];
	size_t count = 0;

	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		size_t start = buffer_size(&contents);

		sections_add_feature(&contents, header, feature);
		if (buffer_size(&contents) == start)
			continue;
		table[count++] = (struct section){ start, buffer_size(&contents) - start };
		file->features[feature / 8] |= 1 << feature % 8;
	}
	file->data.size = data_size;

	u64 offset = file->data.offset + data_size + count * sizeof(*table);

	for (size_t i = 0; i < count; i++) {
		table[i].offset += offset;
		buffer_add(out, &table[i], sizeof(table[i]));
	}
	encode_bytes(out, buffer_view(&contents));

	/* A pipe that is being converted may have announced more events along the way. */
	if (file->attrs.size != header->event_count * file->attr_size)
		add_attr_table(out, header, file, offset + buffer_size(&contents));
}
