/*
 * Why the kernel refuses an ioctl, a read or a wait. A rule returns its explanation or null, and
 * looks at the causes in the order in which the kernel does.
 */
#pragma once

#include "lib/script/refusal.h"

struct step_refusal {
	const struct runner_setup *setup;
	const struct plan *plan;
	const struct step *step; /* null if the failure came before the first step */
	const struct log_entry *entry;
	int code;
	const struct fd_state *fd, *other;
	const struct attr *refused;
	const struct planned *p; /* the event of ->fd */
	const char *other_name;
};

/* Explains the failure of the system call that the step names. Null if no rule knows the cause. */
struct error *refusal_of_call(const struct step_refusal *r);
