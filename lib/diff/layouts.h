/* The differences between the layouts of two sides' tracepoints, from the lines of describe. */
#pragma once

#include "lib/diff/side.h"
#include "lib/output/text/textw.h"

/*
 * Appends a line to the array @differences for each difference, by event and then by field. @events
 * has names or globs, and @fields has names; an empty list selects all. A name that neither side
 * has is an error, so that a typing mistake cannot pass for an unchanged layout.
 */
struct error *layouts_compare(const struct side sides[SIDES], const struct strings *events,
			      const struct strings *fields, json_t *differences);

void layouts_write_text(struct textw *tw, const json_t *difference);
