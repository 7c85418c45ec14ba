/* Writes what features.c and tracing.c parse. Each feature has a function and a table row. */
#include "lib/perfdata/sections.h"

#include <limits.h>

#include "lib/base/cursor.h"
#include "lib/perfdata/encode.h"

/* The attr's size in perf 5.13 to 6.2. In a pipe, those versions accept no other. */
#define USUAL_ATTR_SIZE 128

u32 sections_attr_size(const struct writer_header *header)
{
	u32 size = USUAL_ATTR_SIZE;

	for (size_t i = 0; i < header->event_count; i++)
		for (u32 at = size; at < ATTR_SIZE_MAX; at += 8)
			if (load_u64((const u8 *)&header->events[i].attr + at))
				size = at + 8;
	return size > ATTR_SIZE ? ATTR_SIZE_MAX : size;
}

void sections_add_attr(struct buffer *out, const struct attr *attr, u32 size)
{
	struct attr sized = *attr;

	sized.size = size;
	buffer_add(out, &sized, size);
}

void sections_add_build_id(struct buffer *out, const struct header_build_id *entry, u32 type)
{
	u8 id[BUILD_ID_FIELD_SIZE] = { [BUILD_ID_MAX] = entry->size };

	if (strlen(entry->path) >= PATH_MAX)
		return;
	memcpy(id, entry->id, entry->size);
	encode_header(out, type, entry->cpumode | BUILD_ID_HAS_SIZE,
		      4 + sizeof(id) + encode_padded_size(entry->path) + 4);
	encode_u32(out, -1); /* the pid that stands for the host, as against a guest */
	buffer_add(out, id, sizeof(id));
	encode_padded(out, entry->path);
	encode_zeros(out, 4);
}

static void add_build_ids(struct buffer *out, const struct writer_header *header)
{
	for (size_t i = 0; i < header->build_id_count; i++)
		sections_add_build_id(out, &header->build_ids[i], 0);
}

static void add_text(struct buffer *out, const char *text)
{
	if (!text)
		return;
	encode_u32(out, encode_padded_size(text));
	encode_padded(out, text);
}

static void add_hostname(struct buffer *out, const struct writer_header *header)
{
	add_text(out, header->hostname);
}

static void add_osrelease(struct buffer *out, const struct writer_header *header)
{
	add_text(out, header->kernel);
}

/* `perf data convert --to-json` crashes if the version, CPU name or CPU id is missing. */
static void add_version(struct buffer *out, const struct writer_header *header)
{
	add_text(out, header->version);
}

static void add_cpudesc(struct buffer *out, const struct writer_header *header)
{
	add_text(out, header->cpu_name);
}

static void add_cpuid(struct buffer *out, const struct writer_header *header)
{
	add_text(out, header->cpu_id);
}

static void add_arch(struct buffer *out, const struct writer_header *header)
{
	add_text(out, header->machine);
}

/* Without the NRCPUS feature, perf refuses every CPU that --cpu names. */
static void add_nrcpus(struct buffer *out, const struct writer_header *header)
{
	if (!header->cpus_possible)
		return;
	encode_u32(out, header->cpus_possible);
	encode_u32(out, header->cpus_online);
}

static void add_cmdline(struct buffer *out, const struct writer_header *header)
{
	if (!header->command_line || !header->command_line->count)
		return;
	encode_u32(out, header->command_line->count);
	for (size_t i = 0; i < header->command_line->count; i++)
		add_text(out, header->command_line->items[i]);
}

static void add_event_desc(struct buffer *out, const struct writer_header *header)
{
	u32 attr_size = sections_attr_size(header);

	encode_u32(out, header->event_count);
	encode_u32(out, attr_size);
	for (size_t i = 0; i < header->event_count; i++) {
		const struct writer_event *event = &header->events[i];

		sections_add_attr(out, &event->attr, attr_size);
		encode_u32(out, event->id_count);
		add_text(out, event->name);
		buffer_add(out, event->ids, 8 * event->id_count);
	}
}

