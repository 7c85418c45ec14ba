/* The members of PERF2JSON_STEP and PERF2JSON_SIGNAL lines, and their schemas. */
#pragma once

#include "lib/script/transcript.h"

/* Adds to @out the members that give the result of the successful step in @entry. */
void lines_describe_result(struct transcript *t, const struct log_entry *entry, const u8 *payload,
			   struct values *out);

#define SIGNAL_NAME_SIZE 24

/* Adds the members for @caught to @out. @name holds the signal's name, and must outlive @out. */
void lines_describe_signal(const struct caught_signal *caught, char name[SIGNAL_NAME_SIZE],
			   struct values *out);

/* The JSON Schemas of the "record" in a STEP line and in a SIGNAL line. */
json_t *lines_step_schema(void);
json_t *lines_signal_schema(void);
