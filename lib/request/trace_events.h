/*
 * The events of `perf2json trace`: raw_syscalls for the calls, signal_deliver, and the events that
 * fetch the calls' texts. Those are kprobes, or else the tracepoints of the calls that take a path.
 */
#pragma once

#include "lib/request/builder.h"

struct error *trace_events_add(struct builder *b);
