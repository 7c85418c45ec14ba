/* Runs a filter in perf2json, with the outcome that the kernel would give. */
#pragma once

#include "lib/base/value.h"
#include "lib/filter/meaning.h"

/* A parsed filter, with the meaning of each test worked out once. */
struct filter_evaluator;

/*
 * Null if @text has a fault, or a test that only the kernel can make: one that follows a pointer,
 * names a function or reads a set of CPUs. The format of @scope must outlive the result.
 */
struct filter_evaluator *filter_evaluator_new(const char *text, const struct filter_scope *scope);
void filter_evaluator_free(struct filter_evaluator *evaluator);

/* Whether a test reads the running task's "cpu" (@type FILTER_THIS_CPU) or "comm" (FILTER_TEXT). */
bool filter_evaluator_reads_task(const struct filter_evaluator *evaluator, enum filter_type type);

/* One hit of an event. ->cpu and ->comm are those of the running task. */
struct filter_hit {
	struct bytes payload;
	int cpu;
	const char *comm;
};

bool filter_evaluate(const struct filter_evaluator *evaluator, const struct filter_hit *hit);

/* Gives the outcome of the test with the index @test in a filter's ->tests. */
typedef bool filter_test_fn(void *context, size_t test);

bool filter_node_holds(const struct filter_node *node, filter_test_fn *test_holds, void *context);

/* Whether a test holds for @value. A VALUE_NULL, or a value of the wrong type, matches no case. */
bool filter_meaning_holds(const struct filter_meaning *meaning, const struct value *value);
