/*
 * USDT semaphores that the kernel would raise in the wrong mapping while a file
 * is being loaded (see lib/probe/usdt_sites.c). In the command, perf2json raises them
 * itself. Once a file is loaded the wrong mapping is read-only, so attaching
 * needs no help, and the kernel lowers the right word when the probe goes.
 */
#pragma once

#include "lib/plan/plan.h"

/* Raises the semaphores that the kernel would miss in @pid, which is stopped after its exec. */
void probe_semaphores_raise(const struct plan *plan, int pid, struct warnings *warnings);

/* Warns of the semaphores that the kernel would miss in any process that starts later. */
void probe_semaphores_lint(const struct plan *plan, struct warnings *warnings);
