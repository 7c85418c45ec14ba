/* Tells the pipeline what a recording's header says: its events, its machine and its build ids. */
#pragma once

#include "lib/perfdata/header.h"
#include "lib/pipeline/pipeline.h"

/* Start with a zeroed structure. */
struct sources {
	bool started;	  /* it has started the pipeline */
	size_t build_ids; /* how many of the header's the symbolizer has */
};

/*
 * Call before each batch is added, since a pipe's header may grow. The first call starts the
 * pipeline. @batch is null if the recording has no more records.
 */
void sources_follow(struct sources *sources, const struct header *header, const struct batch *batch,
		    struct options *options, struct pipeline *pipeline);
