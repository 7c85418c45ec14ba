#include "lib/perfdata/reader.h"

#include "lib/base/clock.h"

/*
 * A chunk of at least IN_PLACE_MIN bytes becomes a batch without being copied. Smaller chunks, and
 * a recording's first, are copied into a batch until it has BATCH_ENOUGH bytes.
 */
#define IN_PLACE_MIN (8 << 10)
#define BATCH_ENOUGH (60 << 10)

/*
 * A busy perf ends a round every few microseconds. A record can take longer than that to become
 * visible, so such markers do not guarantee time order. Rounds are therefore joined until they have
 * ROUND_ENOUGH bytes or, in a pipe, are LINGER_NS old.
 */
#define ROUND_ENOUGH (1 << 20)
#define LINGER_NS (100 * NS_PER_MS)

#define SILENCE_MS 500

struct error *reader_open(struct reader *reader, const char *path, struct warnings *warnings)
{
	struct input in = { 0 };

	*reader = (struct reader){ .warnings = warnings };
	header_init(&reader->header);

	struct error *err = recording_open(&reader->recording, path, &in, &reader->header);

	walker_init(&reader->walker, reader->recording.name, &in, reader->recording.unfinished);
	reader->round_time = clock_now();
	return err;
}

void reader_close(struct reader *reader)
{
	free(reader->aux);
	walker_free(&reader->walker);
	recording_free(&reader->recording);
	header_free(&reader->header);
}

/* The record holds an attr, of attr.size bytes, and then the event's ids. */
static bool take_attr(struct header *header, struct cursor *c)
{
	u32 size = cursor_left(c) >= ATTR_SIZE_MIN ? load_u32(c->pos + 4) : 0;
	struct bytes attr = cursor_bytes(c, size ? size : ATTR_SIZE_MIN);

	return header_add_event(header, attr, cursor_bytes(c, cursor_left(c)));
}

static bool take_update(struct header *header, struct cursor *c)
{
	u64 kind = cursor_u64(c);
	u64 id = cursor_u64(c);

	if (kind == EVENT_UPDATE_NAME)
		header_add_name(header, id, cursor_bytes(c, cursor_left(c)));
	return !c->overrun;
}

static bool take_feature(struct header *header, struct cursor *c)
{
	u64 feature = cursor_u64(c);

	return !c->overrun && header_add_feature(header, feature, cursor_bytes(c, cursor_left(c)));
}

static bool add_to_header(struct header *header, const struct chunk *chunk)
{
	struct cursor c = cursor_over(chunk->bytes);

	cursor_bytes(&c, sizeof(struct record_header));
	switch (chunk->type) {
	case BOOKKEEPING_ATTR:
		return take_attr(header, &c);
	case BOOKKEEPING_EVENT_TYPE:
		return header_add_event_type(header, cursor_bytes(&c, cursor_left(&c)));
	case BOOKKEEPING_TRACING_DATA:
		return !chunk->bytes.size || header_add_tracing_data(header, chunk->bytes);
	case BOOKKEEPING_BUILD_ID:
		return header_add_build_ids(header, chunk->bytes);
	case BOOKKEEPING_EVENT_UPDATE:
		return take_update(header, &c);
	case BOOKKEEPING_FEATURE:
		return take_feature(header, &c);
	default:
		return true;
	}
}

static struct error *take_bookkeeping(struct reader *reader, const struct chunk *chunk)
{
	/* The records after it are still whole, so the damage is reported at their end. */
	if (!add_to_header(&reader->header, chunk) && !reader->recording.damage)
		reader->recording.damage = error_new(
			ERROR_DATA, "the header record of type %u at byte %llu is damaged",
			chunk->type, chunk->offset);
	if (chunk->type > BOOKKEEPING_LAST_KNOWN && !reader->warned_of_type) {
		warnings_add(reader->warnings,
			     "skipping records that the recording tool added and this version does "
			     "not know; the first has type %u and is at byte %llu",
			     chunk->type, chunk->offset);
		reader->warned_of_type = true;
	}
	if (reader->header.event_count > HEADER_MAX_EVENTS)
		return error_context(header_too_many_events(), "%s", reader->recording.name);
	return NULL;
}

static void gather(struct reader *reader, struct bytes records)
{
	if (!reader->batch) {
		reader->batch = batch_new(NULL, BATCH_ENOUGH + IN_PLACE_MIN);
		reader->batch->size = 0;
		reader->batch_time = clock_now();
	}

	size_t size = reader->batch->size;

	if (size + records.size > BATCH_ENOUGH + IN_PLACE_MIN)
		reader->batch = batch_resize(reader->batch, size + records.size);
	memcpy(reader->batch->data + size, records.data, records.size);
	reader->batch->size = size + records.size;
}

