/*
 * DWARF often gives the place that a parameter has after the function's prologue, such as a slot in
 * its frame, but a probe fires before the prologue. Following the moves at the start of the
 * function shows which register or stack slot of the first instruction fills that place.
 *
 * Only x86-64 code is followed, up to its first branch or call. A byte that an instruction computes
 * has no known origin.
 */
#pragma once

#include "lib/elf/binary.h"
#include "lib/probe/location.h"

struct prologue;

/*
 * Follows the function that starts at @entry, to find what its registers and memory hold when the
 * instruction at @moment is about to run. Null if the moves do not lead there. Free the result with
 * free().
 */
struct prologue *prologue_follow(const struct binary *binary, u64 entry, u64 moment);

/* Whether the function runs straight to its return, so that none of its code was left unseen. */
bool prologue_is_whole_function(const struct prologue *prologue);

/* Whether the register @reg still has its first value where the moves end. */
bool prologue_keeps(const struct prologue *prologue, u64 reg);

/* The origin of a byte of the register with the DWARF number @reg. */
struct origin prologue_register(const struct prologue *prologue, u64 reg, u64 byte);

/*
 * The origin of the byte at @offset from @pointer, which is itself an origin. For a slot of the
 * frame that is not filled yet, it is the origin of what is first stored there.
 */
struct origin prologue_memory(const struct prologue *prologue, struct origin pointer, s64 offset);
