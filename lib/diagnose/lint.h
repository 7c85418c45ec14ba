/* Warnings for attrs that the kernel accepts, but that will not do what they seem to. */
#pragma once

#include "lib/plan/plan.h"

struct lint_facts {
	bool saved_tracefs, delayed, symbols;
	const char *program; /* the command's, or null */
};

/* Before the run. The matches of one glob get each warning only once. */
void lint_plan(const struct plan *plan, const struct lint_facts *facts, struct warnings *warnings);

/* During it, with the @samples of @p so far and the time that they took. */
void lint_rate(struct planned *p, u64 samples, u64 elapsed, struct warnings *warnings);

/* After a run that gave no samples at all. */
void lint_silence(const struct plan *plan, bool exact, struct warnings *warnings);

/* For when a probed task makes a thread or a child. */
extern const char lint_unprobed_task[], lint_unprobed_task_hint[];
