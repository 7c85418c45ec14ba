#include "lib/script/records.h"

#include <assert.h>

#include "lib/plan/record_size.h"
#include "ring.h"

#define STILL_WRITING (~0ULL)

static struct source *source_of(const struct transcript *t, s32 fd)
{
	return t->pipeline->catalog.sources[t->setup->places[fd].event];
}

static void add_writer(struct transcript *t, struct known_ring *ring, s32 fd, u64 from)
{
	const struct planned *p = transcript_event(t, fd);

	ring->writers = mem_resize(ring->writers, ++ring->writer_count * sizeof(*ring->writers));
	ring->writers[ring->writer_count - 1] =
		(struct ring_writer){ fd, t->fds[fd].id, from, STILL_WRITING };
	if (plan_writes_records(p))
		ring->largest = max_u64(ring->largest, plan_largest_record(p, t->setup->max_stack));

	/* A ring that is smaller than a record stays empty, and so is never drained. */
	ring->ended_full |= ring->writable && ring->size && ring->size < ring->largest;
}

static struct ring_writer *find_writer(struct known_ring *ring, s32 fd)
{
	for (size_t i = 0; i < ring->writer_count; i++)
		if (ring->writers[i].fd == fd && ring->writers[i].until == STILL_WRITING)
			return &ring->writers[i];
	return NULL;
}

/* The runner reuses the number of a freed ring if it can, and otherwise takes the next number. */
static void add_ring(struct transcript *t, const struct log_entry *entry)
{
	assert((size_t)entry->ring <= t->ring_count);

	struct known_ring *ring = (size_t)entry->ring < t->ring_count
					  ? &t->rings[entry->ring]
					  : MEM_PUSH(t->rings, t->ring_count);

	t->any_ended_full |= ring->ended_full;
	free(ring->writers);
	*ring = (struct known_ring){ source_of(t, entry->fd), entry->value,
				     .writable = entry->ret };
	add_writer(t, ring, entry->fd, 0);
}

static void warn_of_forsaken(struct transcript *t, const struct known_ring *ring)
{
	if (!ring->size || !ring->largest || t->warned_of_forsaken)
		return;
	t->warned_of_forsaken = true;
	ledger_mark_uncounted(&t->pipeline->ledger);
	error_hint(error_event(warnings_add(&t->pipeline->warnings,
					    "a ring could no longer be drained, so nothing counted "
					    "any records that it still got"),
			       ring->owner->name),
		   "keep a whole mapping of the ring, in a task that is not killed");
}

void records_follow(struct transcript *t, const struct log_entry *entry)
{
	struct ring_writer *writer;

	if (entry->kind == LOG_MAPPED) {
		add_ring(t, entry);
	} else if (entry->kind == LOG_FORSAKEN) {
		warn_of_forsaken(t, &t->rings[entry->ring]);
	} else if (entry->kind == LOG_ATTACHED) {
		add_writer(t, &t->rings[entry->ring], entry->fd, entry->value);
	} else if (entry->ring >= 0 && (writer = find_writer(&t->rings[entry->ring], entry->fd))) {
		if (entry->kind == LOG_ID)
			writer->id = entry->value;
		else
			writer->until = entry->value;
	}
}

static bool same_fields(const struct attr *a, const struct attr *b, bool is_sample)
{
	u64 fields = a->sample_type;

	if (!is_sample) {
		u64 trailer_a = a->flags & ATTR_SAMPLE_ID_ALL ? fields : 0;
		u64 trailer_b = b->flags & ATTR_SAMPLE_ID_ALL ? b->sample_type : 0;

		return !((trailer_a ^ trailer_b) & PERF_SAMPLE_TRAILER);
	}
	return fields == b->sample_type &&
	       (!(fields & PERF_SAMPLE_READ) || a->read_format == b->read_format) &&
	       (!(fields & PERF_SAMPLE_REGS_USER) || a->sample_regs_user == b->sample_regs_user) &&
	       (!(fields & PERF_SAMPLE_REGS_INTR) || a->sample_regs_intr == b->sample_regs_intr) &&
	       a->branch_sample_type == b->branch_sample_type;
}

/* How alike the events are that may have written a record without an id. */
enum likeness {
	LIKE_IN_ALL,
	LIKE_BUT_FOR_PAYLOAD,
	UNLIKE,
};

static enum likeness compare(const struct source *a, const struct source *b, u32 type)
{
	if (!same_fields(&a->attr, &b->attr, type == PERF_RECORD_SAMPLE) ||
	    (type == PERF_RECORD_READ && a->attr.read_format != b->attr.read_format))
		return UNLIKE;
	return a->attr.type == b->attr.type && a->attr.config == b->attr.config
		       ? LIKE_IN_ALL
		       : LIKE_BUT_FOR_PAYLOAD;
}

static struct source *nameless_source(struct transcript *t, const struct source *like,
				      enum likeness likeness)
{
	u64 key = 1 + 3 * like->index + likeness;
	struct source *source = idmap_get(&t->nameless, key);

	if (source)
		return source;
	source = catalog_add(&t->pipeline->catalog, NULL,
			     likeness == UNLIKE ? &(struct attr){ 0 } : &like->attr);
	source->format = likeness == LIKE_IN_ALL ? like->format : NULL;
	source->opaque = likeness == UNLIKE;
	idmap_put(&t->nameless, key, source);
	return source;
}

