/*
 * The user, resource limits and capabilities that a child takes on before its exec. The child calls
 * the functions in the order below. Each returns false with errno set.
 */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "lib/base/types.h"

struct user {
	const char *name;
	uid_t uid;
	gid_t gid;
};

/* Zeroed, it changes nothing. */
struct privileges {
	u32 limited;		    /* a bit for each RLIMIT_* that is to be set */
	u64 limits[RLIMIT_NLIMITS]; /* each is both the soft and the hard limit */
	bool has_capabilities;
	u64 capabilities; /* the only ones that the child and its programs get, even as root */
};

bool privileges_set_limits(const struct privileges *privileges);

/* Moves to / if @user may not enter the working directory. */
bool privileges_become_user(const struct privileges *privileges, const struct user *user);

bool privileges_set_capabilities(const struct privileges *privileges);
