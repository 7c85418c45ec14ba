#include "lib/stream/ledger.h"

/* LOST records (->reported) and final totals count the same loss, so the larger one is used. */
struct ring_loss {
	u64 reported, total;
};

struct source_loss {
	u64 reported, total;
	u64 exact_total; /* the part of the total that is sure to be records */
	u64 in_hardware; /* from LOST_SAMPLES, which never reached a ring */
};

static struct ring_loss *ring_entry(struct ledger *ledger, size_t ring)
{
	while (ledger->ring_count <= ring)
		(void)MEM_PUSH(ledger->rings, ledger->ring_count);
	return &ledger->rings[ring];
}

static struct source_loss *source_entry(struct ledger *ledger, const struct source *source)
{
	while (ledger->source_count <= source->index)
		(void)MEM_PUSH(ledger->sources, ledger->source_count);
	return &ledger->sources[source->index];
}

void ledger_note_reported(struct ledger *ledger, size_t ring, u64 count)
{
	ring_entry(ledger, ring)->reported += count;
}

void ledger_note_printed(struct ledger *ledger, const struct record *rec,
			 const struct source *owner)
{
	u64 count = record_lost(rec);

	ledger->lost += count;
	if (owner && rec->type == PERF_RECORD_LOST)
		source_entry(ledger, owner)->reported += count;
	else if (owner)
		source_entry(ledger, owner)->in_hardware += count;
}

void ledger_add_ring_total(struct ledger *ledger, size_t ring, u64 count)
{
	ring_entry(ledger, ring)->total += count;
}

void ledger_add_source_total(struct ledger *ledger, const struct source *source, u64 count,
			     bool is_exact)
{
	struct source_loss *entry = source_entry(ledger, source);

	entry->total += count;
	entry->exact_total += is_exact ? count : 0;
}

void ledger_add_missed_hits(struct ledger *ledger, const struct source *source, u64 count)
{
	ledger_add_source_total(ledger, source, count, true);
	ledger->missed_hits += count;
}

void ledger_add_own_loss(struct ledger *ledger, u64 count)
{
	ledger->own_lost += count;
}

void ledger_add_abandoned(struct ledger *ledger, u64 count)
{
	ledger->abandoned += count;
}

void ledger_mark_lower_bound(struct ledger *ledger)
{
	ledger->is_lower_bound = true;
}

void ledger_mark_uncounted(struct ledger *ledger)
{
	ledger->is_uncounted = ledger->is_lower_bound = true;
}

static u64 excess(u64 value, u64 over)
{
	return value > over ? value - over : 0;
}

u64 ledger_unreported(const struct ledger *ledger, size_t ring)
{
	u64 by_ring = 0, by_source = 0;

	if (ring < ledger->ring_count)
		return excess(ledger->rings[ring].total, ledger->rings[ring].reported);
	for (size_t i = 0; i < ledger->ring_count; i++)
		by_ring += max_u64(ledger->rings[i].total, ledger->rings[i].reported);
	for (size_t i = 0; i < ledger->source_count; i++)
		by_source += max_u64(ledger->sources[i].exact_total, ledger->sources[i].reported);
	return excess(by_source, by_ring);
}

u64 ledger_reported(const struct ledger *ledger)
{
	u64 sum = 0;

	for (size_t i = 0; i < ledger->ring_count; i++)
		sum += ledger->rings[i].reported;
	return sum;
}

u64 ledger_totals(const struct ledger *ledger)
{
	u64 sum = 0;

	for (size_t i = 0; i < ledger->ring_count; i++)
		sum += ledger->rings[i].total;
	return sum;
}

u64 ledger_lost_by(const struct ledger *ledger, const struct source *source)
{
	if (source->index >= ledger->source_count)
		return 0;

	const struct source_loss *entry = &ledger->sources[source->index];

	return max_u64(entry->reported, entry->total) + entry->in_hardware;
}

u64 ledger_exact_total(const struct ledger *ledger, const struct source *source)
{
	return source->index < ledger->source_count ? ledger->sources[source->index].exact_total
						    : 0;
}

void ledger_free(struct ledger *ledger)
{
	free(ledger->rings);
	free(ledger->sources);
	*ledger = (struct ledger){ 0 };
}
