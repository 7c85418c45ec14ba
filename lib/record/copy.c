#include "lib/record/copy.h"

#include <malloc.h>

#include "lib/record/frame.h"
#include "lib/record/source.h"

/* record_copy() makes two passes: with a null ->base to measure the block, then to fill it. */
struct block {
	u8 *base;
	size_t size;
};

static void *keep(struct block *block, const void *data, size_t size)
{
	u8 *at = block->base ? block->base + block->size : NULL;

	block->size += (size + 7) & ~7UL;
	return at && size ? memcpy(at, data, size) : at;
}

static const char *keep_text(struct block *block, const char *text)
{
	return text ? keep(block, text, strlen(text) + 1) : NULL;
}

static const struct frame *keep_frame(struct block *block, const struct frame *frame)
{
	struct frame copy = *frame;

	copy.name = keep_text(block, frame->name);
	copy.dso = keep_text(block, frame->dso);
	copy.file = keep_text(block, frame->file);
	return keep(block, &copy, sizeof(copy));
}

static const struct frame *const *keep_frames(struct block *block,
					      const struct frame *const *frames, size_t count)
{
	const struct frame **copies = keep(block, frames, count * sizeof(*frames));

	for (size_t i = 0; i < count; i++) {
		const struct frame *copy = keep_frame(block, frames[i]);

		if (copies)
			copies[i] = copy;
	}
	return copies;
}

static const struct bytes *keep_names(struct block *block, const struct record *rec)
{
	size_t count = rec->source->format->field_count;
	struct bytes *copies = keep(block, rec->names, count * sizeof(*rec->names));

	for (size_t i = 0; i < count; i++) {
		const u8 *copy = keep(block, rec->names[i].data, rec->names[i].size);

		if (copies)
			copies[i].data = copy;
	}
	return copies;
}

/* A stack may have been left in its file; see lib/stream/left_stacks.h. */
static bool is_in_wire(const struct record *rec, struct bytes part)
{
	return (uintptr_t)part.data - (uintptr_t)rec->wire <= record_header_at(rec->wire).size;
}

/* The fields that may point outside the record's own bytes. */
#define POINTS_OUTSIDE \
	(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | SAMPLE_NAMES | SAMPLE_COMM | \
	 SAMPLE_SYMBOL | SAMPLE_FRAMES)

static NOINLINE void keep_additions(struct block *block, const struct record *rec,
				    struct record *copy)
{
	/* Deferred frames may have been joined to the callchain, outside the record's bytes. */
	if (rec->shown & PERF_SAMPLE_CALLCHAIN) {
		copy->sample.callchain.size = rec->sample.callchain.size;
		copy->sample.callchain.data =
			keep(block, rec->sample.callchain.data, rec->sample.callchain.size);
	}
	if (rec->shown & PERF_SAMPLE_STACK_USER && !is_in_wire(rec, rec->sample.stack_user)) {
		copy->sample.stack_user.size = rec->sample.stack_user.size;
		copy->sample.stack_user.data =
			keep(block, rec->sample.stack_user.data, rec->sample.stack_user.size);
	}
	copy->cgroup_path = keep_text(block, rec->cgroup_path);
	if (rec->shown & SAMPLE_NAMES)
		copy->names = keep_names(block, rec);
	if (rec->shown & SAMPLE_COMM)
		copy->comm = keep_text(block, rec->comm);
	if (rec->shown & SAMPLE_SYMBOL)
		copy->symbol = keep_frame(block, rec->symbol);
	if (rec->shown & SAMPLE_FRAMES)
		copy->frames = keep_frames(block, rec->frames, rec->frame_count);
	if (rec->shown & SAMPLE_COMM && rec->shown & PERF_SAMPLE_BRANCH_STACK)
		copy->branch_ends =
			keep_frames(block, rec->branch_ends,
				    2 * (rec->sample.branches.size / BRANCH_ENTRY_SIZE));
}

struct record *record_copy(const struct record *rec, size_t room)
{
	const size_t head = (sizeof(*rec) + room + 7) & ~7UL;
	const size_t wire_size = record_header_at(rec->wire).size;
	const bool has_additions = rec->shown & POINTS_OUTSIDE || rec->cgroup_path;
	struct block block = { NULL, head };
	struct record unused;

	keep(&block, rec->wire, wire_size);
	if (has_additions)
		keep_additions(&block, rec, &unused);
	block = (struct block){ mem_resize(NULL, block.size), head };

	struct record *copy = memcpy(block.base, rec, sizeof(*rec));

	record_locate(copy, rec->attr, keep(&block, rec->wire, wire_size));
	if (has_additions)
		keep_additions(&block, rec, copy);
	return copy;
}

struct record *record_copy_line(const struct record *rec, size_t room, size_t *size)
{
	struct record *copy = record_copy(rec, room);
	size_t entry_size = 0;

	/* For a wait or a count, these members were changed after decoding, so copy them too. */
	copy->sample.fields = rec->sample.fields;
	copy->sample.time = rec->sample.time;
	copy->sample.pid = rec->sample.pid;
	copy->sample.tid = rec->sample.tid;
	copy->sample.cpu = rec->sample.cpu;

	copy->error = rec->error ? mem_strdup(rec->error) : NULL;
	copy->members = rec->members ? value_copy(rec->members) : NULL;
	copy->entry =
		rec->shown & SAMPLE_ENTRY ? record_copy_line(rec->entry, 0, &entry_size) : NULL;
	*size = malloc_usable_size(copy) + entry_size +
		(rec->members ? value_size(rec->members) : 0);
	return copy;
}

void record_free_line(struct record *copy)
{
	if (copy->entry)
		record_free_line((struct record *)copy->entry);
	free((void *)copy->members);
	free((void *)copy->error);
	free(copy);
}
