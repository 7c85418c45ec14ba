/* The kinds of line that a run can print: one event's sample, or a pair of two. */
#pragma once

#include "lib/select/selector.h"
#include "options.h"

/* A kind of line. In the line of an unfinished call, ->own and ->entry are the same event. */
struct line {
	struct source own;
	const struct source *entry; /* null unless the line is a pair's */
};

struct lines {
	struct line *items;
	size_t count;
};

/* @pairs_calls overrides @options->pairs_calls. */
void lines_find(struct lines *lines, const struct options *options, const struct catalog *catalog,
		bool pairs_calls);
void lines_free(struct lines *lines);

/* Whether a line of that kind can have the field of @selector. */
bool line_has(const struct line *line, const struct selector *selector);
