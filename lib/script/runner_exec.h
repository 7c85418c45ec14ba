/*
 * The step `exec`. A task executes perf2json again, and hands over the script and its own place in
 * it through a memfd. The new program maps the channel at its old address, so the tables stay
 * valid.
 */
#pragma once

/* Call at the start of main(). If the arguments are those of an exec step, never returns. */
void runner_exec_main(int argc, char **argv);
