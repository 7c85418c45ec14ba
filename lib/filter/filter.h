/*
 * The text of a kernel filter, read by the kernel's grammar:
 *
 *   filter = term { ("&&" | "||") term }
 *   term   = "!" term | "(" filter ")" | FIELD [".ustring" | ".function"] OP VALUE
 *
 * A value may be more than the kernel takes, such as O_CREAT|O_EXCL or 10.0.0.1.
 * Whether it suits its field is a matter for filter_value.h.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/mem.h"

/* The kernel keeps this many characters of a task's name. */
#define FILTER_COMM_MAX 15

#define FILTER_SPACES " \t\n\r\v\f"

/* One operator that starts with another comes before it. */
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
	FILTER_BARE, /* a number, or words */
	FILTER_QUOTED,
	FILTER_CPUS, /* CPUS{0-3} */
};

/* One comparison. The const pointers are into the filter's text. */
struct filter_test {
	const char *start, *op_at, *value_at, *end;
	char *field;
	bool ustring, function; /* the field's suffix */
	enum filter_op op;
	enum filter_literal literal;
	char *value; /* without its quotes or parentheses */
	bool negated;
	size_t chain; /* the same for tests that && alone joins */
};

enum filter_fault {
	FILTER_SOUND,
	FILTER_UNPAIRED, /* a quote or parenthesis */
	FILTER_WANTS_FIELD,
	FILTER_WANTS_OP,
	FILTER_WANTS_VALUE,
	FILTER_WANTS_JOINT, /* && or || */
};

struct filter {
	const char *text;
	struct filter_test *tests; /* those before any fault */
	size_t count;
	enum filter_fault fault;
	const char *fault_at;
	const char *fault_test; /* the start of the test that the fault is in or follows */
};

/* Never fails: it stops at the first fault. @text must outlive @filter. */
void filter_parse(const char *text, struct filter *filter);
void filter_free(struct filter *filter);

#define AUTO_FILTER AUTO(filter_free)

const char *filter_op_text(enum filter_op op);

static inline bool filter_test_is_equality(const struct filter_test *test)
{
	return test->op == FILTER_EQ || test->op == FILTER_NE;
}

/* Writes @test with each of @values in turn: == then holds for any of them, and != for none. */
void filter_write_test(struct buffer *out, const struct filter_test *test,
		       const struct strings *values);

/*
 * Whether every quote and parenthesis in @text has its partner. Only such a
 * filter may be put in parentheses and joined to another; the kernel refuses
 * any other when it is given alone.
 */
bool filter_is_balanced(const char *text);
