/*
 * Which task takes a step, and which steps may be inside which. Only the runner hands out steps and
 * waits for other tasks, so no two tasks can wait for each other.
 */
#pragma once

#include "lib/request/steps.h"

/* Resolves the names of tasks in @step, the last one parsed so far, and refuses it if misplaced. */
struct error *steps_settle_tasks(struct script *script, struct step *step);
