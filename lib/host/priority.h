/*
 * Getting a CPU while the target has them all. Each asks for what this user may
 * have, and leaves alone a thread that was started under nice or chrt.
 */
#pragma once

/* For the calling thread, whose work is brief but must not wait. */
void priority_make_prompt(void);

/* For a thread that needs a large share. */
void priority_raise(int tid);
