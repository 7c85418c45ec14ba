/*
 * Removes probe definitions when the process ends without finishing its run: by a fatal signal, a
 * call of exit(), or a third Ctrl-C. After SIGKILL, the next run removes them.
 *
 * The kernel refuses to remove a definition while an event on it is open or mapped, and a signal
 * handler cannot safely close what other threads are using. An exec closes and unmaps everything,
 * so the handler executes one of these, which removes the definitions and ends as it is told:
 *
 *   perf2json --remove-probes-then exit STATUS
 *   perf2json --remove-probes-then signal NUMBER
 */
#pragma once

/*
 * main() calls this first. It does not return if @argv is one of the commands above. In a program
 * that does not call it, probe_exit_arm() has no effect on how the process ends.
 */
void probe_exit_main(int argc, char **argv);

/* From arm to disarm, fatal signals that have no other handler are caught. The calls nest. */
void probe_exit_arm(void);
void probe_exit_disarm(void);
