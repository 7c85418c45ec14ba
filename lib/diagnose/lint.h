/* Warnings for attrs that the kernel accepts, but that will not do what they seem to. */
#pragma once

#include "lib/plan/plan.h"

struct lint_facts {
	bool delayed, symbols;
	const char *program; /* the command's, or null */
};

/* Before the run. The matches of one glob get each warning only once. */
void lint_plan(const struct plan *plan, const struct lint_facts *facts, struct warnings *warnings);

/* During the run, in which @p has given @samples in @elapsed nanoseconds so far. */
void lint_rate(struct planned *p, u64 samples, u64 elapsed, struct warnings *warnings);

/* After a run that gave no samples at all. */
void lint_silence(const struct plan *plan, bool exact, struct warnings *warnings);

/* The warning and its hint for a task with an uninherited probe that makes a thread or child. */
extern const char lint_unprobed_task[], lint_unprobed_task_hint[];
