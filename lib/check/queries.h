/*
 * The jq queries of a suite. jq 1.6 takes seconds to start in an emulated guest, so one jq compiles
 * a whole batch of queries, each in parentheses, and then answers them as their checks run.
 *
 * A query joins a batch only if it closes its own brackets and strings, so its text cannot reach
 * outside the parentheses. Any other query, and one that gives an error or not exactly one value,
 * is left to a jq of its own, which the caller starts.
 */
#pragma once

#include "lib/check/programs.h"
#include "lib/process/child.h"

struct query {
	char *text; /* without its include of perf2json.jq; null if it does not compile */
	bool includes_module;
	size_t batch_start; /* the index of the first query of its batch */
};

struct queries {
	const struct programs *programs;
	struct query *items;
	size_t count;
	json_t *indexes;   /* by the query's text */
	size_t batch_size; /* the bytes of the last batch */
	char *module;	   /* the text of perf2json.jq, or null */

	struct child jq; /* ->pid is 0 unless a batch is compiled */
	int socket;
	size_t loaded; /* the ->batch_start of the batch that ->jq has compiled */
};

enum query_outcome {
	QUERY_ANSWERED,
	QUERY_TIMED_OUT,
	QUERY_UNANSWERED,
};

void queries_init(struct queries *queries, const struct programs *programs);

/* Add every query before the first is asked. */
void queries_add(struct queries *queries, const char *text);

/* Sets *@answer to the JSON of the one value that the query @text gives for the array of @lines. */
enum query_outcome queries_ask(struct queries *queries, const char *text, const json_t *variant,
			       struct bytes lines, u64 timeout, char **answer);

void queries_free(struct queries *queries);
