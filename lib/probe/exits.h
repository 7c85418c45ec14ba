/*
 * The instructions by which a function returns. A probe on each of them sees every return, and
 * leaves the return address alone.
 *
 * The exits are the ret instructions of the function and of its .cold part. A tail call is followed
 * into the callee, whose ret then returns for the function. A jump through a pointer that may leave
 * the function makes the exits unknown.
 */
#pragma once

#include "lib/probe/code.h"
#include "lib/probe/points.h"

/*
 * Adds the exits of the function at @address to the empty @points. If the exits cannot be known,
 * adds none, and sets ->no_samples and ->no_count to the reason.
 */
void exits_find(struct code *code, u64 address, struct probe_points *points);
