#include "lib/live/gather.h"

#include <sys/mman.h>

#include "lib/diagnose/lint.h"
#include "lib/host/procfs.h"
#include "lib/live/total.h"

static struct source *source_of(const struct session *s, const struct catalog *catalog,
				const struct planned *p)
{
	return catalog->sources[p - s->plan.events];
}

void gather_sources(const struct session *s, struct catalog *catalog)
{
	plan_for_each(p, &s->plan) {
		struct source *source = catalog_add(catalog, p->event->name, &p->attr);

		source->asked = p->event->attr;
		source->format = p->event->format;
		source->hidden = p->event->role != ROLE_REQUESTED || p->skipped;
		if (p->event->role == ROLE_FORKS) {
			source->warn_at_fork = lint_unprobed_task;
			source->hint_at_fork = lint_unprobed_task_hint;
		}
		source_join(source_of(s, catalog, p->leader), source);
		plan_for_each_slot(slot, p)
			if (slot->fd >= 0)
				catalog_add_id(catalog, source, slot->id);
	}
}

void gather_rings(struct session *s, const struct catalog *catalog, bool backward,
		  struct pass *pass)
{
	for (size_t i = 0; i < s->rings.count; i++) {
		struct ring *ring = &s->rings.items[i];

		if (!ring->header || ring->backward != backward)
			continue;

		size_t size = backward ? ring->size : ring_pending(ring);

		if (!size)
			continue;

		struct batch *batch =
			batch_new(source_of(s, catalog, s->plan.rings[i].first), size);

		if (backward)
			batch->size = ring_dump(ring, batch->data);
		else
			ring_take(ring, batch->data, size);
		batch->ring = i;
		batch->exclusive = s->plan.rings[i].exclusive;
		batch->replayed = backward;
		pass_add(pass, batch);
	}
}

struct existing {
	struct synthetic records;
	u64 flags; /* of the attr that asks */
};

static void add_mapping(const struct mapping *mapping, void *context)
{
	struct existing *existing = context;
	u64 askers = mapping->prot & PROT_EXEC ? ATTR_MMAP | ATTR_MMAP2 : ATTR_MMAP_DATA;

	if (existing->flags & askers)
		synthetic_mapping(&existing->records,
				  existing->flags & ATTR_MMAP2 ? PERF_RECORD_MMAP2
							       : PERF_RECORD_MMAP,
				  mapping);
}

static void add_existing(struct existing *existing, const struct numbers *threads)
{
	AUTO_NUMBERS struct numbers pids = { 0 };

	for (size_t i = 0; i < threads->count; i++) {
		int tid = threads->items[i], pid = procfs_process(PROCFS, tid);
		AUTO_FREE char *comm =
			existing->flags & ATTR_COMM ? procfs_comm(PROCFS, tid) : NULL;

		if (pid >= 0)
			numbers_add(&pids, pid);
		if (pid >= 0 && comm)
			synthetic_comm(&existing->records, pid, tid, comm);
	}
	numbers_sort(&pids);
	for (size_t i = 0; i < pids.count; i++)
		error_free(procfs_mappings(PROCFS, pids.items[i], add_mapping, existing));
}

void gather_existing(const struct session *s, const struct catalog *catalog, u64 time,
		     struct pass *pass)
{
	plan_for_each(p, &s->plan) {
		struct existing existing = { .records.time = time, .flags = p->attr.flags };

		if (p->event->target->kind != TARGET_TASKS || p->skipped ||
		    !(existing.flags & (ATTR_COMM | ATTR_MMAP | ATTR_MMAP2 | ATTR_MMAP_DATA)))
			continue;
		add_existing(&existing, &p->event->target->subjects);
		pass_add(pass, batch_of_synthetic(source_of(s, catalog, p), &existing.records));
	}
}

