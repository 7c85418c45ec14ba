/*
 * The expression of --where. Its tree and the meaning of each test come from lib/filter, and each
 * field's value from a selector. A test's meaning is worked out separately for each event, since
 * the names of values and the type of a field differ between events.
 */
#pragma once

#include "lib/filter/meaning.h"
#include "lib/select/selector.h"
#include "options.h"

struct condition_test {
	struct filter_test *written; /* a time such as 5ms has become its nanoseconds */
	struct selector *selector;   /* for the path up to its first "*" */
	struct selector *first;	     /* for the whole path, with 0 in place of each "*" */
	struct strings inside;	     /* the keys from the first "*" on */
	bool is_null;		     /* the value is the word null */
	struct reading *readings;    /* by source index */
	size_t reading_count;
};

struct condition {
	struct filter filter;
	struct condition_test *tests; /* one for each of filter.tests */
	struct numbers pids;	      /* what $PID stands for */
};

/* options_settle() must have accepted the syntax of ->where, and @options must outlive the result.
 */
void condition_init(struct condition *condition, const struct options *options);
void condition_free(struct condition *condition);

/* Sets what $PID stands for: @command_pid, or if that is 0, the tasks of -p and -t. */
void condition_set_pids(struct condition *condition, const struct options *options,
			int command_pid);

/* Call before the first sample. */
void condition_begin(struct condition *condition, const struct run_info *run);

/* Whether the sample @rec is selected. @origin is that of --time relative, or 0. */
bool condition_holds(struct condition *condition, const struct record *rec, u64 origin);

/* The field of the payload of @source that @test compares as a whole, or null. */
const struct trace_field *condition_payload_field(const struct condition_test *test,
						  const struct source *source);

/* Whether the value and the operator of @test suit its field in the samples of @source. */
bool condition_suits(const struct condition *condition, const struct condition_test *test,
		     const struct source *source);
