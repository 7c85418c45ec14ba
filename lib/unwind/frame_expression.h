/*
 * The stack machine of DWARF expressions, as far as unwind tables use it: for
 * PLT stubs, signal frames and functions that realign the stack. libdw parses
 * an expression, but evaluates one only inside its own, uncached, stack walk.
 */
#pragma once

#include "lib/unwind/frame_rules.h"

/* Runs the expression of @rule. False if it is damaged, or needs a value that @state lacks. */
bool frame_evaluate(struct frame_state *state, const struct frame_rule *rule, u64 cfa, u64 *value);
