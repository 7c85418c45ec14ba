/*
 * What rows and folded stacks share. Both add samples up in a bounded memory, and print their
 * totals at the end of each --interval and of the run.
 */
#pragma once

#include "lib/output/sink.h"
#include "lib/select/weight.h"

#define SUMMING_BYTES_MAX (512 << 20)

/* The bytes that the totals may still take. */
struct room {
	u64 left;
};

/* Takes room for an allocation of @size bytes, or returns false. */
static inline bool room_take(struct room *room, size_t size)
{
	size += 2 * sizeof(size_t); /* malloc's own share */
	if (size > room->left)
		return false;
	room->left -= size;
	return true;
}

/* The first member of a stage that adds up. */
struct summing {
	struct stage stage;
	struct weight weight;
	struct room room;

	/* Prints the totals for the time up to @time, and frees them. */
	void (*print)(struct summing *summing, u64 time);

	/* Private. */
	u64 whole_room;
	u64 refused;	  /* samples that there was no room for */
	u64 interval_end; /* on the records' clock; 0 until that is known */
	u64 latest;
};

/* @result is what a terminal is told to wait for, as in "table". */
void summing_begin(struct summing *summing, const struct run_info *run, const char *result);

/* The stage's ->tick. Prints each interval that has ended by @time. */
void summing_tick(struct stage *stage, u64 time);

/* Call with each record, before adding the record up. */
static inline void summing_follow(struct summing *summing, const struct record *rec)
{
	if (summing->stage.options->interval && rec->sample.fields & PERF_SAMPLE_TIME)
		summing_tick(&summing->stage, rec->sample.time);
}

/* Leaves out the samples of @rec, for which there was no room. */
void summing_refuse(struct summing *summing, const struct record *rec);

/* Prints the last totals. Warns of samples that are in no @total, as in "row", with the @hint. */
void summing_end(struct summing *summing, const char *total, const char *hint);

/* Room for the text of any sum. */
struct numeral {
	char text[48];
};

/* @number as a value. If 64 bits cannot hold @number, the value points into @numeral. */
struct value summing_value(__int128 number, struct numeral *numeral);
