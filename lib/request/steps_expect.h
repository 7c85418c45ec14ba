/* Matching a step's record against its `expect`. */
#pragma once

#include "lib/base/value.h"
#include "lib/request/steps.h"

/*
 * Null if @actual matches. Otherwise a message, which the caller frees, that says where the first
 * difference is, what was expected there and what was found.
 */
char *expect_miss(const json_t *expected, const struct value *actual);

/* Allocates nothing and makes no system call, so the runner may use it between steps. */
bool expect_matches(const json_t *expected, const struct value *actual);

/* Whether @expected matches every record, as {} does, and so tests nothing. */
bool expect_is_empty(const json_t *expected);

/* Refuses each part of @expected that no record of a step of kind @id could match. */
struct error *expect_vet(const json_t *expected, enum step_id id);

/* The same for the "until" of a repeat whose last step is of kind @id. */
struct error *expect_vet_until(const json_t *until, enum step_id id);

/* Refuses all but the name of an errno. */
struct error *expect_vet_errno(const json_t *expected);
