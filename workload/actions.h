/* What the files of this directory share. The table in table.c says what each step does. */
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

/* The same for a child that ended with @status, which without a gate becomes our own. */
bool workload_fail_child(struct workload *w, int status);

/* Whether the steps after this one run in other tasks. */
bool action_spawns(const struct action *action);

/* Starts the tasks of @action. Even after a failure, the spawned must be finished. */
bool spawned_start(struct spawned *spawned, struct workload *w, const struct action *action);

/* The status of a child of @spawned that has ended, which is left unreaped; or -1. */
int spawned_peek(const struct spawned *spawned);

/* Waits for the end of every task. */
bool spawned_finish(struct spawned *spawned, struct workload *w);

typedef bool action_function(struct workload *w, const struct action *action);

action_function action_calls, action_call, action_loop, action_spin, action_sleep, action_naps,
	action_pin;
action_function action_touch, action_fill, action_map, action_map_data, action_write, action_poke,
	action_peek;
action_function action_spawn, action_exec, action_exit, action_name, action_unshare, action_prctl;
action_function action_ready, action_await, action_hold;
