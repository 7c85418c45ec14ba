/* The private part of a pipeline, which lifecycle.c sets up and pipeline.c works with. */
#pragma once

#include "decode.h"
#include "lib/pair/pairs.h"
#include "lib/pipeline/cgroup_paths.h"
#include "lib/pipeline/deferred.h"
#include "lib/pipeline/pipeline.h"
#include "lib/stream/order.h"

struct pipeline_state {
	const struct options *options;
	struct output *output;
	struct order order;
	struct decoder *decoder;
	struct deferred deferred;
	struct sink *sink;
	struct pairs *pairs; /* null without --pair */
	struct cgroup_paths cgroups;
	bool annotates; /* some option adds to each sample */
	bool is_checked;
	struct error *refusal;	/* why a run that was not checked beforehand did not start */
	u64 sample_lines;	/* what --count counts; a pair is two samples on one line */
	struct warnings unsaid; /* printed in the stream, and waiting for a stalled stderr */
	struct pipeline_start start;
	u64 started_at;
	u64 time; /* the latest that has been printed */
};

/* Gives a record to the sink, unless --count is reached. @context is the pipeline. */
void pipeline_print_line(void *context, const struct record *rec);

/* Prints, as one LOST record, what a second Ctrl-C left unprinted. */
void pipeline_print_abandoned(struct pipeline *pipeline);

void pipeline_print_warnings(struct pipeline *pipeline);
