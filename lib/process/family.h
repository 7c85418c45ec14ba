/*
 * A process and its descendants, found through procfs. A process group would be
 * simpler, but would take the terminal from the command. One that has been
 * orphaned, as a daemon is, no longer belongs to the family.
 */
#pragma once

#include "lib/base/number.h"

/* Adds @pid and its descendants. */
void family_find(struct numbers *family, int pid);

bool family_is_alive(const struct numbers *family);
void family_signal(const struct numbers *family, int signal);

/* Kills them, and whatever they have started since they were found. */
void family_kill(struct numbers *family);
