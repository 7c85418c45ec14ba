/*
 * Where a probe goes so that each call of a function counts once. The first instruction is not
 * always right: Go runs it again after growing the stack, and a loop may jump back to it.
 */
#pragma once

#include "lib/probe/code.h"
#include "lib/probe/points.h"

/* Adds the points that see the calls of the function at @address. Set @points->is_go first. */
void entry_find(struct code *code, u64 address, struct probe_points *points);

/* Whether one call of the function at @address may run its first instruction more than once. */
bool entry_may_repeat(struct code *code, u64 address);

/* Why entry_find() cannot count each call once, in words that follow "the code"; or null. */
const char *entry_doubt(struct code *code, u64 address);

/*
 * Refuses an @address that is not known to start an instruction, since a breakpoint inside an
 * instruction changes what the instruction does. @name is how the user wrote the place, and
 * @origin is the address that the user's offset counts from.
 */
struct error *entry_check_offset(struct code *code, u64 address, const char *name, u64 origin,
				 bool origin_is_symbol);
