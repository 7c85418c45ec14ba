/* --kernel: runs the same command line in a guest of each kernel, instead of on this machine. */
#pragma once

#include "cmd/invocation.h"

/*
 * @words is the command line after "perf2json". Its first @name_count words name the subcommand,
 * whose FOR_* bit is @subcommand.
 */
struct error *cmd_on_kernels(struct invocation *call, unsigned int subcommand, char **words,
			     size_t name_count);
