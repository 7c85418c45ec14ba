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

/* What a field holds in the output, when it is not null. */
enum selector_type {
	SELECTOR_ABSENT,
	SELECTOR_NUMBER,
	SELECTOR_TEXT,
	SELECTOR_BOOLEAN,
	SELECTOR_MARK,	   /* true, or else missing, as "unpaired" is */
	SELECTOR_COMPOUND, /* an object, an array or bytes */
	SELECTOR_ANY,	   /* the type varies from record to record */
	SELECTOR_MEMBER,   /* a member of "record", which no sample has */
};

enum selector_type selector_type_in(const struct selector *selector, const struct source *source);

/* Whether lines of @source can have the field. */
static inline bool selector_fits(const struct selector *selector, const struct source *source)
{
	return selector_type_in(selector, source) != SELECTOR_ABSENT;
}

/*
 * The field's value in @rec, or VALUE_NULL. On a pair's line, a field that the exit lacks is read
 * from the entry. The value lasts until the selector's next use.
 */
const struct value *selector_get(struct selector *selector, const struct record *rec);

/* The record that selector_get() reads the field from: @rec, or its entry. */
const struct record *selector_holder(struct selector *selector, const struct record *rec);

/* The member @key of an object, or an array's element at the position @key. Null if none. */
const struct value *selector_look_up(const struct value *value, const char *key);

/* The SAMPLE_* fields that the selector may read, which earlier stages must then work out. */
u64 selector_needs(const struct selector *selector);

/* Whether the selector's path starts with "record", and so names a member of a body. */
bool selector_reads_bodies(const struct selector *selector);
