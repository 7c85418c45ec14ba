/*
 * Keeps a capture's main thread from starving the machine. The thread has a high priority, so that
 * a busy target cannot overflow a ring. But a request can wake the thread without end, as when the
 * thread's own sleep makes the next record. So the thread rests after a wakeup that drained little,
 * and loses its priority for a while whenever it takes more than its share of a CPU.
 */
#pragma once

#include "lib/base/types.h"

struct pacer {
	u64 ring_size;
	bool is_prompt;	   /* the thread has the high priority now */
	bool was_prompt;   /* the thread got the high priority at the start */
	u64 demoted_until; /* 0 unless the thread has lately used too much CPU */
	u64 window_start, window_cpu_time;
	u64 turn_ended;
};

/* Raises the calling thread's priority if it @may_raise. */
void pacer_start(struct pacer *pacer, u64 ring_size, bool may_raise);

/* After each turn of the loop, which began at @woken_at and drained @size bytes. */
void pacer_turn(struct pacer *pacer, u64 woken_at, size_t size);

/* Returns the thread to its ordinary priority. */
void pacer_stop(struct pacer *pacer);
