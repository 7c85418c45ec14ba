/*
 * Why the kernel refuses an ioctl, a read or a wait. A rule returns its explanation or null, and
 * looks at the causes in the order in which the kernel does.
 */
#pragma once

#include "lib/script/refusal.h"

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
