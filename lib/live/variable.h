/* Giving a mem:SYMBOL breakpoint its address. */
#pragma once

#include "lib/plan/plan.h"

/*
 * Places @p in the running process @pid, or, if that is 0, where the program
 * at @path was linked, which is enough to try the event.
 */
struct error *variable_place(struct planned *p, int pid, const char *path);
