/*
 * A phrase is an argument of %s whose text can be worked out from a payload: a
 * string, __print_symbolic(), __print_flags(), or a choice between phrases.
 */
#pragma once

#include "lib/base/jsonw.h"
#include "lib/trace/expr.h"

struct phrase_traits {
	const struct trace_field *subject; /* the field that it describes */
	bool has_table;
	bool tests_part; /* a choice goes by only some of the subject's bits */
};

/* False unless @expr is a phrase about one field. */
bool phrase_examine(const struct expr *expr, struct phrase_traits *traits);

/* Adds the text to @out. False if a field that it needs lies beyond @payload. */
bool phrase_write(const struct expr *expr, struct bytes payload, struct jsonw *out);
