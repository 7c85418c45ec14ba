/*
 * The differences between two sides' answers to one request. A variant's answer is its refusal, if
 * any, and its steps' results (step_results.h). Messages, counts and ids are never compared.
 */
#pragma once

#include "lib/diff/side.h"
#include "lib/output/text/textw.h"

/*
 * Each side must have the lines of explain, or for a script the lines of a run under --meta.
 * Appends a line to the array @differences for each group of variants (reasons.h).
 */
struct error *answers_compare(const struct side sides[SIDES], json_t *differences);

void answers_write_text(struct textw *tw, const json_t *difference);
