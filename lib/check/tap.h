/*
 * The Test Anything Protocol, and the kernel's form of it, KTAP. Whatever text a check or its
 * command supplies stays inside its own line, and is never taken for a directive or a test point.
 *
 * KTAP needs the number of tests before the tests. So in KTAP each file is a subtest, whose lines
 * are held until the file's end.
 */
#pragma once

#include <jansson.h>

#include "lib/output/output.h"

enum tap_result {
	TAP_PASSED,
	TAP_FAILED,
	TAP_SKIPPED,
	TAP_KNOWN_FAILURE,
	TAP_RESULT_COUNT
};

struct tap {
	struct output *output;
	bool is_ktap;
	unsigned int totals[TAP_RESULT_COUNT];
	json_t *names; /* how often each point's name has come */

	/* For KTAP. */
	unsigned int files, of_file[TAP_RESULT_COUNT];
	struct buffer held;
};

void tap_begin(struct tap *tap, struct output *output, bool is_ktap, size_t file_count);

/*
 * Prints a test point named "@title: @that", with " (2)" and so on if the name has come before.
 * @reason is that of a skip or a todo, or null.
 */
void tap_point(struct tap *tap, enum tap_result result, const char *title, const char *that,
	       const char *reason);

/* Prints @text as comment lines, with @label on the first. Null or empty text prints nothing. */
void tap_note(struct tap *tap, const char *label, const char *text);

/* As tap_note(), but cuts a long text short. */
void tap_note_start(struct tap *tap, const char *label, const char *text);

void tap_end_file(struct tap *tap, const char *path);

/* Prints the plan and the totals, and frees all but ->totals. */
void tap_end(struct tap *tap);
