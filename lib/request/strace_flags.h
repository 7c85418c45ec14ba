/* The flags of strace after `perf2json trace`: each is taken, or answered with what to type. */
#pragma once

#include "options.h"

/*
 * Adds the words of @argv to @words, with perf2json's flags in place of strace's. The first
 * @name_count words name the subcommand. Sets *@recording to the argument of -i, which is not
 * added.
 */
struct error *strace_flags_translate(char **argv, size_t name_count, struct strings *words,
				     const char **recording);

/* Whether perf2json's flag @typed, which has its dashes, means something else after `trace`. */
bool strace_flags_replace(const char *typed);

/* The part of `perf2json trace --help` for the flags that only trace has. */
extern const char strace_flags_help[];
