/* The private part of a pipeline, which lifecycle.c sets up and pipeline.c works with. */
#pragma once

#include "lib/pipeline/annotate.h"
#include "lib/pipeline/deferred.h"
#include "lib/pipeline/pipeline.h"
#include "lib/pipeline/probe_hits.h"
#include "lib/stream/order.h"

struct pipeline_state {
	const struct options *options;
	struct output *output;
	struct order order;
	struct gaps gaps;
	struct annotate_lookups lookups; /* ->decoder is null until the pipeline has started */
	struct deferred deferred;
	struct probe_hits probe_hits;
	struct stage *chain; /* the first stage */
	struct stage *pairs; /* the stage for --pair, or null */
	bool is_checked;
	struct error *refusal;	/* why the run did not start, or could not go on */
	bool count_is_reached;	/* set by the stage for --count */
	struct warnings unsaid; /* warnings that wait for room in stderr */
	struct pipeline_start start;
	u64 started_at;
	u64 end;  /* when the events began to be disabled, or 0 */
	u64 time; /* the latest timestamp that has been printed */
};

/* Prints, as one LOST record, what a second Ctrl-C left unprinted. */
void pipeline_print_abandoned(struct pipeline *pipeline);

/* Gives the stages the gaps that no record has followed, and the last gap. */
void pipeline_end_gaps(struct pipeline *pipeline);

void pipeline_print_warnings(struct pipeline *pipeline);
