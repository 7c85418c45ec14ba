#include "lib/request/perf_flags.h"

#include <string.h>

#define IN_ATTR(keys) "set " keys " in a request's \"attr\""
#define IN_SAMPLE(bits) "add " bits " to \"sample_type\" in a request's \"attr\""
#define FOR_BOTH (FOR_RECORD | FOR_STAT)
#define NEEDLESS "leave it out: perf2json does that by itself"
#define NO_BPF "perf2json loads no BPF program; name events with -e, and narrow them with --filter"
#define NO_AUX \
	"give a member of the group the term aux-sample-size=N, for a snapshot in each sample"

static const struct {
	unsigned int subcommands; /* those in place of the perf commands that have the flags */
	const char *flags;	  /* each with a space on either side */
	const char *advice;
} flags[] = {
	{ FOR_STAT, " -d --detailed ",
	  "for perf's detailed set, add -e L1-dcache-loads,L1-dcache-load-misses,LLC-loads,"
	  "LLC-load-misses; here -d is --duration" },
	{ FOR_STAT, " -n --null ", "to time a command alone, use time(1); to end a count, use -d" },
	{ FOR_STAT, " -r --repeat ",
	  "run it in a loop with --append -o FILE, or give the request a \"matrix\"" },
	{ FOR_STAT, " -x --field-separator ", "use --format csv --fields event,record.value" },
	{ FOR_STAT, " -j --json --json-output ", "leave it out: the output is JSON already" },
	{ FOR_STAT,
	  " -A --no-aggr --per-core --per-socket --per-die --per-node --per-cache "
	  "--per-cluster --percore-show-thread ",
	  "use --per cpu" },
	{ FOR_STAT, " --per-thread ", "use --per thread" },
	{ FOR_STAT, " --for-each-cgroup ", "use -G LIST --per cgroup" },
	{ FOR_STAT,
	  " -M --metrics --topdown -T --transaction --metric-only --smi-cost "
	  "--metric-no-group --metric-no-merge --metric-no-threshold --td-level --record-tpebs "
	  "--iostat ",
	  "perf2json has no metrics: name the events with -e, and divide them with jq" },
	{ FOR_STAT, " --interval-print ", "use -I with a unit, as in -I 1000ms" },
	{ FOR_STAT, " --interval-count --timeout ", "use -d with a unit, as in -d 5s" },
	{ FOR_STAT, " --scale --no-scale ", "each count has both \"value\" and \"scaled\"" },
	{ FOR_STAT, " -B --big-num --no-big-num --table --interval-clear ",
	  "--text prints a table" },
	{ FOR_STAT, " --pre --post -S --sync ", "run that from the shell, around perf2json" },
	{ FOR_STAT, " --log-fd ", "use -o /dev/fd/N" },
	{ FOR_STAT, " --summary --no-csv-summary ",
	  "leave it out: each JSON line has the total so far as \"value\"" },
	{ FOR_STAT, " --no-merge --cputype ",
	  "name one PMU in each event, as in -e cpu_atom/cycles/" },
	{ FOR_STAT, " -b --bpf-prog --bpf-counters --bpf-attr-map ", NO_BPF },
	{ FOR_STAT, " --hybrid-merge ", NEEDLESS },
	{ FOR_RECORD, " -d --data ", IN_SAMPLE("ADDR|DATA_SRC") "; here -d is --duration" },
	{ FOR_RECORD, " -n --no-samples ", "use `perf2json stat`; here -n is --count" },
	{ FOR_RECORD, " -I --intr-regs ",
	  IN_ATTR("\"sample_regs_intr\" and REGS_INTR") "; here -I is --interval" },
	{ FOR_DECODE, " -s --sort ", "use --by, as in --by comm,symbol.dso,symbol.name" },
	{ FOR_DECODE, " -F ", "use --fields, as in --fields time,comm,symbol.name" },
	{ FOR_DECODE, " -f --force ", "leave it out: perf2json reads any user's recording" },
	{ FOR_DECODE, " --stdio ", "use --text" },
	{ FOR_DECODE, " --header --header-only ", "use --meta: the first line is the header" },
	{ FOR_DECODE, " -p --pid -t --tid -C --cpu -c --comms --dsos ",
	  "select samples with --where, as in --where 'pid == 1'" },
	{ FOR_DECODE, " -g --call-graph ", "use --symbols, or --unwind for a recording of dwarf" },
	{ FOR_BOTH, " --user-regs ", IN_ATTR("\"sample_regs_user\" and REGS_USER") },
	{ FOR_BOTH, " -b --branch-any -j --branch-filter ",
	  "add a term to the event, as in -e cycles/branch_type=any/" },
	{ FOR_BOTH, " -i ", "use --no-inherit; to read a recording, use `perf2json decode`" },
	{ FOR_BOTH, " --overwrite --tail-synthesize ",
	  "add a term to the event, as in -e cycles/overwrite/" },
	{ FOR_BOTH, " -D ", "use --delay with a unit, as in --delay 500ms" },
	{ FOR_BOTH, " --all-cpus ", "use -a" },
	{ FOR_BOTH, " --mmap-pages ", "use -m" },
	{ FOR_BOTH, " --all-user ", "add :u to each event, as in -e '{a,b}:u'" },
	{ FOR_BOTH, " --all-kernel ", "add :k to each event, as in -e '{a,b}:k'" },
	{ FOR_BOTH, " --group ", "put the events in braces: -e '{a,b}'" },
	{ FOR_BOTH, " -u --uid ", "use -p \"$(pgrep -u USER)\"" },
	{ FOR_BOTH, " -k --clockid ", IN_ATTR("\"clockid\"") "; the default is MONOTONIC" },
	{ FOR_BOTH, " -W --weight ", IN_SAMPLE("WEIGHT") },
	{ FOR_BOTH, " --phys-data ", IN_SAMPLE("PHYS_ADDR") },
	{ FOR_BOTH, " --data-page-size --code-page-size ",
	  IN_SAMPLE("DATA_PAGE_SIZE or CODE_PAGE_SIZE") },
	{ FOR_BOTH, " --all-cgroups ", IN_SAMPLE("CGROUP") },
	{ FOR_BOTH, " --switch-events ", IN_ATTR("\"context_switch\"") },
	{ FOR_BOTH, " --namespaces ", IN_ATTR("\"namespaces\"") },
	{ FOR_BOTH, " -s --stat ", IN_ATTR("\"inherit_stat\"") },
	{ FOR_BOTH, " --user-callchains ", IN_ATTR("\"exclude_callchain_kernel\"") },
	{ FOR_BOTH, " --kernel-callchains ", IN_ATTR("\"exclude_callchain_user\"") },
	{ FOR_BOTH, " --per-thread ", "use -t, or --exact for one ring per thread" },
	{ FOR_BOTH, " --off-cpu ", "use --pair=offcpu" },
	{ FOR_BOTH, " --pfm-events ", "use -e pfm:NAME" },
	{ FOR_BOTH, " -v --verbose --dry-run ",
	  "put `explain` before the rest to see each attr, or add --meta" },
	{ FOR_BOTH, " -z --compression-level ", "pipe the output to zstd" },
	{ FOR_BOTH, " --max-size --switch-output --switch-output-event --switch-max-files ",
	  "use -n or -d, or pipe the output to split" },
	{ FOR_BOTH, " --transaction ", IN_SAMPLE("TRANSACTION") },
	{ FOR_BOTH, " --running-time ",
	  "add --meta: SUMMARY has each event's time_enabled and time_running" },
	{ FOR_BOTH, " --timestamp-filename ", "use -o \"$(date +%F-%T).jsonl\"" },
	{ FOR_BOTH, " --mmap-flush ", "use --latency to have the rings read less often" },
	{ FOR_BOTH, " --control ",
	  "use --delay and -d, or enable and disable in a request's \"steps\"" },
	{ FOR_BOTH, " --vmlinux --kcore --debuginfod ",
	  "use --symbols, which reads /proc/kallsyms and the debug files of this machine" },
	{ FOR_BOTH, " --aio --affinity --threads --num-thread-synthesize --proc-map-timeout ",
	  "leave it out; if records are lost, raise --pages or --buffer" },
	{ FOR_BOTH, " --setup-filter --clang-path --clang-opt ", NO_BPF },
	{ FOR_BOTH, " -S --snapshot --aux-sample ", NO_AUX },
	{ FOR_BOTH,
	  " -T --timestamp -P -R --raw-samples --sample-cpu --sample-identifier -r --realtime "
	  "--no-buffering --exclude-perf --strict-freq --no-bpf-event --synth "
	  "--timestamp-boundary ",
	  NEEDLESS },
	{ FOR_BOTH, " -N --no-buildid-cache -B --no-buildid --buildid-all --buildid-mmap ",
	  "leave it out: perf2json keeps no cache of build ids" },
};

const char *perf_flags_advice(const char *flag, unsigned int subcommand)
{
	AUTO_FREE char *word = mem_printf(" %s ", flag);

	if (subcommand == FOR_REQUEST)
		return perf_flags_advice(flag, FOR_RECORD) ?: perf_flags_advice(flag, FOR_STAT);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].subcommands & subcommand && strstr(flags[i].flags, word))
			return flags[i].advice;
	return NULL;
}

const char *perf_command_advice(const char *word)
{
	static const char *const commands[][2] = {
		{ "script", "`perf2json decode FILE` reads a recording" },
		{ "report", "`perf2json decode --by symbol.name --text FILE` adds up a recording" },
		{ "evlist", "`perf2json decode --meta FILE` starts with the recording's events" },
		{ "top", "use `perf2json record -a --by symbol.name -I 1s --text`" },
		{ "probe",
		  "name a probe as an event, as in -e uprobe:FILE:FUNCTION or -e kprobe:FUNCTION" },
		{ "sched", "use --pair=runq or --pair=offcpu" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(word, commands[i][0]))
			return commands[i][1];
	return NULL;
}
