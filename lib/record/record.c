#include "lib/record/record.h"

#include <assert.h>

#include "lib/record/sample_fields.h"

/* If the trailer has @field, copies the next word of @c to @to. */
static void take_word(struct cursor *c, const struct sample *s, u64 field, void *to)
{
	if (s->fields & field)
		memcpy(to, cursor_number(c, 8), 8);
}

/* A trailer has the same fields as the start of a sample, but its identifier comes last. */
void trailer_locate(struct record *rec, const struct attr *attr)
{
	u64 wanted = attr->flags & ATTR_SAMPLE_ID_ALL ? attr->sample_type & PERF_SAMPLE_TRAILER : 0;
	size_t size = 8 * (size_t)__builtin_popcountll(wanted);
	struct sample *s = &rec->sample;

	s->fields = 0;
	if (size > rec->body.size) {
		rec->error = "the record is shorter than its sample_id trailer";
		return;
	}
	rec->body.size -= size;
	s->fields = wanted;

	struct cursor c = cursor_over((struct bytes){ rec->body.data + rec->body.size, size });

	for (const struct sample_field *f = sample_fields; f->key; f++)
		if (!f->locate && f->bit != PERF_SAMPLE_IDENTIFIER)
			take_word(&c, s, f->bit, (u8 *)s + f->offset);
	take_word(&c, s, PERF_SAMPLE_IDENTIFIER, &s->identifier);
	assert(!c.overrun && !cursor_left(&c));
}

u64 record_lost(const struct record *rec)
{
	struct cursor c = cursor_over(rec->body);

	if (rec->type == PERF_RECORD_LOST)
		cursor_u64(&c); /* the id */
	else if (rec->type != PERF_RECORD_LOST_SAMPLES)
		return 0;
	return cursor_u64(&c);
}

bool record_mapping(const struct record *rec, struct mapping *mapping)
{
	struct cursor c = cursor_over(rec->body);

	*mapping = (struct mapping){ 0 };
	mapping->pid = (s32)cursor_u32(&c);
	mapping->tid = (s32)cursor_u32(&c);
	mapping->addr = cursor_u64(&c);
	mapping->len = cursor_u64(&c);
	mapping->pgoff = cursor_u64(&c);
	if (rec->type == PERF_RECORD_MMAP2) {
		if (rec->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
			u8 size = cursor_u32(&c);

			mapping->build_id = cursor_bytes(&c, BUILD_ID_MAX);
			mapping->build_id.size = min_u64(size, mapping->build_id.size);
		} else {
			mapping->maj = cursor_u32(&c);
			mapping->min = cursor_u32(&c);
			mapping->ino = cursor_u64(&c);
			mapping->ino_generation = cursor_u64(&c);
		}
		mapping->prot = cursor_u32(&c);
		mapping->flags = cursor_u32(&c);
	}
	mapping->filename = bytes_text(cursor_bytes(&c, cursor_left(&c)));
	return !c.overrun;
}

struct counts counts_open(struct cursor *c, u64 format)
{
	struct counts counts = { .format = format, .members = 1 };
	size_t words = !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);

	if (format & PERF_FORMAT_GROUP) {
		counts.members = cursor_u64(c);
		words++;
	} else {
		counts.single = cursor_u64(c);
	}
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		counts.time_enabled = cursor_u64(c);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		counts.time_running = cursor_u64(c);
	counts.rest = cursor_over(cursor_array(c, counts.members, 8 * words));
	if (c->overrun)
		counts.members = 0;
	return counts;
}

struct count counts_next(struct counts *counts)
{
	struct count count = { .value = counts->single };

	if (counts->format & PERF_FORMAT_GROUP)
		count.value = cursor_u64(&counts->rest);
	if (counts->format & PERF_FORMAT_ID)
		count.id = cursor_u64(&counts->rest);
	if (counts->format & PERF_FORMAT_LOST)
		count.lost = cursor_u64(&counts->rest);
	return count;
}
