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
 * Call before the first record. Refuses a name that no event of @run can have and, if @number is
 * set, a field that is never a number. Warns if a bare name such as "pid" means the sample's field
 * although a payload has a field of that name too.
 */
struct error *selector_check(struct selector *selector, const struct run_info *run, bool number,
			     struct warnings *warnings);

/* Call when the run begins, since "wall" needs its clocks. */
void selector_begin(struct selector *selector, const struct run_info *run);

/* Whether samples of @source can have the field. */
bool selector_fits(struct selector *selector, const struct source *source);

/* The field's value in @rec, or VALUE_NULL. The value lasts until the selector's next use. */
const struct value *selector_get(struct selector *selector, const struct record *rec);

/* The SAMPLE_* fields that the selector may read, which earlier stages must then work out. */
u64 selector_needs(const struct selector *selector);

/* Whether the selector's path starts with "record", and so names a member of a body. */
bool selector_reads_bodies(const struct selector *selector);
