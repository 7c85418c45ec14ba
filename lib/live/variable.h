/* Giving a mem:SYMBOL breakpoint the address of its variable. */
#pragma once

#include "lib/live/session.h"

/*
 * Gives @p the variable's address in the running process @pid. If @pid is 0, it uses the link-time
 * address in the program at @path, which is enough to try the event.
 */
struct error *variable_place(struct planned *p, int pid, const char *path);

/*
 * Places each breakpoint whose ->after_exec equals @after_exec. @loaded says that the command has
 * been through its exec, so that its real addresses are known.
 */
struct error *variable_place_all(struct session *s, bool after_exec, bool loaded);
