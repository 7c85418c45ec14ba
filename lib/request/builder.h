/* Turns the entries of a request into its events, with their targets, groups and fallbacks. */
#pragma once

#include "request.h"

struct builder {
	struct request *request;
	const struct options *options;
	struct warnings *warnings;
	struct target *target; /* the request's */
	json_t *groups;	       /* the index of each group's leader, by label */
	size_t globs;
	size_t least_fds; /* for the events with targets of their own */
};

/* Adds the events of @json. @where is its JSON Pointer, or null if it is from the command line. */
struct error *builder_add(struct builder *b, const json_t *json, const char *where);
