#include "lib/perfdata/header.h"

#include "lib/abi/generic.h"
#include "lib/base/cursor.h"

void header_init(struct header *header)
{
	*header = (struct header){ .arch = arch_find("") };
}

bool header_is_own(const struct header *header)
{
	return header->version &&
	       !strncmp(header->version, OWN_VERSION_START, strlen(OWN_VERSION_START));
}

static void free_labels(struct header_labels *labels)
{
	for (size_t i = 0; i < labels->count; i++)
		free(labels->items[i].name);
	free(labels->items);
}

static void free_format(void *format)
{
	trace_format_free(format);
}

void header_free(struct header *header)
{
	for (size_t i = 0; i < header->event_count; i++)
		free(header->events[i].ids);
	for (size_t i = 0; i < header->build_id_count; i++)
		free(header->build_ids[i].path);
	free(header->hostname);
	free(header->kernel);
	free(header->version);
	free(header->cpu_name);
	free(header->cpu_id);
	strings_free(&header->command_line);
	free(header->events);
	free(header->build_ids);
	free(header->leaders);
	free_labels(&header->described);
	free_labels(&header->typed);
	idmap_clear(&header->first_ids, NULL);
	idmap_clear(&header->names, free);
	idmap_clear(&header->formats, free_format);
}

struct error *header_too_many_events(void)
{
	return error_hint(
		error_new(ERROR_DATA, "it has more events than the limit of %d", HEADER_MAX_EVENTS),
		"divide the events among several recordings, or read it with perf script");
}

struct error *header_too_large(const char *section, u64 offset)
{
	return error_new(ERROR_DATA, "the %s section at byte %llu is over the limit of %d MiB",
			 section, offset, HEADER_MAX_SECTION >> 20);
}

bool header_add_event(struct header *header, struct bytes attr, struct bytes ids)
{
	if (attr.size < ATTR_SIZE_MIN)
		return false;

	/* Old versions of perf repeat the attrs in a pipe. */
	if (ids.size >= 8 && load_u64(ids.data) &&
	    idmap_put(&header->first_ids, load_u64(ids.data), header))
		return true;

	struct header_event *event = MEM_PUSH(header->events, header->event_count);

	memcpy(&event->attr, attr.data, min_u64(attr.size, sizeof(event->attr)));
	event->ids = mem_dup(ids.data, ids.size);
	event->id_count = ids.size / 8;
	return true;
}

void header_add_name(struct header *header, u64 id, struct bytes name)
{
	if (id && name.size && *name.data)
		free(idmap_put(&header->names, id,
			       mem_strndup((const char *)name.data, name.size)));
}

bool header_add_event_type(struct header *header, struct bytes entry)
{
	if (entry.size < 8)
		return false;

	struct header_label *label = MEM_PUSH(header->typed.items, header->typed.count);

	label->key = load_u64(entry.data);
	label->name = mem_strndup((const char *)entry.data + 8, entry.size - 8);
	return true;
}

static const char *find_label(const struct header_labels *labels, size_t index, u64 key)
{
	if (index >= labels->count || labels->items[index].key != key)
		return NULL;
	return *labels->items[index].name ? labels->items[index].name : NULL;
}

char *header_event_name(const struct header *header, size_t index)
{
	const struct header_event *event = &header->events[index];
	const struct trace_format *format = header_event_format(header, index);
	u64 id = event->id_count ? event->ids[0] : 0;
	const char *name = idmap_get(&header->names, id);

	if (!name)
		name = find_label(&header->described, index, 0);
	if (!name && format)
		return mem_printf("%s:%s", format->system, format->name);
	if (!name)
		name = find_label(&header->typed, index, event->attr.config);
	return name ? mem_strdup(name) : generic_name(&event->attr, NULL);
}

const struct trace_format *header_event_format(const struct header *header, size_t index)
{
	const struct attr *attr = &header->events[index].attr;

	return attr->type == PERF_TYPE_TRACEPOINT ? idmap_get(&header->formats, attr->config)
						  : NULL;
}

size_t header_event_leader(const struct header *header, size_t index)
{
	return index < header->leader_count ? header->leaders[index] : index;
}
