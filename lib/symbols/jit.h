/*
 * Code that is generated at run time. A JIT compiler lists its functions in /tmp/perf-PID.map, and
 * the kernel announces BPF programs with KSYMBOL records. In both cases, a later function replaces
 * an earlier one at the same address.
 */
#pragma once

#include <time.h>

#include "lib/base/error.h"
#include "lib/symbols/ranges.h"
#include "lib/symbols/symtab.h"

/* Zeroed, it is empty. */
struct jit_code {
	struct ranges ranges;
	struct jit_function **functions;
	size_t count;
};

/* An empty @name removes what was there. */
void jit_code_add(struct jit_code *code, u64 start, u64 size, struct bytes name);

/* Sets the name and offset, if @address is known. */
bool jit_code_locate(struct jit_code *code, u64 address, struct location *location);
void jit_code_free(struct jit_code *code);

struct jit_map;

/* A file last written before @not_before was left by an earlier owner of the pid. */
struct jit_map *jit_map_new(int pid, bool live, time_t not_before);

/* Reads what the file has gained, then fills in @location if @address is known. */
void jit_map_locate(struct jit_map *map, u64 address, struct location *location);

/*
 * Reads the rest of the file and closes it, when the process or the run has ended. Returns a
 * warning if the file was refused, or if it names addresses that were printed before it was
 * written. Both functions accept null.
 */
struct error *jit_map_finish(struct jit_map *map);
void jit_map_free(struct jit_map *map);
