/*
 * The stage that adds to each sample what --names, --symbols and the field cgroup_path ask for. It
 * learns of mappings, threads and cgroups from the other records, and passes every record on.
 */
#pragma once

#include "decode.h"
#include "lib/stream/stage.h"
#include "lib/symbols/symbolizer.h"

/* What the stage looks names up in. The owner fills it in before the first record. */
struct annotate_lookups {
	struct decoder *decoder;
	struct symbolizer *symbolizer;
	bool is_live; /* the records come from this machine, now */
};

/* @pairs is the chain's pair stage, or null. Returns @next if the options ask for no additions. */
struct stage *annotate_stage_new(struct stage *next, const struct annotate_lookups *lookups,
				 const struct stage *pairs);
