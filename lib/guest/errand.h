/*
 * An errand is a command line of perf2json's for a guest to run, packed with the files that it
 * needs. Any number of guests can run one errand. The command runs as root, in this process's
 * directory and environment.
 */
#pragma once

#include "lib/guest/init.h"
#include "lib/guest/needs.h"
#include "options.h"

struct errand {
	const struct guest_options *options;
	struct initramfs archive;
	struct needs needs; /* for the caller to add to */
	bool reads_stdin;   /* pass on perf2json's stdin, unless errand_set_input() was called */
	bool has_input;
};

/* Starts with perf2json itself, and with the files of --copy, --module and --root. */
struct error *errand_begin(struct errand *errand, const struct guest_options *options);

/* Gives the command @input as its stdin, which is otherwise empty. */
void errand_set_input(struct errand *errand, struct bytes input);

/*
 * Sends what the command writes to the absolute @path as the stream GUEST_FILE. A file that
 * @must_seek is sent when the command has ended, and any other as it is written.
 */
void errand_set_output(struct errand *errand, const char *path, bool must_seek);

/* @words are the command line after "perf2json". */
struct error *errand_finish(struct errand *errand, const struct strings *words);

/* A zeroed errand may be freed. */
void errand_free(struct errand *errand);
