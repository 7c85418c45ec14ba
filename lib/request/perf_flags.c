#include "lib/request/perf_flags.h"

#include <string.h>

#define IN_ATTR(keys) "set " keys " in a request's \"attr\""
#define IN_SAMPLE(bits) "add " bits " to \"sample_type\" in a request's \"attr\""
#define NEEDLESS "leave it out: perf2json does that by itself"
#define NO_BPF "perf2json loads no BPF program; name events with -e, and narrow them with --filter"
#define NO_AUX "perf2json does not read the AUX area; use perf for that"

static const struct {
	enum run_mode mode; /* the perf command that has them; MODE_REQUEST for both */
	const char *flags;  /* each with a space on either side */
	const char *advice;
} flags[] = {
	{ MODE_STAT, " -d --detailed ",
	  "for perf's detailed set, add -e L1-dcache-loads,L1-dcache-load-misses,LLC-loads,"
	  "LLC-load-misses; here -d is --duration" },
	{ MODE_STAT, " -n --null ", "to time a command alone, use time(1); here -n is --count" },
	{ MODE_STAT, " -r --repeat ",
	  "run it in a loop with --append -o FILE, or give the request a \"matrix\"" },
	{ MODE_STAT, " -x --field-separator ", "use --format csv --fields event,record.value" },
	{ MODE_STAT, " -j --json --json-output ", "leave it out: the output is JSON already" },
	{ MODE_STAT,
	  " -A --no-aggr --per-core --per-socket --per-die --per-node --per-cache "
	  "--per-cluster --percore-show-thread ",
	  "use --per cpu" },
	{ MODE_STAT, " --per-thread ", "use --per thread" },
	{ MODE_STAT, " --for-each-cgroup ", "use -G LIST --per cgroup" },
	{ MODE_STAT,
	  " -M --metrics --topdown -T --transaction --metric-only --smi-cost "
	  "--metric-no-group --metric-no-merge --metric-no-threshold --td-level --record-tpebs "
	  "--iostat ",
	  "perf2json has no metrics: name the events with -e, and divide them with jq" },
	{ MODE_STAT, " --interval-print ", "use -I with a unit, as in -I 1000ms" },
	{ MODE_STAT, " --interval-count --timeout ", "use -d with a unit, as in -d 5s" },
	{ MODE_STAT, " --scale --no-scale ", "each count has both \"value\" and \"scaled\"" },
	{ MODE_STAT, " -B --big-num --no-big-num --table --interval-clear ",
	  "--text prints a table" },
	{ MODE_STAT, " --pre --post -S --sync ", "run that from the shell, around perf2json" },
	{ MODE_STAT, " --log-fd ", "use -o /dev/fd/N" },
	{ MODE_STAT, " --summary --no-csv-summary ",
	  "leave it out: each JSON line has the total so far as \"value\"" },
	{ MODE_STAT, " --no-merge --cputype ",
	  "name one PMU in each event, as in -e cpu_atom/cycles/" },
	{ MODE_STAT, " -b --bpf-prog --bpf-counters --bpf-attr-map ", NO_BPF },
	{ MODE_STAT, " --hybrid-merge ", NEEDLESS },
	{ MODE_RECORD, " -d --data ", IN_SAMPLE("ADDR|DATA_SRC") "; here -d is --duration" },
	{ MODE_RECORD, " -n --no-samples ", "use `perf2json stat`; here -n is --count" },
	{ MODE_RECORD, " -I --intr-regs ",
	  IN_ATTR("\"sample_regs_intr\" and REGS_INTR") "; here -I is --interval" },
	{ MODE_REQUEST, " --user-regs ", IN_ATTR("\"sample_regs_user\" and REGS_USER") },
	{ MODE_REQUEST, " -b --branch-any -j --branch-filter ",
	  "add a term to the event, as in -e cycles/branch_type=any/" },
	{ MODE_REQUEST, " -i ", "use --no-inherit" },
	{ MODE_REQUEST, " --overwrite --tail-synthesize ",
	  "add a term to the event, as in -e cycles/overwrite/" },
	{ MODE_REQUEST, " -D ", "use --delay with a unit, as in --delay 500ms" },
	{ MODE_REQUEST, " --all-cpus ", "use -a" },
	{ MODE_REQUEST, " --mmap-pages ", "use -m" },
	{ MODE_REQUEST, " --all-user ", "add :u to each event, as in -e '{a,b}:u'" },
	{ MODE_REQUEST, " --all-kernel ", "add :k to each event, as in -e '{a,b}:k'" },
	{ MODE_REQUEST, " --group ", "put the events in braces: -e '{a,b}'" },
	{ MODE_REQUEST, " -u --uid ", "use -p \"$(pgrep -u USER)\"" },
	{ MODE_REQUEST, " -k --clockid ", IN_ATTR("\"clockid\"") "; the default is MONOTONIC" },
	{ MODE_REQUEST, " -W --weight ", IN_SAMPLE("WEIGHT") },
	{ MODE_REQUEST, " --phys-data ", IN_SAMPLE("PHYS_ADDR") },
	{ MODE_REQUEST, " --data-page-size --code-page-size ",
	  IN_SAMPLE("DATA_PAGE_SIZE or CODE_PAGE_SIZE") },
	{ MODE_REQUEST, " --all-cgroups ", IN_SAMPLE("CGROUP") },
	{ MODE_REQUEST, " --switch-events ", IN_ATTR("\"context_switch\"") },
	{ MODE_REQUEST, " --namespaces ", IN_ATTR("\"namespaces\"") },
	{ MODE_REQUEST, " -s --stat ", IN_ATTR("\"inherit_stat\"") },
	{ MODE_REQUEST, " --user-callchains ", IN_ATTR("\"exclude_callchain_kernel\"") },
	{ MODE_REQUEST, " --kernel-callchains ", IN_ATTR("\"exclude_callchain_user\"") },
	{ MODE_REQUEST, " --per-thread ", "use -t, or --exact for one ring per thread" },
	{ MODE_REQUEST, " --off-cpu ", "use --pair=offcpu" },
	{ MODE_REQUEST, " --pfm-events ", "use -e pfm:NAME" },
	{ MODE_REQUEST, " -v --verbose --dry-run ",
	  "put `explain` before the rest to see each attr, or add --meta" },
	{ MODE_REQUEST, " -z --compression-level ", "pipe the output to zstd" },
	{ MODE_REQUEST, " --max-size --switch-output --switch-output-event --switch-max-files ",
	  "use -n or -d, or pipe the output to split" },
	{ MODE_REQUEST, " --transaction ", IN_SAMPLE("TRANSACTION") },
	{ MODE_REQUEST, " --running-time ",
	  "add --meta: SUMMARY has each event's time_enabled and time_running" },
	{ MODE_REQUEST, " --timestamp-filename ", "use -o \"$(date +%F-%T).jsonl\"" },
	{ MODE_REQUEST, " --mmap-flush ", "use --latency to have the rings read less often" },
	{ MODE_REQUEST, " --control ",
	  "use --delay and -d, or enable and disable in a request's \"steps\"" },
	{ MODE_REQUEST, " --vmlinux --kcore --debuginfod ",
	  "use --symbols, which reads /proc/kallsyms and the debug files of this machine" },
	{ MODE_REQUEST, " --aio --affinity --threads --num-thread-synthesize --proc-map-timeout ",
	  "leave it out; if records are lost, raise --pages or --buffer" },
	{ MODE_REQUEST, " --setup-filter --clang-path --clang-opt ", NO_BPF },
	{ MODE_REQUEST, " -S --snapshot --aux-sample ", NO_AUX },
	{ MODE_REQUEST,
	  " -T --timestamp -P -R --raw-samples --sample-cpu --sample-identifier -r --realtime "
	  "--no-buffering --exclude-perf --strict-freq --no-bpf-event --synth "
	  "--timestamp-boundary ",
	  NEEDLESS },
	{ MODE_REQUEST, " -N --no-buildid-cache -B --no-buildid --buildid-all --buildid-mmap ",
	  "leave it out: perf2json keeps no cache of build ids" },
};

static const char *find_advice(const char *flag, enum run_mode mode)
{
	AUTO_FREE char *word = mem_printf(" %s ", flag);

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if ((!flags[i].mode || flags[i].mode == mode) && strstr(flags[i].flags, word))
			return flags[i].advice;
	return NULL;
}

const char *perf_flags_advice(const char *flag, enum run_mode mode)
{
	if (mode)
		return find_advice(flag, mode);
	return find_advice(flag, MODE_RECORD) ?: find_advice(flag, MODE_STAT);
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
		{ "help", "use --help, after a subcommand or alone" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(word, commands[i][0]))
			return commands[i][1];
	return NULL;
}
