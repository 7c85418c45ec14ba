/* What the files of this directory share. The table in table.c says what each action does. */
#pragma once

#include "workload/workload.h"

/* Fixed addresses, far from anything that the loader or malloc() would choose. */
#define FRESH_BASE 0x200000000000UL
#define MAP_CODE_BASE 0x210000000000UL
#define MAP_DATA_BASE 0x220000000000UL
#define WORD_ADDRESS 0x230000000000UL

#define UNUSED __attribute__((unused))

/* Reports errno, through the gate or else on stderr with exit status 1. Returns false. */
bool workload_fail(struct workload *w, const char *what);

/* Reports that a child ended with @status. Without a gate, exits with @status. */
bool workload_fail_child(struct workload *w, int status);

/* Whether @action is `threads` or `forks`, so that the actions after it run in new tasks. */
bool action_spawns(const struct action *action);

/* Starts the tasks of @action. Call spawned_finish() even after a failure. */
bool spawned_start(struct spawned *spawned, struct workload *w, const struct action *action);

/* The status of a child that has ended, or -1 if none has. The child is not reaped. */
int spawned_peek(const struct spawned *spawned);

/* Waits for the end of every task. */
bool spawned_finish(struct spawned *spawned, struct workload *w);

typedef bool action_function(struct workload *w, const struct action *action);

/* Users' checks and probes name the step_* symbols, so the functions keep that prefix. */
action_function step_calls, step_call, step_loop, step_spin, step_sleep, step_naps, step_pin;
action_function step_touch, step_fill, step_map, step_map_data, step_write, step_poke, step_peek;
action_function step_spawn, step_exec, step_exit, step_name, step_unshare, step_prctl;
action_function step_ready, step_await, step_hold;
