/*
 * Scheduling that keeps perf2json running while the target fills every CPU. Each function raises
 * the priority only as far as this user may, and leaves alone a thread that was started under nice
 * or chrt.
 */
#pragma once

#include <stdbool.h>

/* Lets the calling thread preempt others as soon as it wakes. False if it was left alone. */
bool priority_make_prompt(void);

/* Undoes priority_make_prompt(). */
void priority_make_ordinary(void);

/* Makes the calling thread SCHED_BATCH, so that its wakeups preempt no other task. */
void priority_make_patient(void);

/* Gives the SCHED_BATCH thread @tid a larger share of its CPU. False if it was left alone. */
bool priority_raise(int tid);

/* Undoes priority_raise(), for the calling thread. */
void priority_lower(void);
