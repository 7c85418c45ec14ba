/*
 * Finds the time up to which the records of a recording have all been read, and so can be printed
 * in order. Everything newer has to wait.
 *
 * The markers that perf writes after each round over its rings advance that time. If the markers
 * are far apart or missing, and the recording is a file, a survey of the file (survey.h) advances
 * the time instead.
 */
#pragma once

#include "lib/perfdata/reader.h"
#include "lib/perfdata/survey.h"

/* Start with a zeroed structure. */
struct rounds {
	u64 time;
	u64 round_newest; /* the newest timestamp before the last marker */
	u64 round_start;  /* the reader's ->delivered there */
	bool surveyed;
	struct survey survey;
};

/* Whether the present round has too many records to keep them all in memory until its end. */
bool rounds_is_long(const struct rounds *rounds, const struct reader *reader);

/*
 * Call after each reader_next(), with the @newest timestamp so far and a @catalog
 * of the recording's events. Returns true if more can be printed now.
 */
bool rounds_advance(struct rounds *rounds, const struct reader *reader, enum reader_stop stop,
		    const struct catalog *catalog, u64 newest);

void rounds_free(struct rounds *rounds);
