/* Makes a recording's events from a run's sources; see translate.h. */
#include "lib/perfdata/translate.h"

/* The fields that decide where PERF_SAMPLE_ID lies, in a sample and in a trailer. */
#define FIELDS_AROUND_ID (PERF_SAMPLE_TRAILER | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR)

/* The id of an event whose real ids were never read. The kernel's ids never get this high. */
#define MADE_UP_ID BIT(62)

/*
 * perf script picks its columns by the first event of each type, and lends a group's members
 * their leader's samples. So an event that only counts takes the fields of one that samples.
 */
static void borrow_fields(struct attr *attr, const struct attr *from)
{
	attr->sample_type =
		from->sample_type & (FIELDS_AROUND_ID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN);
	attr->flags = (attr->flags & ~ATTR_SAMPLE_ID_ALL) | (from->flags & ATTR_SAMPLE_ID_ALL);
}

/* The fields to use if no event samples. perf script refuses an event without an IP. */
static const struct attr usual_sampler = {
	.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD,
	.flags = ATTR_SAMPLE_ID_ALL,
};

static void add_event(struct translation *translation, const struct source *source,
		      const struct source *sampler)
{
	struct writer_event *event = MEM_PUSH(translation->events, translation->event_count);

	translation->event_of[source->index] = translation->event_count - 1;
	*event = (struct writer_event){ .name = source->name, .attr = source->attr };
	if (source->attr.type == PERF_TYPE_TRACEPOINT)
		event->format = source->format;

	/* perf refuses a tracepoint without a format, so such a probe is written as the PMU's. */
	if (source->probe_place && !source->format) {
		event->attr.type = source->asked.type;
		event->attr.config = source->asked.config;
	}
	if (attr_samples(&source->leader->attr))
		sampler = source->leader;
	if (attr_writes_records(&source->attr))
		return;
	borrow_fields(&event->attr, sampler ? &sampler->attr : &usual_sampler);

	/* Its only records are perf2json's totals, each of which is for one event alone. */
	event->attr.read_format &= ~PERF_FORMAT_GROUP;
	event->attr.sample_type &= ~PERF_SAMPLE_READ;
}

/* In a recording, the members of a group follow their leader. */
static void add_events(struct translation *translation, const struct catalog *catalog)
{
	const struct source *sampler = NULL;

	for (size_t i = 0; i < catalog->count && !sampler; i++)
		if (source_is_listed(catalog->sources[i]) &&
		    attr_samples(&catalog->sources[i]->attr))
			sampler = catalog->sources[i];
	for (size_t i = translation->source_count; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];
		size_t leader = translation->event_count;

		if (!source_is_listed(source))
			continue;
		if (source->leader->index < translation->source_count) {
			add_event(translation, source, sampler);
		} else if (source->leader == source) {
			for (; source; source = source->sibling)
				add_event(translation, source, sampler);
			translation->events[leader].group_size = translation->event_count - leader;
		}
	}
}

static int ascending(const void *left, const void *right)
{
	u64 a = load_u64(left), b = load_u64(right);

	return a < b ? -1 : a > b;
}

static void collect_ids(struct translation *translation, const struct catalog *catalog,
			size_t first_event)
{
	for (size_t i = 0; i < catalog->ids.capacity; i++) {
		const struct source *source = catalog->ids.slots[i].value;

		if (!source || !source_is_listed(source) ||
		    source->index < translation->source_count || !catalog->ids.slots[i].key)
			continue;

		struct writer_event *event =
			&translation->events[translation->event_of[source->index]];

		*MEM_PUSH(event->ids, event->id_count) = catalog->ids.slots[i].key;
	}
	for (size_t i = first_event; i < translation->event_count; i++) {
		struct writer_event *event = &translation->events[i];

		if (!event->id_count)
			*MEM_PUSH(event->ids, event->id_count) = MADE_UP_ID + i;
		qsort(event->ids, event->id_count, sizeof(*event->ids), ascending);
	}
}

static bool ids_are_in_one_place(const struct translation *translation)
{
	const struct attr *first = &translation->events[0].attr;
	bool all_have_identifier = true, all_are_alike = first->sample_type & PERF_SAMPLE_ID;

	for (size_t i = 0; i < translation->event_count; i++) {
		const struct attr *attr = &translation->events[i].attr;

		if (!(attr->flags & ATTR_SAMPLE_ID_ALL))
			return false;
		all_have_identifier &= HAS_SAMPLED(attr, IDENTIFIER);
		all_are_alike &= !((attr->sample_type ^ first->sample_type) & FIELDS_AROUND_ID);
	}
	return all_have_identifier || all_are_alike;
}

static void warn_if_unreadable(const struct writer_event *event, struct warnings *warnings)
{
	struct error *warning = NULL;

	if (HAS_SAMPLED(&event->attr, READ) && !(event->attr.read_format & PERF_FORMAT_ID)) {
		warning = warnings_add(warnings,
				       "perf will not read this recording, though decode will, "
				       "since its samples have READ without ids");
		error_hint(error_field(warning, "read_format"), "add ID to read_format");
	} else if (event->attr.type == PERF_TYPE_TRACEPOINT && !event->format) {
		warning = warnings_add(warnings,
				       "perf may not read this recording, though decode will, "
				       "since the tracepoint's format is unknown");
	}
	error_event(warning, event->name);
}

void translate_sources(struct translation *translation, const struct catalog *catalog,
		       struct warnings *warnings)
{
	size_t first = translation->event_count;

	for (size_t count = translation->source_count; count < catalog->count;)
		(void)MEM_PUSH(translation->event_of, count);
	add_events(translation, catalog);
	collect_ids(translation, catalog, first);
	translation->source_count = catalog->count;
	if (!first && translation->event_count > 1)
		translation->adds_ids = !ids_are_in_one_place(translation);
	for (size_t i = first; i < translation->event_count; i++) {
		struct writer_event *event = &translation->events[i];

		if (translation->adds_ids) {
			event->attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
			event->attr.flags |= ATTR_SAMPLE_ID_ALL;
		}
		warn_if_unreadable(event, warnings);
	}
}

void translate_free(struct translation *translation)
{
	for (size_t i = 0; i < translation->event_count; i++)
		free(translation->events[i].ids);
	free(translation->events);
	free(translation->event_of);
}
