/* What the records of STEP and SIGNAL lines hold. */
#pragma once

#include "lib/base/value.h"
#include "lib/record/source.h"
#include "lib/request/steps.h"
#include "lib/script/channel.h"

/*
 * The result of one call of a step. ->group, ->group_size and ->catalog serve only to name the
 * events in a read of a group, and may be zero.
 */
struct step_outcome {
	const struct step *step;
	const struct log_entry *entry;
	struct bytes payload;
	u64 read_format, records;
	const struct source *group; /* a chain of ->group_size siblings */
	size_t group_size;
	const struct catalog *catalog;
};

/*
 * Adds "ret" to @out, and then "errno" if the call failed, or else the keys that are particular to
 * the step. Allocates nothing while @out has room.
 */
void lines_describe_outcome(const struct step_outcome *outcome, struct values *out);

#define SIGNAL_NAME_SIZE 24

/* Adds the members for @caught to @out. @name holds the signal's name, and must outlive @out. */
void lines_describe_signal(const struct caught_signal *caught, char name[SIGNAL_NAME_SIZE],
			   struct values *out);

/* The JSON Schemas of the "record" in a STEP line and in a SIGNAL line. */
json_t *lines_step_schema(void);
json_t *lines_signal_schema(void);
