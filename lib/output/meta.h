/* The bodies of the PERF2JSON_* lines. Each writes members into an object that is open. */
#pragma once

#include "lib/pipeline/pipeline.h"

void meta_start(struct buffer *w, const struct pipeline_start *start);

/* A warning has the same members as an error, less the stage and errno. */
void meta_error(struct buffer *w, const struct error *err);

void meta_summary(struct buffer *w, const struct pipeline *pipeline);
