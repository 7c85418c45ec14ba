/* Turns the entries of a request into its events, with their targets, groups and fallbacks. */
#pragma once

#include "request.h"

struct builder {
	struct request *request;
	const struct options *options;
	struct warnings *warnings;
	struct target *target; /* the request's target, for entries without their own */
	json_t *groups;	       /* the index of each group's leader, by label */
	size_t globs, missing; /* how many entries were globs, and how many fell back */
	size_t cgroup_bytes;   /* of cgroup names, in the targets of single entries */
	size_t least_fds;      /* the fewest fds that those targets need */
};

/* Adds the events of @json, whose JSON Pointer is @where. */
struct error *builder_add(struct builder *b, const json_t *json, const char *where);

/* Adds the events of an entry that the command line has made. */
struct error *builder_add_entry(struct builder *b, struct entry *entry);

/* Call after the last entry: gives titles to events that share a name, and settles each group. */
struct error *builder_finish(struct builder *b);
