#include "lib/replay/loss.h"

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

/* Returns whether the record at @data is to be printed. */
static bool sift(struct ledger *ledger, const struct source *source, const u8 *data,
		 bool *uncertain)
{
	struct record rec;

	record_locate(&rec, source ? &source->attr : &(struct attr){ 0 }, data);
	if (rec.misc & MISC_FILTERED)
		return false;

	enum author author = source ? author_of(&rec, &source->attr) : AUTHOR_UNKNOWN;

	*uncertain |= author == AUTHOR_UNKNOWN;
	if (author != AUTHOR_PERF)
		return true;
	ledger_add_ring_total(ledger, 0, record_lost(&rec));
	ledger_add_source_total(ledger, source, record_lost(&rec), true);
	return false;
}

/* perfdata_sink.c ends a run that had uncounted loss with a LOST record whose body is all zeros. */
static bool marks_uncounted(const u8 *data)
{
	const u8 *body = data + sizeof(struct record_header);

	return record_header_at(data).type == PERF_RECORD_LOST &&
	       record_header_at(data).size >= sizeof(struct record_header) + 16 &&
	       !load_u64(body) && !load_u64(body + 8);
}

static void note_uncounted(struct pipeline *pipeline)
{
	ledger_mark_uncounted(&pipeline->ledger);
	warnings_add(&pipeline->warnings,
		     "the run that made the recording probably lost records that nothing counted");
}

bool loss_sift(struct pipeline *pipeline, struct batch *batch)
{
	bool uncertain = false;
	size_t kept = 0;

	for (size_t at = 0, size; at < batch->size; at += size) {
		const u8 *data = batch->data + at;

		size = record_header_at(data).size;
		if (marks_uncounted(data)) {
			note_uncounted(pipeline);
			continue;
		}
		if (record_header_at(data).type == PERF_RECORD_LOST_SAMPLES &&
		    !sift(&pipeline->ledger, batch_source(batch, &pipeline->catalog, data), data,
			  &uncertain))
			continue;
		if (kept < at)
			memmove(batch->data + kept, data, size);
		kept += size;
	}
	batch->size = kept;
	return uncertain;
}

void loss_explain(struct pipeline *pipeline, bool is_uncertain)
{
	u64 reported = ledger_reported(&pipeline->ledger);
	u64 totals = ledger_totals(&pipeline->ledger);

	/* The kernel's LOST_SAMPLES come from the hardware, which no larger ring would help. */
	pipeline->loss_advice = reported || totals ? " while recording; record with a larger -m"
						   : " while recording";
	if (!reported || !pipeline->ledger.lost)
		return;
	if (is_uncertain)
		error_hint(
			warnings_add(&pipeline->warnings,
				     "loss may be counted twice: the LOST_SAMPLES records may be "
				     "perf's closing totals, which repeat the LOST records"),
			"record with perf record -T, since timestamps tell them apart");
	else if (totals < reported)
		ledger_mark_lower_bound(&pipeline->ledger);
}