void gather_counts(const struct session *s, const struct catalog *catalog, u64 time,
		   struct pass *pass)
{
	plan_for_each(p, &s->plan) {
		struct synthetic read = { .time = time };
		struct total total;

		if (!attr_counts(&p->attr) || p->skipped)
			continue;
		if (!total_read(p, &total)) {
			error_event(
				warnings_add(&pass->warnings,
					     "the kernel gives no count, as when a pinned event "
					     "could not stay on the PMU"),
				p->event->name);
			continue;
		}
		synthetic_read(&read, &total.count, total.time_enabled, total.time_running);
		pass_add(pass, batch_of_synthetic(source_of(s, catalog, p), &read));
	}
}

/* Whether the ring was too full for some record of @p, when it was last drained. */
static bool may_have_overflowed(const struct ring *ring, const struct planned *p)
{
	const struct attr *attr = &p->attr;
	u64 largest = 512 + attr->sample_stack_user;

	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		largest += 8 * max_u64(attr->sample_max_stack, 128);
	return !ring->backward && ring->room < largest;
}

/*
 * FORMAT_LOST counts every record that an fd dropped. For a clock it may also
 * count timer ticks that were missed, so it is believed only if the ring is
 * full. Returns whether any ring of @p is.
 */
static bool add_ring_loss(const struct session *s, const struct planned *p, struct ledger *ledger)
{
	bool any_full = false;

	plan_for_each_slot(slot, p) {
		if (slot->fd < 0 || slot->ring == NO_RING)
			continue;

		bool full = may_have_overflowed(&s->rings.items[slot->ring], p);

		if (full || !attr_is_clock(&p->attr))
			ledger_add_ring_total(ledger, slot->ring, slot->lost);
		any_full |= full;
	}
	return any_full;
}

/* An inherited group's copies add to FORMAT_LOST only once they have exited. */
static bool counts_all_loss(const struct attr *attr)
{
	return attr->read_format & PERF_FORMAT_LOST &&
	       !(attr->read_format & PERF_FORMAT_GROUP && attr->flags & ATTR_INHERIT);
}

/* The scheduler's tracepoints may count time, or count for a task that they do not sample. */
static bool samples_each_count(const struct planned *p)
{
	const struct attr *attr = &p->attr;

	if (attr->sample_period != 1 || attr->flags & ATTR_FREQ || attr_is_dummy(attr))
		return false;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return p->event->tracepoint && strncmp(p->event->tracepoint, "sched:", 6);
	return attr->type == PERF_TYPE_BREAKPOINT || p->event->probe ||
	       (attr->type == PERF_TYPE_SOFTWARE && !attr_is_clock(attr));
}

/* Gives the ledger what @p's fds say. Returns true if it probably lost records uncounted. */
static bool settle_source(const struct session *s, struct planned *p, struct pipeline *pipeline)
{
	struct source *source = source_of(s, &pipeline->catalog, p);
	bool saw_all = !pipeline_is_done(pipeline) && !pipeline_is_hurried(pipeline);
	struct ledger *ledger = &pipeline->ledger;
	struct total total;

	source->counted = total_read(p, &total);
	source->count = total.count.value;

	bool in_doubt = add_ring_loss(s, p, ledger) && saw_all && !counts_all_loss(&p->attr);
	bool by_count = in_doubt && samples_each_count(p) && source->count >= source->samples;
	u64 dropped = max_u64(total.count.lost, by_count ? source->count - source->samples : 0);

	ledger_add_source_total(ledger, source, dropped, !attr_is_clock(&p->attr));
	if (attr_writes_records(&p->attr) && !(p->attr.read_format & PERF_FORMAT_LOST))
		ledger_mark_lower_bound(ledger);
	return in_doubt && !by_count;
}

void gather_loss(const struct session *s, struct pipeline *pipeline, u64 time, struct pass *pass)
{
	bool uncounted = false;

	plan_for_each(p, &s->plan)
		uncounted |= settle_source(s, p, pipeline);
	pipeline_add_unreported_loss(pipeline, time);
	if (!uncounted)
		return;
	ledger_mark_uncounted(&pipeline->ledger);
	error_hint(warnings_add(&pass->warnings, "a ring was full at the end, so records were "
						 "probably lost that nothing counted"),
		   "raise --pages; counting them takes PERF_FORMAT_LOST, without an inherited "
		   "PERF_FORMAT_GROUP");
}
