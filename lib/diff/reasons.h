/*
 * Sums up the variants of a matrix on which two sides differ. A variant's "reason" is the pair of
 * the two sides' answers. A "group" is a few keys with values, such that most variants with those
 * values have the same reason, and none of them is accepted by both sides with the same answer.
 */
#pragma once

#include <jansson.h>

/*
 * @variants and @reasons are arrays of one length. Where the sides agree, the reason is true if
 * they accept the variant, and false if they refuse it. Appends a line to @differences for each
 * group: its "variant", the number of "variants" that no earlier line has counted, and the reason's
 * members.
 */
void reasons_group(const json_t *variants, const json_t *reasons, json_t *differences);