static void add_group_desc(struct buffer *out, const struct writer_header *header)
{
	u32 groups = 0;

	for (size_t i = 0; i < header->event_count; i++)
		groups += header->events[i].group_size > 1;
	if (groups)
		encode_u32(out, groups);
	for (size_t i = 0; i < header->event_count; i++) {
		if (header->events[i].group_size < 2)
			continue;
		add_text(out, "{anon_group}");
		encode_u32(out, i);
		encode_u32(out, header->events[i].group_size);
	}
}

/* CLOCK_DATA holds a clockid, and the kernel's default clock has none. */
static void add_clock_data(struct buffer *out, const struct writer_header *header)
{
	for (size_t i = 0; header->wall_time && i < header->event_count; i++) {
		const struct attr *attr = &header->events[i].attr;

		if (!(attr->flags & ATTR_USE_CLOCKID))
			continue;
		encode_u32(out, 1); /* the version */
		encode_u32(out, attr->clockid);
		encode_u64(out, header->wall_time);
		encode_u64(out, header->clock_time);
		return;
	}
}

static void add_string(struct buffer *out, const char *text)
{
	buffer_add(out, text, strlen(text) + 1);
}

static void add_file(struct buffer *out, const char *text)
{
	encode_u64(out, strlen(text));
	buffer_puts(out, text);
}

/* perf has no use for ftrace's pages, but readers learn the width of a long from header_page. */
static void add_tracing_preamble(struct buffer *out, unsigned int long_size)
{
	const u32 page_size = 4096, data_at = 8 + long_size;
	AUTO_FREE char *page =
		mem_printf("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
			   "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
			   "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
			   "\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:0;\n",
			   long_size, data_at, page_size - data_at);

	add_string(out, TRACING_MAGIC "0.6");
	buffer_add(out, (u8[]){ 0 /* little-endian */, long_size }, 2);
	encode_u32(out, page_size);
	add_string(out, "header_page");
	add_file(out, page);
	add_string(out, "header_event");
	add_file(out, "");
}

/* Readers allow a system's name to repeat, so each format is written as a system of its own. */
static void add_tracing_data(struct buffer *out, const struct writer_header *header)
{
	AUTO_BUFFER struct buffer systems = { 0 };
	struct idmap written = { 0 };

	for (size_t i = 0; i < header->event_count; i++) {
		const struct trace_format *format = header->events[i].format;

		if (!format || idmap_put(&written, format->id, &written))
			continue;
		add_string(&systems, format->system);
		encode_u32(&systems, 1);
		add_file(&systems, format->text);
	}
	if (!written.count)
		return;
	add_tracing_preamble(out, header->long_size);
	encode_u32(out, 0); /* the number of formats of the ftrace system */
	encode_u32(out, written.count);
	encode_bytes(out, buffer_view(&systems));
	encode_zeros(out, 4 + 4 + 8); /* no kallsyms, printk formats or command names */
	idmap_clear(&written, NULL);
}

void sections_add_feature(struct buffer *out, const struct writer_header *header,
			  unsigned int feature)
{
	static void (*const writers[])(struct buffer * out, const struct writer_header *header) = {
		[FEATURE_TRACING_DATA] = add_tracing_data,
		[FEATURE_BUILD_ID] = add_build_ids,
		[FEATURE_HOSTNAME] = add_hostname,
		[FEATURE_OSRELEASE] = add_osrelease,
		[FEATURE_VERSION] = add_version,
		[FEATURE_ARCH] = add_arch,
		[FEATURE_NRCPUS] = add_nrcpus,
		[FEATURE_CPUDESC] = add_cpudesc,
		[FEATURE_CPUID] = add_cpuid,
		[FEATURE_CMDLINE] = add_cmdline,
		[FEATURE_EVENT_DESC] = add_event_desc,
		[FEATURE_GROUP_DESC] = add_group_desc,
		[FEATURE_CLOCK_DATA] = add_clock_data,
	};

	if (feature < ARRAY_SIZE(writers) && writers[feature])
		writers[feature](out, header);
}
