#include "lib/perfdata/walker.h"

#include <errno.h>
#include <zstd_errors.h>

#include "lib/perfdata/header.h"
#include "lib/record/record.h"

#define HEADER_SIZE sizeof(struct record_header)

void walker_init(struct walker *walker, const char *name, struct input *in, bool unfinished)
{
	*walker = (struct walker){ .in = *in, .name = name, .unfinished = unfinished };
	*in = (struct input){ 0 };
}

void walker_free(struct walker *walker)
{
	input_free(&walker->in);
	ZSTD_freeDStream(walker->zstd);
	shared_put(walker->unpacked.shared);
	free(walker->attachment);
}

/* The hot loop: the size of the whole kernel records that @view starts with. */
static size_t span_kernel_records(struct walker *walker, struct bytes view)
{
	size_t size = 0, end = view.size;
	u64 types = 0;

	while (end - size >= HEADER_SIZE) {
		struct record_header header = record_header_at(view.data + size);

		if (header.type >= BOOKKEEPING_FIRST || header.size < HEADER_SIZE ||
		    header.size > end - size)
			break;
		types |= BIT(header.type);
		size += record_run_size((struct bytes){ view.data + size, end - size }, header);
	}
	walker->kernel_types |= types;
	return size;
}

/* Makes a chunk of the front of @window. It is empty if the first record is not all there. */
static struct error *cut_chunk(struct walker *walker, const struct window *window, u64 offset,
			       struct chunk *chunk)
{
	struct bytes view = window_view(window);

	*chunk = (struct chunk){ .kind = CHUNK_KERNEL, .shared = window->shared, .offset = offset };
	chunk->bytes = (struct bytes){ view.data, span_kernel_records(walker, view) };
	if (chunk->bytes.size || view.size < HEADER_SIZE)
		return NULL;

	struct record_header header = record_header_at(view.data);

	if (header.size < HEADER_SIZE || header.type > BOOKKEEPING_LAST_PLAUSIBLE)
		return error_new(ERROR_DATA,
				 "damaged at byte %llu: no record has type %u and size %u", offset,
				 header.type, header.size);
	if (header.size <= view.size) {
		chunk->kind = CHUNK_BOOKKEEPING;
		chunk->type = header.type;
		chunk->bytes.size = header.size;
	}
	return NULL;
}

static struct error *cannot_unpack(const struct walker *walker, size_t result)
{
	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return error_new(ERROR_DATA,
				 "the zstd window at byte %llu is over the limit of 128 MiB",
				 walker->packed_offset);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return error_errno(ERROR_SYSTEM, ENOMEM, "cannot unpack the records at byte %llu",
				   walker->packed_offset);
	return error_new(ERROR_DATA, "damaged at byte %llu: zstd says \"%s\"",
			 walker->packed_offset, ZSTD_getErrorName(result));
}

/*
 * All the compressed records of a file are slices of one zstd stream, cut with
 * no regard for the records inside. The chunk is empty once this slice is used up.
 */
static struct error *next_unpacked(struct walker *walker, struct chunk *chunk)
{
	struct window *window = &walker->unpacked;

	for (;;) {
		struct error *err = cut_chunk(walker, window, walker->packed_offset, chunk);

		window->start += chunk->bytes.size;
		if (err)
			return err;

		/* perf never compresses a header record. A small file of compressed ones could fill
		 * memory, so skip them. */
		if (chunk->kind == CHUNK_BOOKKEEPING && chunk->type != BOOKKEEPING_FINISHED_ROUND)
			continue;
		if (chunk->bytes.size || !walker->unpacking)
			return NULL;
		window_compact(window);

		ZSTD_outBuffer out = { window->shared->data, WINDOW_SIZE, window->end };
		size_t result = ZSTD_decompressStream(walker->zstd, &out, &walker->packed);

		if (ZSTD_isError(result))
			return cannot_unpack(walker, result);
		window->end = out.pos;
		walker->unpacking = walker->packed.pos < walker->packed.size || out.pos == out.size;
	}
}

static struct error *too_short(const struct chunk *chunk)
{
	return error_new(ERROR_DATA, "damaged at byte %llu: a record of type %u is too short",
			 chunk->offset, chunk->type);
}

static struct error *start_unpacking(struct walker *walker, const struct chunk *chunk)
{
	struct cursor c = cursor_over(chunk->bytes);

	cursor_bytes(&c, HEADER_SIZE);

	/* A COMPRESSED2 record is padded, so it starts with the size of its data. */
	u64 size = chunk->type == BOOKKEEPING_COMPRESSED2 ? cursor_u64(&c) : cursor_left(&c);
	struct bytes packed = cursor_bytes(&c, size);

	if (c.overrun)
		return too_short(chunk);
	if (!walker->zstd) {
		walker->zstd = ZSTD_createDStream();
		if (!walker->zstd)
			mem_exhausted();
		window_compact(&walker->unpacked);
	}
	walker->packed = (ZSTD_inBuffer){ packed.data, packed.size, 0 };
	walker->packed_offset = chunk->offset;
	walker->unpacking = packed.size > 0;
	return NULL;
}

