/* The lines of `perf2json trace`, in JSON or as strace would write them. */
#pragma once

#include "lib/stream/stage.h"

/* Prints the samples of lib/syscall, and passes loss and errors to the sink @next. */
struct stage *call_lines_new(struct stage *next);
