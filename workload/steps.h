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
bool action_hands_over(const struct action *action);

/* Starts the tasks of @action. Even after a failure, the crew must be finished. */
bool crew_start(struct crew *crew, struct workload *w, const struct action *action);

/* The status of a child of @crew that has ended, which is left unreaped; or -1. */
int crew_peek(const struct crew *crew);

/* Waits for the end of every task. */
bool crew_finish(struct crew *crew, struct workload *w);

typedef bool step_function(struct workload *w, const struct action *action);

step_function step_calls, step_call, step_loop, step_spin, step_sleep, step_naps, step_pin;
step_function step_touch, step_fill, step_map, step_map_data, step_write, step_poke, step_peek;
step_function step_crew, step_exec, step_exit, step_name, step_unshare, step_prctl;
step_function step_ready, step_await, step_hold;
