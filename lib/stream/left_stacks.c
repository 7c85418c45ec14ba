#include "lib/stream/left_stacks.h"

/* From this size, to map the pages of a stack costs less than to read them. */
#define LARGE_STACK 4096

/* The id of a sample's event lies within this many bytes. */
#define ID_REACH 64

/* Stands in a sample in place of its user stack, which is at ->offset in the batch's ->stacks. */
struct reference {
	u32 offset, size;
};

bool left_stacks_pay(const struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->count; i++) {
		const struct attr *attr = &catalog->sources[i]->attr;

		if (HAS_SAMPLED(attr, STACK_USER) && attr->sample_stack_user >= LARGE_STACK)
			return true;
	}
	return false;
}

/* Empty unless the sample at @from is undamaged. @copy has the start of that sample. */
static struct bytes find_stack(const struct batch *batch, const struct catalog *catalog,
			       const u8 *from, const u8 *copy)
{
	struct record_header header = record_header_at(copy);
	const struct source *source =
		header.type == PERF_RECORD_SAMPLE ? batch_source(batch, catalog, copy) : NULL;
	struct record rec;

	if (!source || !(source->attr.sample_type & PERF_SAMPLE_STACK_USER))
		return (struct bytes){ 0 };
	rec.body = (struct bytes){ from + sizeof(header), header.size - sizeof(header) };
	rec.error = NULL;
	sample_locate(&rec, &source->attr);
	return rec.error ? (struct bytes){ 0 } : rec.sample.stack_user;
}

/* Adds the record at @from, whose @header has been checked, to the end of @batch. */
static void add_record(struct batch *batch, const struct catalog *catalog, const u8 *from,
		       struct record_header header)
{
	u8 *const to = batch->data + batch->size, *p = to;
	const u8 *const end = from + header.size;

	memcpy(to, from, min_u64(header.size, ID_REACH));
	memcpy(to, &header, sizeof(header));

	struct bytes stack = find_stack(batch, catalog, from, to);

	if (stack.size >= sizeof(struct reference)) {
		struct reference reference = { stack.data - batch->stacks.data, stack.size };
		const u64 size = sizeof(reference);

		p = mempcpy(p, from, stack.data - sizeof(size) - from);
		p = mempcpy(p, &size, sizeof(size));
		p = mempcpy(p, &reference, sizeof(reference));
		from = stack.data + stack.size;
	}
	header.size = (u8 *)mempcpy(p, from, end - from) - to;
	memcpy(to, &header, sizeof(header));
	batch->size += header.size;
}

/* Fetches what precedes the stack in the fourth sample from here, if all have this @size. */
static inline void prefetch_later_sample(const u8 *sample, size_t size)
{
	for (size_t line = 0; line < 5; line++)
		__builtin_prefetch(sample + 4 * size + 64 * line);
}

struct batch *left_stacks_copy_rest(struct batch *mapped, const struct catalog *catalog)
{
	struct batch *batch = batch_new(NULL, mapped->size);
	u8 *room = batch->data;

	*batch = *mapped;
	batch->stacks = (struct bytes){ mapped->data, mapped->size };
	batch->data = room;
	batch->size = 0;
	free(mapped);

	/* The records were whole a moment ago. If they no longer are, input_check() will tell. */
	for (size_t at = 0; batch->stacks.size - at >= sizeof(struct record_header);) {
		const u8 *from = batch->stacks.data + at;
		struct record_header header = record_header_at(from);

		if (header.size < sizeof(header) || header.size > batch->stacks.size - at)
			break;
		prefetch_later_sample(from, header.size);
		add_record(batch, catalog, from, header);
		at += header.size;
	}
	return batch_resize(batch, batch->size);
}

void left_stacks_restore(const struct batch *batch, struct record *rec)
{
	struct bytes *stack = &rec->sample.stack_user;
	struct cursor file = cursor_over(batch->stacks);
	struct reference reference;

	if (!(rec->sample.fields & PERF_SAMPLE_STACK_USER) || stack->size != sizeof(reference))
		return;
	memcpy(&reference, stack->data, sizeof(reference));
	cursor_bytes(&file, reference.offset);
	*stack = cursor_bytes(&file, reference.size);
}
