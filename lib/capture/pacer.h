/*
 * Keeps the capturing thread from harming the machine. The thread has a high
 * priority so that a busy target cannot overflow a ring. But a request can wake
 * it without end, as when its own sleep makes the next record. So it rests
 * after a wakeup that brought little, and it loses the priority for a while
 * whenever it takes more than its share of a CPU.
 */
#pragma once

#include "lib/base/types.h"

struct pacer {
	u64 ring_size;
	bool is_prompt;	   /* it has the priority */
	bool was_prompt;   /* it had it, and gets it back */
	u64 demoted_until; /* 0 unless it has lately taken too much */
	u64 window_start, window_cpu_time;
	u64 turn_ended;
};

/* Raises the calling thread's priority if it @may_raise. */
void pacer_start(struct pacer *pacer, u64 ring_size, bool may_raise);

/* After each turn of the loop, which began at @woken_at and drained @size bytes. */
void pacer_turn(struct pacer *pacer, u64 woken_at, size_t size);

/* Gives the priority back. */
void pacer_stop(struct pacer *pacer);
