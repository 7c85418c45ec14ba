/* Evaluates a "print fmt" expression by C's rules. What C leaves undefined has no value. */
#pragma once

#include "lib/trace/expr.h"

/* The value of an integer expression. False if it has none, or needs bytes beyond @payload. */
bool expr_evaluate(const struct expr *expr, struct bytes payload, u64 *value);
