/*
 * How large an event's samples can get. A record's header gives its size in 16
 * bits. The kernel trims the user stack to stay within that, but forgets the
 * fields that follow the stack, and trims nothing else.
 */
#pragma once

#include "lib/host/limits.h"
#include "lib/plan/plan.h"

#define SAMPLE_SIZE_MAX 65528

/* The most bytes that a sample can have before its user stack, header included, and after it. */
struct sample_size {
	u64 before_stack, after_stack;
};

struct sample_size sample_size_of(const struct planned *p, const struct limits *limits);

/* The largest sample_stack_user with which every sample fits; 0 if there is no room for any. */
static inline u64 sample_size_stack_room(struct sample_size size)
{
	return SAMPLE_SIZE_MAX - min_u64(SAMPLE_SIZE_MAX, size.before_stack + size.after_stack);
}
