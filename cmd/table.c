#include "cmd/table.h"

#include "cmd/subcommands.h"

/* clang-format off */
const struct subcommand subcommands[] = {
	{ "", "[OPTIONS] [-- COMMAND [ARG...]]", "Run the request on stdin.",
	  "Open the events of a JSON request or of -e, and print their records as JSON lines. With "
	  "no command and no target, the whole machine is watched.",
	  "perf2json -e syscalls:sys_enter_openat -- cat /etc/hostname | jq .sample.raw\n"
	  "perf2json -e 'raw_syscalls:*' --by names.id --text ls\n"
	  "echo '{\"config\": \"page-faults\", \"sample_period\": 1, \"sample_type\": \"ADDR\",\n"
	  "         \"exclude_kernel\": true}' | perf2json -- true\n",
	  FOR_REQUEST, cmd_run },
	{ "record", "[OPTIONS] [COMMAND...]", "Sample, as perf record does.",
	  "Sample the events of -e, or else cycles, or cpu-clock on a machine without counters. The "
	  "samples go to stdout; -o perf.data writes a recording.",
	  "perf2json record -F 99 -g -o profile.jsonl ls\n"
	  "perf2json record --by symbol.name --top 10 --text ls\n"
	  "perf2json record -o perf.data ls\n",
	  FOR_RECORD, cmd_run, MODE_RECORD },
	{ "stat", "[OPTIONS] [COMMAND...]", "Count, as perf stat does.",
	  "Count the events of -e, or else those of perf stat's defaults that this machine has.",
	  "perf2json stat --text ls\n"
	  "perf2json stat -e task-clock,page-faults -I 100ms sleep 0.2\n",
	  FOR_STAT, cmd_run, MODE_STAT },
	{ "trace", "[OPTIONS] [COMMAND...]", "Print system calls, as strace does.",
	  "Print one line for each system call of a command or a process, or of a recording of "
	  "raw_syscalls.",
	  "perf2json trace -e %file --text ls\n"
	  "perf2json trace -c --text ls\n",
	  FOR_TRACE, cmd_run, MODE_TRACE },
	{ "explain", "[record|stat|trace] ...", "Show the attrs, and run nothing.",
	  "Put explain before the words of any run. It tries to open the events, and prints their "
	  "attrs and what perf2json adds to them, as JSON. The command is not run.",
	  "perf2json explain -e page-faults ls | jq .\n"
	  "perf2json explain record -F 99 -g ls | jq '.events[].attr'\n",
	  FOR_REQUEST, cmd_explain },
	{ "list", "[GLOB...]", "List the events of this machine.",
	  "List the events whose names match a glob or contain a word, or with uprobe:FILE:GLOB a "
	  "file's functions.",
	  "perf2json list --text fault\n"
	  "perf2json list 'sched:*' | jq -r .event\n",
	  FOR_LIST, cmd_list },
	{ "describe", "EVENT|GLOB...", "Show a tracepoint's payload layout.",
	  "Show the offset, size and type of each field of a tracepoint, or the parameters of a "
	  "probed function.",
	  "perf2json describe --text sched:sched_switch\n",
	  FOR_DESCRIBE, cmd_describe },
	{ "diff", "OLD NEW [EVENT...]", "Compare two kernels.",
	  "Compare two kernels' tracepoint layouts, or their answers to the request of -f. A side is "
	  "a kernel, the word running, a saved tracefs, or the lines of describe or explain.",
	  "perf2json describe 'sched:*' >saved.jsonl\n"
	  "perf2json diff --text saved.jsonl running 'sched:*'\n",
	  FOR_DIFF, cmd_diff },
	{ "decode", "[OPTIONS] [FILE|-]", "Print a recording as JSON lines.",
	  "Print a recording of perf or perf2json as the lines of a live run. Without a file, read "
	  "what is piped in, or else perf.data.",
	  "perf2json decode --symbols --text\n"
	  "perf2json decode -i perf.data --by symbol.name --text\n",
	  FOR_DECODE, cmd_decode },
	{ "check", "FILE|DIR...", "Run regression checks, as TAP.",
	  "Run each check, which is a request with what to expect of it, and print TAP.",
	  "perf2json check checks/\n",
	  FOR_CHECK, cmd_check },
	{ "doctor", "", "Say what this user may trace.",
	  "Say what this user may trace on this machine, and how to get more.",
	  "perf2json doctor --text\n",
	  FOR_DOCTOR, cmd_doctor },
	{ "schema", "request|output|check", "Print a JSON Schema.",
	  "Print the JSON Schema of a request, of a line of output, or of a check.",
	  "perf2json schema request >request.schema.json\n",
	  FOR_SCHEMA, cmd_schema },
	{ NULL }
};
/* clang-format on */

const struct subcommand *subcommand_find(const char *word)
{
	for (const struct subcommand *s = subcommands + 1; word && s->name; s++)
		if (!strcmp(word, s->name))
			return s;
	return subcommands;
}
