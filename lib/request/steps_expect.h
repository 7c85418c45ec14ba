/* Matching a step's record against its `expect`. */
#pragma once

#include <jansson.h>

#include "lib/base/error.h"
#include "lib/base/value.h"

/*
 * Null if @actual matches. Otherwise a message, which the caller frees, that says where the first
 * difference is, what was expected there and what was found.
 */
char *expect_miss(const json_t *expected, const struct value *actual);

/* Refuses an unknown key, and a range that no number could match. */
struct error *expect_vet(const json_t *expected);

/* The schema of each key that a step's record can have. The members of "page" are left open. */
json_t *expect_record_keys(void);
