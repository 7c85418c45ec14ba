/* Why a step failed: the cause and the fix, as lib/diagnose gives them for an open. */
#pragma once

#include "lib/plan/plan.h"
#include "lib/script/runner.h"

/* Explains the failure in @entry, whose payload is at @payload. It may make trial opens. */
struct error *refusal_explain(const struct runner_setup *setup, const struct plan *plan,
			      const struct log_entry *entry, const void *payload);

/* The rest is shared by the files of rules. */

struct step_refusal {
	const struct runner_setup *setup;
	const struct plan *plan;
	const struct step *step; /* null before the first */
	const struct log_entry *entry;
	int code;
	const struct fd_state *fd, *other;
	const struct attr *refused;
	const struct planned *p; /* the event of ->fd */
	const char *other_name;
};

/* The rules for a step's own call. Null if none knows the cause. */
struct error *refusal_of_call(const struct step_refusal *r);
