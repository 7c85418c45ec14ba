/*
 * A run's CPUs and event filters narrow what it records. --pair must know about both, or it would
 * join an entry with the exit of a later call. Neither is part of an attr: perf record stores them
 * only in its command line. So perf2json stores a command line with the same options:
 *
 *   perf2json -C 0-3 -e EVENT,EVENT --filter TEXT
 */
#pragma once

#include "lib/perfdata/header.h"
#include "lib/record/source.h"

/* Adds the words for a live run. Its command and its other options are not stored. */
void narrowing_write(const struct catalog *catalog, struct strings *words);

/* Whether the recording's -C or --cpu leaves out a CPU. */
bool narrowing_misses_cpus(const struct header *header);

/* The --filter of the event @name, which @header owns; or null. */
const char *narrowing_filter(const struct header *header, const char *name);
