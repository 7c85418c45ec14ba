/*
 * Names for the type and misc of a record's header. For a number that has no name, a text is made
 * in @room.
 */
#pragma once

#include "lib/record/record.h"

struct name_room {
	char text[32];
};

/* "PERF_RECORD_SAMPLE", or "PERF_RECORD_200". */
const char *record_type_name(const struct record *rec, struct name_room *room);

/* "PERF_RECORD_MISC_USER", or "PERF_RECORD_MISC_7". */
const char *record_mode_name(const struct record *rec, struct name_room *room);

/* The bits of ->misc other than the CPU mode. */
static inline u32 record_flags(const struct record *rec)
{
	return rec->misc & ~PERF_RECORD_MISC_CPUMODE_MASK;
}

/* For the lowest bit of @flags: "PERF_RECORD_MISC_COMM_EXEC", or "0x100". */
const char *record_flag_name(const struct record *rec, u32 flags, struct name_room *room);
