/* Warnings for a script that will not do what it seems to, or not the same thing every time. */
#pragma once

#include "lib/live/session.h"
#include "lib/request/steps.h"

/* Adds them to the session's, once it has its plan. */
void script_lint(struct session *s, const struct script *script);

/* The rest is shared by the files of rules. */

/* Points @warning at the step with the index @step, which is on the event @p. */
void lint_locate(struct error *warning, const struct planned *p, size_t step);

/* Whether the event counts hits toward its next sample, and so has a remainder between two. */
bool lint_keeps_remainder(const struct planned *p);

/* lint_running.c */
void lint_running(struct session *s, const struct script *script);
