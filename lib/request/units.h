/*
 * A number without a unit is seconds or bytes. That is a trap where the user more likely means
 * another unit, as in --min-duration 50 or --buffer 256.
 */
#pragma once

#include "options.h"

/* Refuses such an @argument of the flag @typed, which sets @key, and says what to write. */
struct error *units_check_flag(const struct key *key, const char *typed, const char *argument,
			       enum run_mode mode);

/* Warns of such values among the keys of @document. They are not refused: it may be a stored one.
 */
void units_warn_of_keys(const json_t *document, const struct options *options,
			struct warnings *warnings);
