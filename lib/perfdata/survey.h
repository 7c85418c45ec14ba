/*
 * A quick pass over a file that finds, for each point in it, the oldest timestamp beyond that
 * point. A reader that has reached the point can print every record up to that timestamp.
 */
#pragma once

#include "lib/perfdata/walker.h"
#include "lib/record/source.h"

#define SURVEY_NO_TIME (~0ULL)

struct time_span {
	u64 oldest; /* SURVEY_NO_TIME if no record has a timestamp */
	u64 newest;
};

/*
 * The oldest and newest timestamps in @records, which are whole kernel records. Records that perf
 * synthesized have time 0, and are ignored.
 */
struct time_span survey_span(struct bytes records, const struct catalog *catalog);

/* Start with a zeroed structure. */
struct survey {
	u64 *oldest; /* from each stretch of records to the end */
	size_t stretches;
};

/* Surveys @fd from byte @start to @end. Stops silently at damage, which the reader reports. */
void survey_take(struct survey *survey, int fd, u64 start, u64 end, const struct catalog *catalog);

/* The oldest time after the first @position bytes of kernel records, or SURVEY_NO_TIME. */
u64 survey_oldest_after(const struct survey *survey, u64 position);

void survey_free(struct survey *survey);

/*
 * Whether @held bytes of records are more than any real recording gives for @read bytes of
 * input. A few compressed bytes can stand for gigabytes, which must not all wait in memory.
 */
static inline bool survey_is_implausible(u64 held, u64 read)
{
	return held > (32 << 20) + 256 * read;
}
