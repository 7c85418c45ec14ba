#include "lib/record/source.h"

struct asked_attr asked_attr_of(const struct attr *attr)
{
	return (struct asked_attr){
		.type = attr->type,
		.config = attr->config,
		.flags = attr->flags,
		.sample_type = attr->sample_type,
		.read_format = attr->read_format,
		.sample_regs_user = attr->sample_regs_user,
		.sample_regs_intr = attr->sample_regs_intr,
	};
}

struct source *catalog_add(struct catalog *catalog, const char *name, const struct attr *attr)
{
	struct source *source = mem_alloc(sizeof(*source));

	source->catalog = catalog;
	source->index = catalog->count;
	source->name = name ? mem_strdup(name) : NULL;
	source->attr = *attr;
	source->asked = asked_attr_of(attr);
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

void catalog_free(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++) {
		free(catalog->sources[i]->name);
		free(catalog->sources[i]->sleepers);
		free(catalog->sources[i]);
	}
	free(catalog->sources);
	idmap_clear(&catalog->ids, NULL);
	*catalog = (struct catalog){ 0 };
}

bool catalog_has_addresses(const struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++) {
		const struct attr *attr = &catalog->sources[i]->attr;

		if (attr_samples(attr) &&
		    attr->sample_type & (PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN))
			return true;
	}
	return false;
}
