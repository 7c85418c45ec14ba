/*
 * The arguments of %s in a "print fmt" whose text can be worked out from a payload: a string,
 * __print_symbolic(), __print_flags(), or a ?: choice between such arguments.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/trace/expr.h"

struct string_arg_traits {
	const struct trace_field *subject; /* the field that it describes */
	bool has_table;
	bool tests_part; /* a choice goes by only some of the subject's bits */
};

/* False unless @expr is a string argument about one field. */
bool string_arg_examine(const struct expr *expr, struct string_arg_traits *traits);

/* Whether @expr is a table's { NUMBER, "NAME" }. False if the key is an unresolved enum name. */
bool string_arg_is_row(const struct expr *expr);

/* Adds the text to @out. False if a field that it needs lies beyond @payload. */
bool string_arg_write(const struct expr *expr, struct bytes payload, struct buffer *out);