/* Which event wrote the record at @data, which lay at @position in @ring. */
static struct source *identify(struct transcript *t, const struct known_ring *ring, u64 position,
			       const u8 *data)
{
	enum likeness likeness = LIKE_IN_ALL;
	struct source *first = NULL;
	bool several = false;

	for (const struct ring_writer *w = ring->writers; w < ring->writers + ring->writer_count;
	     w++) {
		struct source *source = source_of(t, w->fd);

		if (position < w->from || position >= w->until)
			continue;
		if (w->id && record_id(&source->attr, data) == w->id)
			return source;
		first = first ?: source;
		several |= source != first;
		likeness = max_u64(likeness, compare(first, source, record_header_at(data).type));
	}
	return several ? nameless_source(t, first, likeness) : first ?: ring->owner;
}

/*
 * A ring that has been overwritten starts in the middle of a record. Returns the offset of the
 * oldest whole record: the first from which headers of known types lead exactly to the end.
 */
static size_t find_oldest(const u8 *data, size_t size)
{
	AUTO_FREE bool *leads_to_end = mem_array(size / 8 + 1, sizeof(bool));
	size_t oldest = size;

	leads_to_end[size / 8] = true;
	for (size_t at = size; at >= 8;) {
		at -= 8;

		struct record_header header = record_header_at(data + at);

		leads_to_end[at / 8] = ring_record_size(data + at, size - at) && header.type &&
				       header.type < PERF_RECORD_MAX &&
				       leads_to_end[(at + header.size) / 8];
		oldest = leads_to_end[at / 8] ? at : oldest;
	}
	return oldest;
}

static void add_batch(struct transcript *t, const struct log_entry *entry, struct source *source,
		      const u8 *data, size_t size)
{
	struct batch *batch = batch_new(source, size);

	memcpy(batch->data, data, size);
	batch->ring = entry->ring;
	batch->exclusive = true;
	batch->replayed = !t->setup->drains_itself;
	pipeline_add(t->pipeline, batch);
	t->has_unreleased = true;
}

static void warn_of_gap(struct transcript *t, const struct known_ring *ring, size_t size)
{
	ledger_mark_uncounted(&t->pipeline->ledger);
	if (t->warned_of_gap)
		return;
	t->warned_of_gap = true;

	struct error *warning = warnings_add(&t->pipeline->warnings,
					     "the kernel wrote a record of impossible size, so %zu "
					     "bytes of its ring were skipped",
					     size);

	error_hint(error_event(warning, ring->owner->name),
		   "a sample must be smaller than 64 KiB and than its ring: lower "
		   "sample_stack_user, or raise --pages");
}

/* Makes a batch of each sequence of records from one event. @data ends at position entry->value. */
static void add_runs(struct transcript *t, const struct log_entry *entry, const u8 *data,
		     size_t size)
{
	struct known_ring *ring = &t->rings[entry->ring];
	struct source *current = NULL;
	size_t start = 0, at = 0;

	for (; ring_record_size(data + at, size - at); at += record_header_at(data + at).size) {
		struct source *source = identify(t, ring, entry->value - size + at, data + at);

		if (current && source != current) {
			add_batch(t, entry, current, data + start, at - start);
			start = at;
		}
		current = source;
		ring->largest = max_u64(ring->largest, record_header_at(data + at).size);
		t->records++;
	}
	if (current)
		add_batch(t, entry, current, data + start, at - start);
	if (at < size)
		warn_of_gap(t, ring, size - at);
	ring->ended_full = ring->writable && ring->size - entry->size <= ring->largest;
}

static void forget_past_writers(struct known_ring *ring, u64 position)
{
	size_t kept = 0;

	for (size_t i = 0; i < ring->writer_count; i++)
		if (ring->writers[i].until > position)
			ring->writers[kept++] = ring->writers[i];
	ring->writer_count = kept;
}

void records_add(struct transcript *t, const struct log_entry *entry, const u8 *data)
{
	struct known_ring *ring = &t->rings[entry->ring];
	AUTO_FREE u8 *reversed = NULL;
	size_t size = entry->size;

	if (ring->owner->attr.flags & ATTR_WRITE_BACKWARD) {
		reversed = mem_resize(NULL, size);
		size = ring_reverse(data, size, reversed);
		data = reversed;
		if (ring_rest_is_damage(entry->size, size, entry->ret))
			warn_of_gap(t, ring, entry->size - size);
	} else if (entry->ret) {
		size_t oldest = find_oldest(data, size);

		if (!t->warned_of_overwrite)
			error_hint(
				error_event(warnings_add(&t->pipeline->warnings,
							 "the ring is read-only, and the kernel "
							 "has written over %lld bytes of records",
							 entry->ret + oldest),
					    ring->owner->name),
				"map it writable to have loss counted, or give it more pages");
		t->warned_of_overwrite = true;
		ledger_mark_uncounted(&t->pipeline->ledger);
		data += oldest;
		size -= oldest;
	}
	add_runs(t, entry, data, size);
	forget_past_writers(ring, entry->value);
}

void records_add_aux(struct transcript *t, const struct log_entry *entry, const u8 *data)
{
	struct batch *piece = batch_new_aux(AUX_OF_RING | entry->ring, entry->value, entry->size);

	memcpy(piece->data, data, entry->size);
	piece->aux_was_full = entry->ret;
	pipeline_add(t->pipeline, piece);
}
