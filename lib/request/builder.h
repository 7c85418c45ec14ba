/* Turns the entries of a request into its events, with their targets, groups and fallbacks. */
#pragma once

#include "request.h"

struct builder {
	struct request *request;
	const struct options *options;
	struct warnings *warnings;
	struct target *target; /* the request's */
	json_t *groups;	       /* the index of each group's leader, by label */
	size_t globs, missing; /* entries that were globs, and that fell back */
	size_t cgroup_bytes;   /* in the events' own targets */
	size_t least_fds;      /* for the events with targets of their own */
};

/* Adds the events of @json, whose JSON Pointer is @where. */
struct error *builder_add(struct builder *b, const json_t *json, const char *where);

/* Adds the events of an entry that the command line has made. */
struct error *builder_add_entry(struct builder *b, struct entry *entry);

/* Settles what depends on several events, once all have been added. */
struct error *builder_finish(struct builder *b);
