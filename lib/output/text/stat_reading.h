/* The counts that were read at one moment, and the ratios that `stat --text` shows beside them. */
#pragma once

#include <jansson.h>

#include "lib/record/source.h"

struct stat_row {
	const struct source *source;
	char *place; /* its CPU, thread or cgroup under --per; otherwise empty */
	char *unit;
	double scale; /* 0 if it has none */
	u64 count;    /* scaled up if the event was multiplexed */
	u64 enabled, running;
	bool never_ran;
};

struct stat_reading {
	struct stat_row *rows;
	size_t count;
	u64 span;      /* the nanoseconds that the counts cover */
	json_t *index; /* of each row, by its event and place */
};

/* Takes ownership of ->place and ->unit of @row. */
void stat_reading_add(struct stat_reading *reading, const struct stat_row *row);
void stat_reading_clear(struct stat_reading *reading);

/*
 * A rate, or a ratio to another row, such as "0.85  insn per cycle"; or null. The caller
 * frees it.
 */
char *stat_reading_comment(const struct stat_reading *reading, const struct stat_row *row);
