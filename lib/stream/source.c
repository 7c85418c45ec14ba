#include "lib/stream/source.h"

struct source *catalog_add(struct catalog *catalog, const char *name, const struct attr *attr)
{
	struct source *source = mem_alloc(sizeof(*source));

	source->index = catalog->count;
	source->name = mem_strdup(name);
	source->attr = source->asked = *attr;
	source->leader = source;
	return *MEM_PUSH(catalog->sources, catalog->count) = source;
}

void catalog_add_id(struct catalog *catalog, struct source *source, u64 id)
{
	idmap_put(&catalog->ids, id, source);
}

void source_join(struct source *leader, struct source *member)
{
	struct source *last = leader;

	if (member == leader || member->leader != member || member->sibling)
		return;
	while (last->sibling)
		last = last->sibling;
	last->sibling = member;
	member->leader = leader;
}

static inline size_t words(u64 fields)
{
	size_t count = 0;

	for (; fields; fields &= fields - 1)
		count++;
	return count;
}

/*
 * Loads a field of a sample, where the fields in @before precede it, or of a
 * trailer, where those in @after follow it.
 */
static inline bool load_field(const struct attr *attr, const u8 *data, u64 before, u64 after,
			      u64 *value)
{
	struct record_header header = record_header_at(data);
	bool is_sample = header.type == PERF_RECORD_SAMPLE;
	size_t skipped = 8 * words(attr->sample_type & (is_sample ? before : after));

	if (header.size < sizeof(header) + skipped + 8)
		return false;
	if (!is_sample && !(attr->flags & ATTR_SAMPLE_ID_ALL))
		return false;
	*value =
		load_u64(data + (is_sample ? sizeof(header) + skipped : header.size - skipped - 8));
	return true;
}

struct source *catalog_identify(const struct catalog *catalog, struct source *like, const u8 *data)
{
	const struct attr *attr = &like->attr;
	u64 id = 0;

	if (catalog->count == 1)
		return like;
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		load_field(attr, data, 0, 0, &id);
	else if (attr->sample_type & PERF_SAMPLE_ID)
		load_field(attr, data,
			   PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
			   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU, &id);

	/* The kernel's ids start at 1; perf leaves 0 in the records that it makes up. */
	return id ? idmap_get(&catalog->ids, id) : like;
}

bool record_time(const struct attr *attr, const u8 *data, u64 *time)
{
	return attr->sample_type & PERF_SAMPLE_TIME &&
	       load_field(attr, data, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
			  PERF_SAMPLE_TRAILER & ~(PERF_SAMPLE_TID | PERF_SAMPLE_TIME), time);
}

void catalog_free(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++) {
		free(catalog->sources[i]->name);
		free(catalog->sources[i]);
	}
	free(catalog->sources);
	idmap_clear(&catalog->ids, NULL);
	*catalog = (struct catalog){ 0 };
}
