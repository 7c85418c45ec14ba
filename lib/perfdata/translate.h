/*
 * Turns the sources and records of a run into the events and records of a recording.
 *
 * A live run can tell records apart by their rings, but a recording has only their bytes. So perf
 * wants each record's id in one place, and a trailer on all events or none. If the attrs do not
 * already ensure that, PERF_SAMPLE_IDENTIFIER and sample_id_all are added to each attr, and the id
 * to each record. A record that perf2json makes, or that comes from one of its own events, gets the
 * trailer of a listed event, as perf's synthetic records do.
 */
#pragma once

#include "lib/perfdata/writer.h"
#include "lib/record/source.h"

/* Zeroed, it has no events. */
struct translation {
	struct writer_event *events;
	size_t event_count;
	size_t source_count; /* how many of the catalog's sources are translated */
	u64 too_large;	     /* records that had no room for an id, and became loss */

	/* Private. */
	size_t *event_of; /* by a source's index; 0 for a hidden source */
	bool adds_ids;
	u64 time; /* the latest so far */
};

/* Adds the sources that @catalog has gained, and warns of any that perf will not read. */
void translate_sources(struct translation *translation, const struct catalog *catalog,
		       struct warnings *warnings);

/* Adds @rec to @out. If it has no room for an id, adds a LOST record instead, and returns false. */
bool translate_record(struct translation *translation, const struct record *rec,
		      struct buffer *out);

/* Adds a record of @event with time 0, which is how perf marks those that it has made up. */
void translate_made_up(const struct writer_event *event, u32 type, u16 misc, struct bytes body,
		       struct buffer *out);

static inline const struct writer_event *translate_event_of(const struct translation *translation,
							    const struct source *source)
{
	return &translation->events[source ? translation->event_of[source->index] : 0];
}

void translate_free(struct translation *translation);
