/* Finds the system calls and probed functions whose entry and exit are both among a run's events.
 */
#pragma once

#include "lib/pair/rules.h"
#include "lib/request/pairs.h"

struct call_rules;

struct call_rules *call_rules_new(const struct catalog *catalog, const struct options *options);
void call_rules_free(struct call_rules *calls);

/*
 * If @custom names the entry and exit of one call and has no "by", marks that call for pairing and
 * returns true.
 */
bool call_rules_take(struct call_rules *calls, const struct custom_pair *custom);

/*
 * Adds a struct pair_role for the entry and the exit of each call that is to be paired, or warns
 * that the call cannot be paired exactly.
 */
struct error *call_rules_add(struct call_rules *calls, struct pair_rules *rules,
			     struct warnings *warnings);
