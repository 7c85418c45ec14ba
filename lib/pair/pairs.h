/*
 * The stage for --pair. It joins an entry, the sample that begins a call or a wait, with its exit,
 * and passes the two on as one record. An entry is copied and held until its exit comes, so memory
 * grows with the calls in progress, up to PAIRS_OPEN_MAX.
 *
 * One sample can be part of several pairs. The ledger counts it once: its ->sample_count goes to
 * the first line or held entry that uses it.
 */
#pragma once

#include "lib/stream/stage.h"

#define PAIRS_OPEN_MAX 100000

/* The stage's ->check finds which events make pairs, and refuses an impossible pair. */
struct stage *pairs_stage_new(struct stage *next);

/* False for a sample that only tells when a thread woke, and so needs no names or symbols. */
bool pairs_may_print(const struct stage *stage, const struct record *rec);

/* When the oldest call or wait that has no line yet began, or UINT64_MAX. */
u64 pairs_open_since(const struct stage *stage);
