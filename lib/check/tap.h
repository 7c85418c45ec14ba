/*
 * The Test Anything Protocol. Whatever text a check or its command supplies
 * stays inside its own line, and is never taken for a directive or a test point.
 */
#pragma once

#include "lib/output/output.h"

struct tap {
	struct output *output;
	unsigned int passed, failed, skipped;
};

void tap_begin(struct tap *tap, struct output *output);

/* A test point is named "@title: @that", or @title alone if @that is null. */
void tap_pass(struct tap *tap, const char *title, const char *that);
void tap_fail(struct tap *tap, const char *title, const char *that);
void tap_skip(struct tap *tap, const char *title, const char *that, const char *reason);

/* Prints @text as comment lines, with @label on the first. Null or empty text prints nothing. */
void tap_note(struct tap *tap, const char *label, const char *text);

/* As tap_note(), but cuts a long text short. */
void tap_note_start(struct tap *tap, const char *label, const char *text);

/* Prints "at fault: the check", which tells scripts that the kernel did not cause the failure. */
void tap_blame_check(struct tap *tap);

/* Prints the plan and the totals. */
void tap_end(struct tap *tap);
