/*
 * What one test of a filter says about the value that the output shows for its field. Names, $PID
 * and the operator have been resolved. The test holds if the value is in any of a list of cases,
 * or, if the meaning is negated, in none. "fd != 3" is the negated range 3..3, and "dfd < 0" is
 * INT_MIN..-1.
 */
#pragma once

#include "lib/base/number.h"
#include "lib/filter/value.h"

enum filter_case_kind {
	FILTER_CASE_RANGE,    /* from ->low to ->high */
	FILTER_CASE_ANY_BIT,  /* has some of ->bits set */
	FILTER_CASE_NO_BIT,   /* has none of ->bits set */
	FILTER_CASE_TEXT,     /* equals ->text */
	FILTER_CASE_GLOB,     /* matches ->text */
	FILTER_CASE_FUNCTION, /* is an address in the kernel's function ->text */
	FILTER_CASE_CPUS,     /* only the kernel reads the test's CPUS{}, as it was written */
};

struct filter_case {
	enum filter_case_kind kind;
	u64 low, high; /* widened with the field's sign; compare them by filter_field_rank() */
	u64 bits;
	char *text;
};

struct filter_meaning {
	struct filter_field field;
	bool negated;
	struct filter_case *cases; /* none if no value can match */
	size_t count;
};

/* What the names in a filter refer to. */
struct filter_scope {
	const struct trace_format *format; /* null if only the fields of every event are known */
	const struct numbers *pids;	   /* $PID, sorted; null if there is none */

	/* ->threads and ->every_hit_is_pid apply only to a test of common_pid against $PID. */
	const struct numbers *threads; /* what $PID stands for, or null to use ->pids */
	bool every_hit_is_pid;	       /* the event watches no other process */

	const struct arch *arch; /* of the machine that wrote the records; null for this one */
};

/* False if @test has no meaning, which filter_explain_test() explains. Free @meaning either way. */
bool filter_meaning_find(const struct filter_test *test, const struct filter_scope *scope,
			 struct filter_meaning *meaning);

/* Like filter_meaning_find(), but applies @test to @field in place of the field that it names. */
bool filter_meaning_for(const struct filter_test *test, struct filter_field field,
			const struct filter_scope *scope, struct filter_meaning *meaning);
void filter_meaning_free(struct filter_meaning *meaning);

#define AUTO_FILTER_MEANING AUTO(filter_meaning_free)

/* Whether the test has one outcome, *@holds, whatever the value of its field. */
bool filter_meaning_is_constant(const struct filter_meaning *meaning, bool *holds);
