#include "lib/pipeline/throttle.h"

#include "lib/host/limits.h"
#include "lib/host/procfs.h"

/* The kernel throttles an event until the next tick, and HZ is at least 100. */
#define THROTTLE_TIME_MAX (10 * NS_PER_MS)

/* The event that a THROTTLE or an UNTHROTTLE is about, or null. */
static struct source *find_throttled(const struct catalog *catalog, const struct record *rec)
{
	const struct value *id = value_member(rec->members, "id");
	struct source *source = id ? idmap_get(&catalog->ids, id->number) : NULL;

	return source || !rec->source ? source : catalog->sources[rec->source->index];
}

/* A late tick prolongs the throttling, so the UNTHROTTLE ends the open pairs once more. */
void throttle_add_gap(struct pipeline *pipeline, const struct record *rec, u64 time)
{
	const struct source *source = find_throttled(&pipeline->catalog, rec);
	u64 end = time + (rec->type == PERF_RECORD_THROTTLE ? THROTTLE_TIME_MAX : 1);

	/* From Linux 6.16, the kernel throttles a whole group. */
	for (source = source ? source->leader : NULL; source; source = source->sibling)
		pipeline_add_gap(pipeline, (struct gap){ time, end, .source = source });
}

void throttle_note(struct pipeline *pipeline, const struct record *rec, bool is_live)
{
	struct source *source = find_throttled(&pipeline->catalog, rec);
	struct limits limits = { 0 };

	pipeline->tally.throttled++;
	if (!source || source->was_throttled)
		return;
	source->was_throttled = true;

	/* The kernel lowers this limit by itself when samples take too long. */
	if (is_live)
		limits_read(PROCFS, &limits);

	AUTO_FREE char *limit =
		is_live ? mem_printf(" (%lld a second)", limits.max_sample_rate) : NULL;
	bool has_freq = source->attr.flags & ATTR_FREQ;
	struct error *warning =
		warnings_add(&pipeline->warnings,
			     "the kernel throttled it, so samples may be missing: it reached one "
			     "tick's share of perf_event_max_sample_rate%s",
			     limit ?: "");

	if (source->name)
		error_event(warning, source->name);
	error_field(warning, has_freq ? "sample_freq" : "sample_period");
	error_hint(warning, "%s, or raise the sysctl kernel.perf_event_max_sample_rate",
		   has_freq ? "lower sample_freq" : "raise sample_period");
}
