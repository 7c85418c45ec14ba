#include "lib/perfdata/reader.h"

#include "lib/base/clock.h"

/* A batch is handed over once it has this much, so it needs room for one piece more. */
#define BATCH_ENOUGH (60 << 10)

/*
 * A busy perf ends a round every few microseconds, which is less than a record
 * may take to become visible, and then its markers promise too much. So rounds
 * are joined until they have this many bytes or, in a pipe, are this old.
 */
#define ROUND_ENOUGH (1 << 20)
#define LINGER_NS (100 * NS_PER_MS)

#define SILENCE_MS 500

struct error *reader_open(struct reader *reader, const char *path, struct warnings *warnings)
{
	struct input in = { 0 };

	*reader = (struct reader){ .warnings = warnings };
	header_init(&reader->header);

	struct error *err = layout_open(&reader->layout, path, &in, &reader->header);

	walker_init(&reader->walker, reader->layout.name, &in, reader->layout.unfinished);
	reader->round_time = clock_now();
	return err;
}

void reader_close(struct reader *reader)
{
	walker_free(&reader->walker);
	layout_free(&reader->layout);
	header_free(&reader->header);
}

/* An attr, which tells its own size, and then its ids. */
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

static bool add_to_header(struct header *header, const struct piece *piece)
{
	struct cursor c = cursor_over(piece->bytes);

	cursor_bytes(&c, sizeof(struct record_header));
	switch (piece->type) {
	case BOOKKEEPING_ATTR:
		return take_attr(header, &c);
	case BOOKKEEPING_EVENT_TYPE:
		return header_add_event_type(header, cursor_bytes(&c, cursor_left(&c)));
	case BOOKKEEPING_TRACING_DATA:
		return !piece->bytes.size || header_add_tracing_data(header, piece->bytes);
	case BOOKKEEPING_BUILD_ID:
		return header_add_build_ids(header, piece->bytes);
	case BOOKKEEPING_EVENT_UPDATE:
		return take_update(header, &c);
	case BOOKKEEPING_FEATURE:
		return take_feature(header, &c);
	default:
		return true;
	}
}

static struct error *take_bookkeeping(struct reader *reader, const struct piece *piece)
{
	/* The records after it are still whole, so the damage is reported at their end. */
	if (!add_to_header(&reader->header, piece) && !reader->layout.damage)
		reader->layout.damage = error_new(
			ERROR_DATA, "the header record of type %u at byte %llu is damaged",
			piece->type, piece->offset);
	if (piece->type > BOOKKEEPING_LAST_KNOWN && !reader->warned_of_type) {
		warnings_add(reader->warnings,
			     "skipping records that the recording tool added and this version does "
			     "not know; the first has type %u and is at byte %llu",
			     piece->type, piece->offset);
		reader->warned_of_type = true;
	}
	if (reader->header.event_count > HEADER_MAX_EVENTS)
		return error_context(header_too_many_events(), "%s", reader->layout.name);
	return NULL;
}

static struct error *take_records(struct reader *reader, const struct piece *piece)
{
	if (!reader->header.event_count)
		return error_new(ERROR_DATA,
				 "%s: damaged at byte %llu: a record comes before any event's attr",
				 reader->walker.name, piece->offset);
	if (!reader->batch) {
		reader->batch = batch_new(NULL, BATCH_ENOUGH + PIECE_MAX);
		reader->batch->size = 0;
		reader->batch_time = clock_now();
	}
	memcpy(reader->batch->data + reader->batch->size, piece->bytes.data, piece->bytes.size);
	reader->batch->size += piece->bytes.size;
	reader->delivered += piece->bytes.size;
	return NULL;
}

/* Whether to report this marker. In a directory, one file's say nothing about the others. */
static bool end_round(struct reader *reader)
{
	if (reader->layout.parts.count)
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
	if (reader->layout.damage || reader->header.event_count)
		return TAKE(reader->layout.damage);
	return error_new(ERROR_DATA, "ends at byte %llu, before any event's attr",
			 reader->walker.in.offset);
}

static struct error *fill_batch(struct reader *reader, enum reader_stop *stop)
{
	struct error *err = NULL;
	struct piece piece;

	while (!err && (!reader->batch || reader->batch->size < BATCH_ENOUGH)) {
		err = walker_next(&reader->walker, &piece);
		if (err)
			break;
		if (piece.kind == PIECE_END) {
			*stop = READER_END;
			return error_context(error_at_end(reader), "%s", reader->layout.name);
		}
		if (piece.kind == PIECE_PAUSE) {
			if (!await_input(reader, stop))
				break;
			continue;
		}
		reader->at_marker = piece.type == BOOKKEEPING_FINISHED_ROUND;
		if (reader->at_marker && end_round(reader)) {
			*stop = READER_ROUND;
			break;
		}
		if (piece.kind == PIECE_KERNEL)
			err = take_records(reader, &piece);
		else
			err = take_bookkeeping(reader, &piece);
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
	if (*batch)
		*batch = mem_resize(*batch, sizeof(**batch) + (*batch)->size);
	return err;
}
