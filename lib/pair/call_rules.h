/* Finds the system calls and probed functions whose entry and exit are both among a run's events.
 */
#pragma once

#include "lib/pair/rules.h"
#include "lib/request/pairs.h"

struct call_rules;

struct call_rules *call_rules_new(const struct catalog *catalog, const struct options *options);
void call_rules_free(struct call_rules *calls);

/* If @custom pairs one call's entry and exit by thread, has that call paired, and returns true. */
bool call_rules_take(struct call_rules *calls, const struct custom_pair *custom);

/* Gives roles to the halves of each wanted call, or warns that they cannot be paired exactly. */
struct error *call_rules_add(struct call_rules *calls, struct pair_rules *rules,
			     struct warnings *warnings);
