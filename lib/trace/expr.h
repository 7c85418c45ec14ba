/*
 * The C expressions of a "print fmt", as trees. Parsing never fails: whatever
 * is not understood, such as an enum's name or a statement, becomes
 * EXPR_UNKNOWN, and the rest of the tree is still good. Constants are folded,
 * and no tree is deep, so it is safe to recurse over one.
 */
#pragma once

#include "lib/trace/format.h"

enum expr_kind {
	EXPR_UNKNOWN,
	EXPR_NUMBER,
	EXPR_STRING,
	EXPR_FIELD,    /* REC->name, __get_str(name) and the like */
	EXPR_INDEX,    /* args[0][args[1]] */
	EXPR_CAST,     /* of args[0], to ->width and ->has_sign */
	EXPR_SWAP,     /* args[0] with its ->width bytes reversed */
	EXPR_OPERATOR, /* on one or two args */
	EXPR_CHOICE,   /* args[0] ? args[1] : args[2] */
	EXPR_CALL,     /* of the function ->text */
	EXPR_LIST,     /* { args }: a row of a table */
};

/* The ->op of a two-character operator. That of any other operator is its character. */
#define EXPR_OP(first, second) ((first) << 8 | (second))

struct expr {
	enum expr_kind kind;
	int op;
	u64 number;
	char *text;
	const struct trace_field *field;

	u8 width; /* the C type, if the value is an integer */
	bool has_sign;

	unsigned int height;
	struct expr **args;
	size_t count;
};

/* Parses the comma-separated expressions of @text into one EXPR_LIST. */
struct expr *expr_parse(const char *text, const struct trace_format *format);
void expr_free(struct expr *expr);

/* @expr without its casts and its address-of operators. */
const struct expr *expr_bare(const struct expr *expr);

/* Whether @expr calls a function whose name starts with @prefix, with an argument or more. */
bool expr_is_call(const struct expr *expr, const char *prefix);
