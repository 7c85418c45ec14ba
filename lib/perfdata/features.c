/* The optional parts of a header, which perf calls features. Each has a parser and a table row. */
#include "lib/perfdata/header.h"
#include "lib/record/record.h"

#define BUILD_ID_MD5_SIZE 16

/* Enough for an -e and a --filter for each event. */
#define COMMAND_WORDS_MAX (5 * HEADER_MAX_EVENTS)

/* A 32-bit size, then text that is padded to it with NULs. */
static char *take_text(struct cursor *c)
{
	struct bytes text = cursor_bytes(c, cursor_u32(c));

	return mem_strndup(text.size ? (const char *)text.data : "", text.size);
}

static bool parse_text(struct bytes data, char **out)
{
	struct cursor c = cursor_over(data);
	AUTO_FREE char *text = take_text(&c);

	if (*text)
		*out = TAKE(text);
	return !c.overrun;
}

static bool parse_hostname(struct header *header, struct bytes data)
{
	return parse_text(data, &header->hostname);
}

static bool parse_osrelease(struct header *header, struct bytes data)
{
	return parse_text(data, &header->kernel);
}

/* A damaged version, CPU name or CPU id is no error, since none of them is printed. */
static bool parse_version(struct header *header, struct bytes data)
{
	parse_text(data, &header->version);
	return true;
}

static bool parse_cpudesc(struct header *header, struct bytes data)
{
	parse_text(data, &header->cpu_name);
	return true;
}

static bool parse_cpuid(struct header *header, struct bytes data)
{
	parse_text(data, &header->cpu_id);
	return true;
}

static bool parse_arch(struct header *header, struct bytes data)
{
	AUTO_FREE char *machine = NULL;
	bool whole = parse_text(data, &machine);

	if (machine)
		header->arch = arch_find(machine);
	return whole;
}

/* The CPU counts are only copied to --format perf.data, so damage here is no error. */
static bool parse_nrcpus(struct header *header, struct bytes data)
{
	struct cursor c = cursor_over(data);

	header->cpus_possible = cursor_u32(&c);
	header->cpus_online = cursor_u32(&c);
	return true;
}

static bool parse_cmdline(struct header *header, struct bytes data)
{
	struct cursor c = cursor_over(data);

	for (u32 words = min_u64(cursor_u32(&c), COMMAND_WORDS_MAX); words && !c.overrun; words--)
		strings_add(&header->command_line, take_text(&c));
	return !c.overrun;
}

static bool parse_event_desc(struct header *header, struct bytes data)
{
	struct cursor c = cursor_over(data);
	u32 count = cursor_u32(&c);
	u32 attr_size = cursor_u32(&c);

	if (count > HEADER_MAX_EVENTS)
		return false;
	for (u32 i = 0; i < count; i++) {
		cursor_bytes(&c, attr_size);

		u32 id_count = cursor_u32(&c);
		AUTO_FREE char *name = take_text(&c);
		struct bytes ids = cursor_array(&c, id_count, 8);
		u64 id = ids.size ? load_u64(ids.data) : 0;

		if (c.overrun)
			break;
		header_add_name(header, id, (struct bytes){ (const u8 *)name, strlen(name) });

		struct header_label *label =
			MEM_PUSH(header->described.items, header->described.count);

		*label = (struct header_label){ TAKE(name), id };
	}
	return !c.overrun;
}

/* A group's events are consecutive, and the first is the leader. */
static bool parse_group_desc(struct header *header, struct bytes data)
{
	struct cursor c = cursor_over(data);

	for (u32 groups = cursor_u32(&c); groups; groups--) {
		free(take_text(&c));

		u64 leader = cursor_u32(&c);
		u64 end = leader + cursor_u32(&c);

		if (c.overrun || end > HEADER_MAX_EVENTS)
			return false;
		for (size_t i = header->leader_count; i < end; i++)
			*MEM_PUSH(header->leaders, header->leader_count) = min_u64(i, leader);
	}
	return !c.overrun;
}

static bool parse_clock_data(struct header *header, struct bytes data)
{
	struct cursor c = cursor_over(data);

	if (cursor_u32(&c) != 1) /* the version */
		return !c.overrun;
	cursor_u32(&c); /* the clock, which the attrs name too */

	u64 wall_time = cursor_u64(&c);
	u64 clock_time = cursor_u64(&c);

	if (c.overrun)
		return false;
	header->wall_time = wall_time;
	header->clock_time = clock_time;
	return true;
}

static size_t build_id_size(u16 misc, const u8 *id)
{
	if (misc & BUILD_ID_HAS_SIZE)
		return min_u64(id[BUILD_ID_MAX], BUILD_ID_MAX);
	return load_u32(id + BUILD_ID_MD5_SIZE) ? BUILD_ID_MAX : BUILD_ID_MD5_SIZE;
}

bool header_add_build_ids(struct header *header, struct bytes records)
{
	const size_t id_at = sizeof(struct record_header) + 4; /* after a pid */
	const size_t path_at = id_at + BUILD_ID_FIELD_SIZE;
	struct cursor c = cursor_over(records);

	while (cursor_left(&c) >= path_at) {
		struct record_header head = record_header_at(c.pos);
		struct bytes record = cursor_bytes(&c, head.size);

		if (record.size < path_at)
			return false;
		if ((head.misc & PERF_RECORD_MISC_CPUMODE_MASK) >= PERF_RECORD_MISC_GUEST_KERNEL)
			continue;

		struct header_build_id *entry = MEM_PUSH(header->build_ids, header->build_id_count);

		entry->cpumode = head.misc & PERF_RECORD_MISC_CPUMODE_MASK;
		memcpy(entry->id, record.data + id_at, BUILD_ID_MAX);
		entry->size = build_id_size(head.misc, record.data + id_at);
		entry->path =
			mem_strndup((const char *)record.data + path_at, record.size - path_at);
	}
	return !cursor_left(&c);
}

static const struct {
	const char *name;
	bool (*parse)(struct header *header, struct bytes data);
} features[] = {
	[FEATURE_TRACING_DATA] = { "tracing data", header_add_tracing_data },
	[FEATURE_BUILD_ID] = { "build id", header_add_build_ids },
	[FEATURE_HOSTNAME] = { "host name", parse_hostname },
	[FEATURE_OSRELEASE] = { "kernel release", parse_osrelease },
	[FEATURE_VERSION] = { "version", parse_version },
	[FEATURE_ARCH] = { "architecture", parse_arch },
	[FEATURE_NRCPUS] = { "CPU count", parse_nrcpus },
	[FEATURE_CPUDESC] = { "CPU name", parse_cpudesc },
	[FEATURE_CPUID] = { "CPU id", parse_cpuid },
	[FEATURE_CMDLINE] = { "command line", parse_cmdline },
	[FEATURE_EVENT_DESC] = { "event name", parse_event_desc },
	[FEATURE_GROUP_DESC] = { "group", parse_group_desc },
	[FEATURE_CLOCK_DATA] = { "clock", parse_clock_data },
};

const char *header_feature_name(u64 feature)
{
	return feature < ARRAY_SIZE(features) ? features[feature].name : NULL;
}

bool header_add_feature(struct header *header, u64 feature, struct bytes data)
{
	header->is_ended |= feature == FEATURE_VERSION && header->features_seen & BIT(feature);

	/* A pipe ends its features with an empty one, whose number depends on perf's version. */
	if (!header_feature_name(feature) || !data.size || header->features_seen & BIT(feature))
		return true;
	header->features_seen |= BIT(feature);
	return features[feature].parse(header, data);
}
