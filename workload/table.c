/* The table of action kinds, and parsing and running a list of actions. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "workload/actions.h"

#define NUMBER(name) name, TAKES_NUMBER
#define TEXT(name) name, TAKES_TEXT
#define NOTHING NULL, TAKES_NOTHING

const struct action_kind action_kinds[] = {
	{ "calls", NUMBER("N"), step_calls,
	  "call lseek(-1, i, SEEK_SET) for i = 0..N-1; no other action seeks" },
	{ "call", NUMBER("N"), step_call,
	  "call workload_function(i, 2*i), which returns 3*i, for i = 0..N-1" },
	{ "loop", NUMBER("N"), step_loop, "go N times round a loop of two instructions" },
	{ "touch", NUMBER("N"), step_touch,
	  "write to N fresh pages, one fault each, from 0x200000000000 up" },
	{ "fill", NUMBER("N"), step_fill, "the same, but the kernel does the writing, in read()" },
	{ "map", NUMBER("N"), step_map,
	  "make N executable mappings of this program, from 0x210000000000 up" },
	{ "map-data", NUMBER("N"), step_map_data,
	  "make N read-only mappings of this program, from 0x220000000000 up" },
	{ "write", NUMBER("N"), step_write, "write N times to the 8 bytes of workload_global" },
	{ "poke", NUMBER("N"), step_poke, "write N times to the 8 bytes at 0x230000000000" },
	{ "peek", NUMBER("N"), step_peek, "read those bytes N times" },
	{ "spin", NUMBER("MS"), step_spin,
	  "burn MS ms of CPU time in workload_inner, called by workload_outer" },
	{ "sleep", NUMBER("MS"), step_sleep, "sleep for MS ms in one clock_nanosleep()" },
	{ "naps", NUMBER("N"), step_naps, "sleep N times for 1 ms" },
	{ "threads", NUMBER("N"), step_spawn,
	  "run the remaining actions in each of N new threads, and join them" },
	{ "forks", NUMBER("N"), step_spawn,
	  "run the remaining actions in each of N child processes, and wait" },
	{ "exec", NOTHING, step_exec, "execute this program again, with the remaining actions" },
	{ "name", TEXT("TEXT"), step_name, "rename the thread" },
	{ "pin", NUMBER("CPU"), step_pin, "move the thread to that CPU and keep it there" },
	{ "unshare", NOTHING, step_unshare, "enter a new UTS namespace; needs root" },
	{ "prctl", "enable|disable", TAKES_SWITCH, step_prctl,
	  "switch the events that this thread has opened" },
	{ "hold", NOTHING, step_hold, "in a script, wait here for the next work step" },
	{ "ready", TEXT("FILE"), step_ready,
	  "create FILE once every thread and child has reached this action" },
	{ "await", TEXT("FILE"), step_await, "sleep until FILE exists" },
	{ "exit", NUMBER("N"), step_exit, "end the process with status N" },
	{ NULL }
};

bool action_spawns(const struct action *action)
{
	return action->kind->run == step_spawn;
}

static const struct action_kind *find_kind(const char *name)
{
	for (const struct action_kind *kind = action_kinds; kind->name; kind++)
		if (!strcmp(kind->name, name))
			return kind;
	return NULL;
}

/* Returns null, or the printf format of a message that says what is wrong with the argument. */
static const char *parse_argument(struct action *action)
{
	char *end;

	if (action->kind->takes == TAKES_SWITCH) {
		action->number = !strcmp(action->text, "enable");
		if (!action->number && strcmp(action->text, "disable"))
			return "\"%s\" is neither enable nor disable";
	} else if (action->kind->takes == TAKES_NUMBER) {
		errno = 0;
		action->number = strtol(action->text, &end, 10);
		if (errno || end == action->text || *end || action->number < 0)
			return "\"%s\" is not a number from 0 up";
	}
	return NULL;
}

struct workload_error workload_parse(char **words, struct action *actions)
{
	long tasks = 1;

	for (struct action *action = actions; *words; action++) {
		const char *name = *words++, *format;

		action->kind = find_kind(name);
		if (!action->kind)
			return (struct workload_error){ "no action is named \"%s\"", name, true };
		if (action->kind->takes != TAKES_NOTHING && !(action->text = *words++))
			return (struct workload_error){ "\"%s\" needs an argument", name };
		if ((format = parse_argument(action)))
			return (struct workload_error){ format, action->text };
		action->rest = words;
		action->tasks = tasks;
		if (action_spawns(action) && __builtin_mul_overflow(tasks, action->number, &tasks))
			return (struct workload_error){ "\"%s\" makes too many tasks", name };
	}
	return (struct workload_error){ NULL };
}

const struct action *workload_find(const struct action *action, const char *name)
{
	for (; action->kind; action++)
		if (!strcmp(action->kind->name, name))
			return action;
	return NULL;
}

bool workload_run(struct workload *w, const struct action *action)
{
	for (; action->kind; action++) {
		if (!action->kind->run(w, action))
			return false;
		if (action_spawns(action))
			break;
	}
	return true;
}