static struct error *take_records(struct reader *reader, const struct chunk *chunk)
{
	if (!reader->header.event_count)
		return error_new(ERROR_DATA,
				 "%s: damaged at byte %llu: a record comes before any event's attr",
				 reader->walker.name, chunk->offset);
	if (!reader->batch && reader->delivered &&
	    (chunk->bytes.size >= IN_PLACE_MIN || chunk->shared->mapped_size))
		reader->batch = batch_in_place(chunk->shared, chunk->bytes);
	else
		gather(reader, chunk->bytes);
	reader->delivered += chunk->bytes.size;
	return NULL;
}

static struct batch *batch_of_aux(const struct chunk *chunk)
{
	const struct auxtrace *aux = &chunk->aux;
	u64 stream = aux->cpu < 0 ? AUX_OF_THREAD | (u32)aux->tid : AUX_OF_CPU | (u32)aux->cpu;
	struct batch *batch = batch_new_aux(stream, aux->offset, chunk->bytes.size);

	memcpy(batch->data, chunk->bytes.data, chunk->bytes.size);
	return batch;
}

static bool has_enough(const struct batch *batch)
{
	return batch && (batch->shared || batch->size >= BATCH_ENOUGH);
}

/* See writer_add_end_marker(). */
static void take_end_time(struct header *header, struct bytes marker)
{
	if (marker.size == sizeof(struct record_header) + sizeof(u64) && header_is_own(header))
		header->end_time = load_u64(marker.data + sizeof(struct record_header));
}

/* Whether to report this marker. In a directory, one file's markers do not cover the others. */
static bool end_round(struct reader *reader)
{
	if (reader->recording.parts.count)
		return false;
	if (reader->delivered - reader->round_start < ROUND_ENOUGH &&
	    (reader->walker.in.seekable || clock_now() - reader->round_time < LINGER_NS))
		return false;
	reader->round_start = reader->delivered;
	reader->round_time = clock_now();
	return true;
}

/* Waits for an empty pipe to fill. Returns false if reader_next() should return meanwhile. */
static bool await_input(struct reader *reader, enum reader_stop *stop)
{
	u64 start = clock_now();

	if (reader->batch)
		return start - reader->batch_time < LINGER_NS &&
		       input_wait(&reader->walker.in, LINGER_NS / NS_PER_MS);
	if (input_wait(&reader->walker.in, SILENCE_MS))
		return true;

	/* A signal cuts the wait short. */
	if (reader->at_marker && clock_now() - start >= SILENCE_MS * NS_PER_MS)
		*stop = READER_SETTLED;
	return false;
}

static struct error *error_at_end(struct reader *reader)
{
	if (reader->recording.end == INPUT_NO_LIMIT && header_is_own(&reader->header) &&
	    !reader->header.is_ended)
		return error_new(ERROR_DATA,
				 "ends at byte %llu, before the run did; it was cut short, or the "
				 "run was killed",
				 reader->walker.in.offset);
	reader->reached_end = true;
	if (reader->recording.damage || reader->header.event_count)
		return TAKE(reader->recording.damage);
	return error_new(ERROR_DATA, "ends at byte %llu, before any event's attr",
			 reader->walker.in.offset);
}

static struct error *fill_batch(struct reader *reader, enum reader_stop *stop)
{
	struct error *err = NULL;
	struct chunk chunk;

	while (!err && !has_enough(reader->batch)) {
		err = walker_next(&reader->walker, &chunk);
		if (err)
			break;
		if (chunk.kind == CHUNK_END) {
			*stop = READER_END;
			return error_context(error_at_end(reader), "%s", reader->recording.name);
		}
		if (chunk.kind == CHUNK_PAUSE) {
			if (!await_input(reader, stop))
				break;
			continue;
		}
		reader->at_marker = chunk.type == BOOKKEEPING_FINISHED_ROUND;
		if (reader->at_marker)
			take_end_time(&reader->header, chunk.bytes);
		if (reader->at_marker && end_round(reader)) {
			*stop = READER_ROUND;
			break;
		}
		if (chunk.kind == CHUNK_AUX && chunk.bytes.size) {
			reader->aux = batch_of_aux(&chunk);
			break;
		}
		if (chunk.kind == CHUNK_KERNEL)
			err = take_records(reader, &chunk);
		else
			err = take_bookkeeping(reader, &chunk);
	}
	return err;
}

struct error *reader_next(struct reader *reader, struct batch **batch, enum reader_stop *stop)
{
	*stop = READER_MORE;

	struct error *err = fill_batch(reader, stop);

	if (err)
		*stop = READER_END;
	*batch = TAKE(reader->batch);

	/* A small batch may wait long to be put in order, so it gives back the room of gather(). */
	if (*batch && !has_enough(*batch))
		*batch = batch_resize(*batch, (*batch)->size);
	return err;
}

void reader_map(struct reader *reader)
{
	struct input *in = &reader->walker.in;

	if (in->maps || !in->seekable || in->limit == INPUT_NO_LIMIT || reader->walker.zstd)
		return;
	input_seek(in, in->offset, in->limit);
	in->maps = true;
}
