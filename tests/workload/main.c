/* The table of steps, and the plan that the command line makes of them. */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/workload/workload.h"

#define NUMBER(name) name, TAKES_NUMBER
#define TEXT(name) name, TAKES_TEXT
#define NOTHING NULL, TAKES_NOTHING

static const struct step steps[] = {
	{ "calls", NUMBER("N"), step_calls,
	  "call lseek(-1, i, SEEK_SET) for i = 0..N-1; no other step seeks" },
	{ "call", NUMBER("N"), step_call,
	  "call workload_function(i, 2*i), which returns 3*i, for i = 0..N-1" },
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
	{ "threads", NUMBER("N"), step_threads,
	  "run the remaining steps in each of N new threads, and join them" },
	{ "forks", NUMBER("N"), step_forks,
	  "run the remaining steps in each of N child processes, and wait" },
	{ "exec", NOTHING, step_exec, "execute this program again, with the remaining steps" },
	{ "name", TEXT("TEXT"), step_name, "rename the thread" },
	{ "pin", NUMBER("CPU"), step_pin, "move the thread to that CPU and keep it there" },
	{ "unshare", NOTHING, step_unshare, "enter a new UTS namespace; needs root" },
	{ "ready", TEXT("FILE"), step_ready,
	  "create FILE once every thread and child has reached this step" },
	{ "await", TEXT("FILE"), step_await, "sleep until FILE exists" },
	{ "exit", NUMBER("N"), step_exit, "end the process with status N" },
	{ NULL }
};

void die(const char *what)
{
	fprintf(stderr, "perf2json-workload: %s: %s\n", what, strerror(errno));
	_exit(1);
}

static _Noreturn void refuse(const char *format, const char *word)
{
	fputs("perf2json-workload: ", stderr);
	fprintf(stderr, format, word);
	fputs("; --help lists the steps\n", stderr);
	exit(2);
}

static void print_help(void)
{
	puts("Usage: perf2json-workload STEP...\n\n"
	     "Runs the steps in order, to give a trace whose contents are known.\n");
	for (const struct step *step = steps; step->name; step++)
		printf("  %s %-*s %s\n", step->name, 11 - (int)strlen(step->name),
		       step->argument ? step->argument : "", step->doc);
}

const char *own_path(void)
{
	static _Thread_local char path[PATH_MAX];

	if (!path[0] && readlink("/proc/self/exe", path, sizeof(path) - 1) < 0)
		die("/proc/self/exe");
	return path;
}

/* Whether the steps after this one run in other tasks. */
static bool hands_over(const struct step *step)
{
	return step->run == step_threads || step->run == step_forks;
}

static const struct step *find_step(const char *name)
{
	for (const struct step *step = steps; step->name; step++)
		if (!strcmp(step->name, name))
			return step;
	refuse("no step is named \"%s\"", name);
}

static long parse_number(const char *text)
{
	char *end;
	long number;

	errno = 0;
	number = strtol(text, &end, 10);
	if (errno || end == text || *end || number < 0)
		refuse("\"%s\" is not a number from 0 up", text);
	return number;
}

static struct action *plan_parse(int count, char **words)
{
	struct action *plan = mmap(NULL, (count + 1) * sizeof(*plan), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	long tasks = 1;

	if (plan == MAP_FAILED)
		die("mmap");
	for (struct action *action = plan; *words; action++) {
		const struct step *step = find_step(*words++);

		if (step->takes != TAKES_NOTHING && !(action->text = *words++))
			refuse("\"%s\" needs an argument", step->name);
		if (step->takes == TAKES_NUMBER)
			action->number = parse_number(action->text);
		action->step = step;
		action->rest = words;
		action->tasks = tasks;
		if (hands_over(step) && __builtin_mul_overflow(tasks, action->number, &tasks))
			refuse("\"%s\" makes too many tasks", step->name);
	}
	return plan;
}

void plan_run(struct action *action)
{
	for (; action->step; action++) {
		action->step->run(action);
		if (hands_over(action->step))
			return;
	}
}

int main(int argc, char **argv)
{
	if (argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")))
		print_help();
	else
		plan_run(plan_parse(argc - 1, argv + 1));
	return 0;
}
