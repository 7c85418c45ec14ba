/*
 * The kprobes of `perf2json trace`. They fetch the texts of system calls (lib/syscall/texts.h), and
 * the wait status of each thread that ends (lib/syscall/signals.h).
 */
#pragma once

#include "lib/base/mem.h"

/*
 * Adds to @events the names of the kprobes that this kernel allows for @kinds, which has a bit for
 * each enum text_kind. Returns whether they fetch paths.
 */
bool text_kprobes_list(unsigned int kinds, struct strings *events);
