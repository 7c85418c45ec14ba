/*
 * A sample's copy of the user stack is most of its bytes, and unwinding reads only a few words of
 * it. So where a recording is mapped, the stacks are left in the file, and a batch has a reference
 * in the place of each. All else is copied, since it gives lengths and offsets that the decoder
 * checks only once, and the file may change at any moment.
 */
#pragma once

#include "lib/stream/batch.h"

/* Whether some event has stacks so large that a mapping costs less than reading them. */
bool left_stacks_pay(const struct catalog *catalog);

/* Frees @mapped, a batch_in_place(), and returns a batch of its records that has ->stacks. */
struct batch *left_stacks_copy_rest(struct batch *mapped, const struct catalog *catalog);

/* Makes the ->stack_user of @rec, a decoded sample of such a @batch, the stack in the file. */
void left_stacks_restore(const struct batch *batch, struct record *rec);
