/* What the lines of --meta say. Each function adds one object, to be a note's members. */
#pragma once

#include "lib/pipeline/pipeline.h"

void notes_describe_start(const struct pipeline_start *start, struct values *out);

/* A warning has the same members as an error, less the stage and errno. */
void notes_describe_error(const struct error *err, struct values *out);

void notes_describe_summary(const struct pipeline *pipeline, struct values *out);

/* The object of notes_describe_error() as JSON, for output that has no sink. */
void notes_write_error(struct buffer *w, const struct error *err);
