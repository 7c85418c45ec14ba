/*
 * A selector finds one named field in records: "fd", "raw.pid", "symbol.name", "entry.raw.fd". What
 * the name means is worked out once for each event, so a record costs no lookup by name.
 */
#pragma once

#include "lib/base/error.h"
#include "lib/record/source.h"

struct selector;

struct selector *selector_new(const char *path);
void selector_free(struct selector *selector);

/*
 * Call before the first record. Refuses a name that no event of @run can have, or if it must be a
 * @number, one that never is. Warns where a bare name hides a field of a payload.
 */
struct error *selector_check(struct selector *selector, const struct run_info *run, bool number,
			     struct warnings *warnings);

/* Call when the run begins, since "wall" needs its clocks. */
void selector_begin(struct selector *selector, const struct run_info *run);

/* Whether samples of @source can have the field. */
bool selector_fits(struct selector *selector, const struct source *source);

/* The field in @rec, which is VALUE_NULL if it has none. It lasts until the selector's next use. */
const struct value *selector_get(struct selector *selector, const struct record *rec);

/* The SAMPLE_* fields that it may read, for ->needs of a sink. */
u64 selector_needs(const struct selector *selector);

/* Whether its path starts with "record". */
bool selector_reads_bodies(const struct selector *selector);
