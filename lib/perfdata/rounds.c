#include "lib/perfdata/rounds.h"

#define LONG_ROUND (8 << 20)

bool rounds_is_long(const struct rounds *rounds, const struct reader *reader)
{
	return reader->delivered - rounds->round_start > LONG_ROUND;
}

bool rounds_advance(struct rounds *rounds, const struct reader *reader, enum reader_stop stop,
		    const struct catalog *catalog, u64 newest)
{
	const struct recording *recording = &reader->recording;
	bool round_over = stop != READER_MORE ||
			  survey_is_implausible(reader->delivered - rounds->round_start,
						reader_progress(reader));
	u64 before = rounds->time;

	if (round_over) {
		rounds->time =
			max_u64(before, stop == READER_ROUND ? rounds->round_newest : newest);
		rounds->round_newest = newest;
		rounds->round_start = reader->delivered;
	} else if (rounds_is_long(rounds, reader) && !rounds->surveyed &&
		   reader->walker.in.seekable) {
		survey_take(&rounds->survey, recording_records_fd(recording), recording->start,
			    recording->end, catalog);
		rounds->surveyed = true;
	}
	if (rounds->surveyed) {
		u64 oldest_unread = survey_oldest_after(&rounds->survey, reader->delivered);

		rounds->time = max_u64(rounds->time, min_u64(oldest_unread, newest));
	}
	return round_over || rounds->time > before;
}

void rounds_free(struct rounds *rounds)
{
	survey_free(&rounds->survey);
}
