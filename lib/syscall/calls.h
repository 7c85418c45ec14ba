/*
 * The stages of `perf2json trace`:
 *
 *	texts > pair > calls > signals
 *
 * The calls stage turns a pair of raw_syscalls, or half of one, into a sample whose ->members are
 * the keys of its line. Selectors read ->members, so --where, --fields and --by need to know
 * nothing of system calls.
 */
#pragma once

#include "lib/stream/stage.h"

/*
 * Returns the first of the four stages, and sets *@pairs to the pair stage. The calls stage's
 * check() sets the ->member_schema of each source in @catalog. See signals.h for @command_signal.
 */
struct stage *calls_stages_new(struct stage *next, struct catalog *catalog, struct stage **pairs,
			       const int *command_signal);
