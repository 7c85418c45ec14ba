/*
 * Getting a CPU while the target has them all. Each asks for what this user may
 * have, and leaves alone a thread that was started under nice or chrt.
 */
#pragma once

#include <stdbool.h>

/* For the calling thread, whose work is brief but must not wait. False if it was left alone. */
bool priority_make_prompt(void);

/* Undoes that. */
void priority_make_ordinary(void);

/* For the calling thread, whose wakeups are to preempt no other task. */
void priority_make_patient(void);

/* For such a thread, when it needs a large share. False if it was left alone. */
bool priority_raise(int tid);

/* Undoes that, for the calling thread. */
void priority_lower(void);
