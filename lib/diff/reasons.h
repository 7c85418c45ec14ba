/*
 * Sums up the variants of a matrix on which two sides differ. A variant's reason is the pair of its
 * answers. A group is a few keys with values, such that every variant with those values has one
 * reason. No key of a group can be left out and keep that true.
 */
#pragma once

#include <jansson.h>

/*
 * @variants and @reasons are arrays of objects, with the same length; a variant that does not
 * differ has the reason null. Appends a line to @differences for each group: its "variant", the
 * number of "variants" that no earlier line has counted, and the members of the reason.
 */
void reasons_group(const json_t *variants, const json_t *reasons, json_t *differences);
