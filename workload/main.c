/* perf2json-workload ACTION...: the actions of this folder, as a program of their own. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "workload/actions.h"

static _Noreturn void refuse(struct workload_error problem)
{
	fputs("perf2json-workload: ", stderr);
	fprintf(stderr, problem.format, problem.word);
	fputs("; --help lists the actions\n", stderr);
	exit(2);
}

static void print_help(void)
{
	puts("Usage: perf2json-workload ACTION...\n\n"
	     "Runs the actions in order, to give a trace whose contents are known.\n");
	for (const struct action_kind *kind = action_kinds; kind->name; kind++)
		printf("  %s %-*s %s\n", kind->name, 19 - (int)strlen(kind->name),
		       kind->argument ? kind->argument : "", kind->doc);
}

static char *map_shared(struct workload *w, size_t size, int fd)
{
	char *start = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	if (start == MAP_FAILED)
		workload_fail(w, "mmap");
	return start;
}

/* After `exec` in a script, map the runner's gate again. */
static void find_gate(struct workload *w)
{
	char *place = getenv(WORKLOAD_GATE_VARIABLE);

	if (!place)
		return;
	w->gate_fd = (int)strtol(place, &place, 10);
	w->gate_offset = strtol(place + !!*place, NULL, 10);
	w->gate = (void *)(map_shared(w, w->gate_offset + sizeof(*w->gate), w->gate_fd) +
			   w->gate_offset);
}

int main(int argc, char **argv)
{
	struct workload w = { 0 };

	if (argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))) {
		print_help();
		return 0;
	}

	struct action *actions =
		(void *)map_shared(&w, argc * (sizeof(*actions) + sizeof(*w.arrived)), -1);
	struct workload_error problem = workload_parse(argv + 1, actions);

	if (problem.format)
		refuse(problem);
	w.actions = actions;
	w.arrived = (void *)(actions + argc);
	find_gate(&w);
	if (!w.gate && workload_find(actions, "hold"))
		refuse((struct workload_error){ "\"%s\" is for the work step of a script",
						"hold" });
	return !workload_run(&w, actions);
}
