/*
 * Starting jq takes far longer than a check's run, above all under emulation.
 * So one jq compiles every filter of a suite, and then answers whether a filter
 * gives the wanted value. Only its yes counts: after any other answer the caller
 * runs the filter by itself, which gives the verdict and jq's own diagnostics.
 */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "lib/base/buffer.h"

/* Zeroed, it has no filters. */
struct filters {
	json_t *numbers; /* of each filter, by its text */
	pid_t pid;	 /* of jq, or 0 */
	int socket;
	bool is_broken; /* some filter does not compile, and jq is not to be started again */
};

/* Adds each filter that is written anywhere in @document. Call it before the first question. */
void filters_collect(struct filters *filters, const json_t *document);

struct filter_question {
	const char *filter;
	struct bytes lines;
	const json_t *variant; /* or null */
	const json_t *wanted;
};

bool filters_confirm(struct filters *filters, const char *jq,
		     const struct filter_question *question);
void filters_free(struct filters *filters);
