/*
 * Removing probe definitions when the process ends without finishing its run:
 * by a fatal signal, a call of exit(), or a third Ctrl-C. Only SIGKILL is left
 * to the next run.
 */
#pragma once

/* They nest. Between the two, the fatal signals that have no handler are taken. */
void probe_exit_arm(void);
void probe_exit_disarm(void);
