/*
 * perf2json-workload does things whose trace is known in advance. Its arguments
 * are a plan: steps, run in order. The whole plan is parsed before the first
 * step, and a step does only what its row in the table says, so that every
 * system call, fault and mapping in a trace can be accounted for.
 */
#pragma once

#include <stdatomic.h>

/* Fixed addresses, far from anything that the loader or malloc() would choose. */
#define FRESH_BASE 0x200000000000UL
#define MAP_CODE_BASE 0x210000000000UL
#define MAP_DATA_BASE 0x220000000000UL
#define WORD_ADDRESS 0x230000000000UL

struct action;

struct step {
	const char *name;
	const char *argument; /* for help; null if it takes none */
	enum {
		TAKES_NOTHING,
		TAKES_NUMBER,
		TAKES_TEXT
	} takes;
	void (*run)(struct action *action);
	const char *doc;
};

/* One step of the plan. Threads and child processes share it. */
struct action {
	const struct step *step; /* null at the end of the plan */
	long number;
	const char *text;
	char **rest;	     /* the words that follow it */
	long tasks;	     /* how many tasks will run it */
	atomic_long arrived; /* how many have */
};

/* Runs the plan from @action to its end. */
void plan_run(struct action *action);

/* Reports errno, and exits with status 1. */
_Noreturn void die(const char *what);

/* The program's own file. */
const char *own_path(void);

/* cpu.c */
void step_calls(struct action *action);
void step_call(struct action *action);
void step_spin(struct action *action);
void step_sleep(struct action *action);
void step_naps(struct action *action);
void step_pin(struct action *action);

/* memory.c */
void step_touch(struct action *action);
void step_fill(struct action *action);
void step_map(struct action *action);
void step_map_data(struct action *action);
void step_write(struct action *action);
void step_poke(struct action *action);
void step_peek(struct action *action);

/* tasks.c */
void step_threads(struct action *action);
void step_forks(struct action *action);
void step_exec(struct action *action);
void step_exit(struct action *action);
void step_name(struct action *action);
void step_unshare(struct action *action);
void step_ready(struct action *action);
void step_await(struct action *action);
