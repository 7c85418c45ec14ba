#include "lib/capture/loss.h"

#include "lib/live/counts.h"
#include "lib/live/probe_misses.h"
#include "lib/live/total.h"
#include "lib/plan/record_size.h"

/* @largest is the plan's estimate, without paths and strings, so ring->largest counts too. */
bool loss_ring_was_full(const struct ring *ring, u64 largest)
{
	return !ring->backward &&
	       ring->room < max_u64(largest, ring->largest + RECORD_FIXED_SIZE_MAX / 4);
}

/*
 * Gives the ledger the PERF_FORMAT_LOST count of each fd of @p, by ring. For a clock event that
 * count may include missed timer ticks, so it is used only if the ring is full. Returns whether any
 * ring of @p is full.
 */
static bool add_ring_loss(const struct session *s, const struct planned *p, struct ledger *ledger)
{
	u64 largest = plan_largest_record(p, s->limits.max_stack);
	bool any_full = false;

	plan_for_each_slot(slot, p) {
		const struct event_fd *fd = fds_at(&s->fds, slot);

		if (fd->fd < 0 || slot->ring == NO_RING)
			continue;

		bool full = loss_ring_was_full(&s->rings.items[slot->ring], largest);

		if (full || !attr_is_clock(&p->attr))
			ledger_add_ring_total(ledger, slot->ring, fd->count.lost);
		any_full |= full;
	}
	return any_full;
}

/* The kernel's lost count for an inherited group leaves out children that are still running. */
static bool counts_all_loss(const struct attr *attr)
{
	return attr->read_format & PERF_FORMAT_LOST &&
	       !(attr->read_format & PERF_FORMAT_GROUP && attr->flags & ATTR_INHERIT);
}

/*
 * Whether the event's count equals the number of samples it tried to write. A sched: tracepoint may
 * count time, or count for a task that it does not sample.
 */
static bool samples_each_count(const struct planned *p)
{
	const struct attr *attr = &p->attr;

	if (attr->sample_period != 1 || attr->flags & ATTR_FREQ || attr_is_dummy(attr))
		return false;
	if (p->event->probe)
		return true;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return p->event->tracepoint && strncmp(p->event->tracepoint, "sched:", 6);
	return attr->type == PERF_TYPE_BREAKPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE && !attr_is_clock(attr));
}

/*
 * Gives the ledger the loss of @p. Returns true if @p probably lost records that nothing counted.
 */
static bool settle_source(const struct session *s, struct planned *p, struct pipeline *pipeline)
{
	struct source *source = pipeline->catalog.sources[p - s->plan.events];
	bool saw_all = !pipeline_is_done(pipeline) && !pipeline_is_hurried(pipeline);
	struct ledger *ledger = &pipeline->ledger;

	counts_settle(s, p, source, &pipeline->warnings);
	if (p->event->role != ROLE_REQUESTED && source->counted && counts_all_loss(&p->attr)) {
		ledger_add_own_loss(ledger, total_sum(p, &s->fds).count.lost);
		return false;
	}

	bool is_known = source->counted && counts_all_loss(&p->attr);
	bool in_doubt = add_ring_loss(s, p, ledger) && saw_all && !is_known;
	bool by_count = in_doubt && source->counted && samples_each_count(p) &&
			source->count >= source->samples;
	u64 dropped = max_u64(total_sum(p, &s->fds).count.lost,
			      by_count ? source->count - source->samples : 0);

	ledger_add_source_total(ledger, source, dropped, !attr_is_clock(&p->attr));
	if (attr_writes_records(&p->attr) && !(p->attr.read_format & PERF_FORMAT_LOST))
		ledger_mark_lower_bound(ledger);
	return in_doubt && !by_count;
}

void loss_settle(const struct session *s, struct pipeline *pipeline, u64 time)
{
	bool uncounted = false;

	plan_for_each(p, &s->plan)
		uncounted |= settle_source(s, p, pipeline);

	/* When a kprobe of `trace` misses a hit, a line lacks a text, but no call is lost. */
	if (s->options->mode != MODE_TRACE)
		probe_misses_settle(&s->probes, &s->plan, &pipeline->catalog, &pipeline->ledger,
				    &pipeline->warnings);
	pipeline_add_unreported_loss(pipeline, time);
	if (!uncounted)
		return;
	ledger_mark_uncounted(&pipeline->ledger);
	error_hint(warnings_add(&pipeline->warnings, "a ring was full at the end, so records were "
						     "probably lost that nothing counted"),
		   "raise --pages; counting them takes PERF_FORMAT_LOST, without an inherited "
		   "PERF_FORMAT_GROUP");
}
