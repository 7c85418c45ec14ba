/*
 * An event's filter, parsed into a tree by the kernel's grammar:
 *
 *   any  = all { "||" all }
 *   all  = term { "&&" term }
 *   term = "!" term | "(" any ")" | test
 *   test = FIELD [".ustring" | ".function"] OP VALUE
 *
 * The parser knows no event, and takes values that the kernel does not, such as O_CREAT|O_EXCL.
 * meaning.h reads a test against a format. With that meaning, kernel_text.h writes the filter for
 * the kernel, and evaluate.h runs it here.
 *
 * --where has the same grammar, but its FIELD is a path with no suffix, such as frames.*.name.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/error.h"

/* The kernel keeps this many characters of a task's name. */
#define FILTER_COMM_MAX 15

/* The kernel's limit on a text to compare with. */
#define FILTER_TEXT_MAX 255

#define FILTER_SPACES " \t\n\r\v\f"

/* An error whose cause is the filter. Add the fix with error_hint(). */
#define FILTER_FAULT(...) error_field(error_new(ERROR_SYSTEM, __VA_ARGS__), "filter")

/* The parser tries the operators in this order, so <= must come before <. */
enum filter_op {
	FILTER_GLOB,
	FILTER_NE,
	FILTER_EQ,
	FILTER_LE,
	FILTER_LT,
	FILTER_GE,
	FILTER_GT,
	FILTER_ANY_BIT,
};

enum filter_literal {
	FILTER_BARE, /* a number, $PID, or names joined by | */
	FILTER_QUOTED,
	FILTER_CPUS, /* CPUS{0-3} */
};

/* One FIELD OP VALUE, as written. The const pointers point into the filter's text. */
struct filter_test {
	const char *start, *op_at, *value_at, *end;
	char *field;
	bool ustring, function; /* the field's suffix */
	enum filter_op op;
	enum filter_literal literal;
	char *value; /* without its quotes or parentheses */
};

enum filter_node_kind {
	FILTER_TEST,
	FILTER_ALL, /* children joined by && */
	FILTER_ANY, /* children joined by || */
};

/* A child has its parent's kind only if the child is negated: "a && (b && c)" is one FILTER_ALL. */
struct filter_node {
	enum filter_node_kind kind;
	bool negated;
	struct filter_node *children, *next;
	size_t test; /* of a FILTER_TEST: an index into the filter's ->tests */
};

/* Why parsing stopped. */
enum filter_fault {
	FILTER_SOUND,
	FILTER_UNPAIRED, /* a quote or parenthesis */
	FILTER_TOO_DEEP,
	FILTER_WANTS_FIELD,
	FILTER_WANTS_OP,
	FILTER_WANTS_VALUE,
	FILTER_WANTS_JOINT, /* && or || */
};

struct filter {
	const char *text;
	bool has_paths;		   /* it is the text of --where */
	struct filter_node *root;  /* null if there is a fault */
	struct filter_test *tests; /* in the order of the text, up to any fault */
	size_t count;
	enum filter_fault fault;
	const char *fault_at;
	const char *fault_test; /* the start of the test that the fault is in or follows */
};

/* Never fails: it stops at the first fault. @text must outlive @filter. */
void filter_parse(const char *text, struct filter *filter);
void filter_parse_paths(const char *text, struct filter *filter);
void filter_free(struct filter *filter);

#define AUTO_FILTER AUTO(filter_free)

const char *filter_op_text(enum filter_op op);

static inline bool filter_test_is_equality(const struct filter_test *test)
{
	return test->op == FILTER_EQ || test->op == FILTER_NE;
}

static inline bool filter_test_is_pid(const struct filter_test *test)
{
	return test->literal == FILTER_BARE && !strcmp(test->value, "$PID");
}

/*
 * The text of a filter that holds where @first and @second both do. The caller frees it. If either
 * has an unpaired quote or parenthesis, the result is that filter alone, so that it is refused
 * later.
 */
char *filter_join(const char *first, const char *second);
