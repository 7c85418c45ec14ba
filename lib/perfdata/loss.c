#include "lib/perfdata/loss.h"

/* In misc: samples that perf record --filter turned away on purpose. */
#define MISC_FILTERED BIT(15)

enum author {
	AUTHOR_KERNEL,
	AUTHOR_PERF,
	AUTHOR_UNKNOWN,
};

/* The kernel writes LOST_SAMPLES for a hardware PMU only, and fills in the whole trailer. */
static enum author author_of(const struct record *rec, const struct attr *attr)
{
	const struct sample *trailer = &rec->sample;

	if (rec->error || !(attr->read_format & PERF_FORMAT_LOST))
		return AUTHOR_KERNEL;
	if (trailer->fields & PERF_SAMPLE_TIME)
		return trailer->time ? AUTHOR_KERNEL : AUTHOR_PERF;
	if (trailer->fields & PERF_SAMPLE_TID && trailer->tid)
		return AUTHOR_KERNEL;
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ||
	    attr->type == PERF_TYPE_BREAKPOINT)
		return AUTHOR_PERF;
	return AUTHOR_UNKNOWN;
}

/* Counts the record at @data, and returns whether it is to be printed. */
static bool sift(struct loss *loss, const struct batch *batch, const struct catalog *catalog,
		 const u8 *data)
{
	u32 type = record_header_at(data).type;

	if (type != PERF_RECORD_LOST && type != PERF_RECORD_LOST_SAMPLES)
		return true;

	struct source *source = batch_source(batch, catalog, data);
	struct record rec;

	record_locate(&rec, source ? &source->attr : &(struct attr){ 0 }, data);
	if (type == PERF_RECORD_LOST) {
		loss->reported += record_lost(&rec);
		return true;
	}
	if (rec.misc & MISC_FILTERED)
		return false;

	enum author author = source ? author_of(&rec, &source->attr) : AUTHOR_UNKNOWN;

	loss->uncertain |= author == AUTHOR_UNKNOWN;
	if (author != AUTHOR_PERF)
		return true;
	loss->totals += record_lost(&rec);
	if (!batch->exclusive)
		source->lost += record_lost(&rec);
	return false;
}

void loss_sift(struct loss *loss, struct batch *batch, const struct catalog *catalog)
{
	size_t kept = 0;

	for (size_t at = 0, size; at < batch->size; at += size) {
		size = record_header_at(batch->data + at).size;
		if (!sift(loss, batch, catalog, batch->data + at))
			continue;
		if (kept < at)
			memmove(batch->data + kept, batch->data + at, size);
		kept += size;
	}
	batch->size = kept;
}
