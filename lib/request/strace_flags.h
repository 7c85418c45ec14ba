/* The flags of strace after `perf2json trace`: each is taken, or answered with what to type. */
#pragma once

#include "options.h"

/* A flag that has neither ->words nor ->advice asks for what `trace` does anyway. */
struct strace_flag {
	const char *names;    /* each with a space on either side; null ends the table */
	const char *words[3]; /* perf2json's flags that take its place */
	const char *doc;      /* for --help, which shows the first two names; or null */
	const char *advice;   /* it is refused, with this hint */
};

extern const struct strace_flag strace_flags[];

/* The row of @typed, which has its dashes, or null. After `trace` it hides perf2json's own flag. */
const struct strace_flag *strace_flags_find(const char *typed);

/*
 * Adds the words of @argv to @words, with perf2json's flags in place of strace's. The first
 * @name_count words name the subcommand.
 */
struct error *strace_flags_translate(char **argv, size_t name_count, struct strings *words);