/* For input that ends before, or in the middle of, a record at @offset. */
static struct error *ended_early(const struct walker *walker, u64 offset)
{
	const struct input *in = &walker->in;

	if (walker->unfinished)
		return error_hint(
			error_new(ERROR_DATA,
				  "unfinished (its data size is 0); the whole records end "
				  "at byte %llu",
				  offset),
			"the program that was recording was killed, or is still running; "
			"stop it with Ctrl-C, so that it finishes the file");
	if (in->seekable && in->limit <= in->size)
		return error_new(ERROR_DATA,
				 "damaged at byte %llu: the record runs past the end of the data",
				 offset);
	return error_new(ERROR_DATA, "truncated; the whole records end at byte %llu", offset);
}

/*
 * Android's simpleperf keeps the tracing data inside a record, after its size. Old versions gave
 * that record perf's type. Makes @chunk just the data, as take_attachment() does.
 */
static bool take_inner_tracing_data(struct chunk *chunk)
{
	struct cursor c = cursor_over(chunk->bytes);

	cursor_bytes(&c, HEADER_SIZE);

	struct bytes data = cursor_bytes(&c, cursor_u32(&c));

	if (data.size < strlen(TRACING_MAGIC))
		return false;
	chunk->type = BOOKKEEPING_TRACING_DATA;
	chunk->bytes = data;
	return true;
}

/* Takes the bytes that follow a TRACING_DATA or AUXTRACE record, outside its header.size. */
static struct error *take_attachment(struct walker *walker, struct chunk *chunk)
{
	bool is_aux = chunk->type == BOOKKEEPING_AUXTRACE, keep = !is_aux || walker->keeps_aux;
	struct cursor c = cursor_over(chunk->bytes);
	u64 start = walker->in.offset;

	cursor_bytes(&c, HEADER_SIZE);
	if (is_aux)
		memcpy(&chunk->aux, c.pos, min_u64(cursor_left(&c), sizeof(chunk->aux)));

	u64 size = is_aux ? cursor_u64(&c) : cursor_u32(&c);

	if (c.overrun)
		return too_short(chunk);
	if (!is_aux && size > HEADER_MAX_SECTION)
		return header_too_large("tracing data", chunk->offset);

	struct error *err = input_take(&walker->in, size, keep ? &walker->attachment : NULL);

	if (is_aux && keep)
		chunk->kind = CHUNK_AUX;
	if (is_aux)
		walker->aux_bytes += walker->in.offset - start;
	if (!err && walker->in.offset - start < size)
		err = ended_early(walker, chunk->offset);
	chunk->bytes = (struct bytes){ walker->attachment, keep ? size : 0 };
	return err;
}

static struct error *end_file(struct walker *walker, struct chunk *chunk)
{
	const struct input *in = &walker->in;

	if (window_view(&in->window).size ||
	    (in->limit != INPUT_NO_LIMIT && in->offset < in->limit))
		return ended_early(walker, in->offset);
	if (walker->unpacked.start < walker->unpacked.end)
		return ended_early(walker, walker->packed_offset);
	chunk->kind = CHUNK_END;
	return walker->unfinished ? ended_early(walker, in->offset) : NULL;
}

/* Reads on a little. If no record is complete yet, @chunk is an empty CHUNK_KERNEL. */
static struct error *advance(struct walker *walker, struct chunk *chunk)
{
	struct input *in = &walker->in;
	struct error *err = walker->zstd ? next_unpacked(walker, chunk) : NULL;

	if (err || (walker->zstd && chunk->bytes.size))
		return err;
	err = cut_chunk(walker, &in->window, in->offset, chunk);
	if (err)
		return err;
	input_consume(in, chunk->bytes.size);
	if (chunk->type == BOOKKEEPING_COMPRESSED || chunk->type == BOOKKEEPING_COMPRESSED2)
		return start_unpacking(walker, chunk);
	if ((chunk->type == BOOKKEEPING_TRACING_DATA ||
	     chunk->type == BOOKKEEPING_SIMPLEPERF_TRACING_DATA) &&
	    take_inner_tracing_data(chunk))
		return NULL;
	if (chunk->type == BOOKKEEPING_TRACING_DATA || chunk->type == BOOKKEEPING_AUXTRACE)
		return take_attachment(walker, chunk);
	if (chunk->bytes.size)
		return NULL;
	if (in->ended)
		return end_file(walker, chunk);
	if (!input_wait(in, 0)) {
		chunk->kind = CHUNK_PAUSE;
		return NULL;
	}
	return input_fill(in);
}

struct error *walker_next(struct walker *walker, struct chunk *chunk)
{
	struct error *err;

	free(TAKE(walker->attachment));
	do {
		err = advance(walker, chunk);
	} while (!err && chunk->kind == CHUNK_KERNEL && !chunk->bytes.size);
	return error_context(err, "%s", walker->name);
}
