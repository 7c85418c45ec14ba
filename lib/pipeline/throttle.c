#include "lib/pipeline/throttle.h"

#include "lib/host/limits.h"
#include "lib/host/procfs.h"

void throttle_note(struct pipeline *pipeline, const struct record *rec, bool is_live)
{
	const struct catalog *catalog = &pipeline->catalog;
	const struct value *id = value_member(rec->members, "id");
	struct source *source = id ? idmap_get(&catalog->ids, id->number) : NULL;
	struct limits limits = { 0 };

	pipeline->tally.throttled++;
	if (!source && rec->source)
		source = catalog->sources[rec->source->index];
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
