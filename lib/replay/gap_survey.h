/*
 * A recording tells of a loss only with the next record of that ring, which may come long after the
 * pairs that the loss makes doubtful. So under --pair, a file is first searched for its gaps.
 */
#pragma once

#include "lib/perfdata/reader.h"
#include "lib/pipeline/pipeline.h"

/* Gives @pipeline every gap of the recording. Returns false if it cannot be read twice. */
bool gap_survey_take(struct pipeline *pipeline, const struct reader *reader);
