# shellcheck shell=bash
# decode against perf script, on a recording of tracepoint samples.
RUNS=${RUNS:-11}
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

SAMPLES=1000000
FIELDS=time,pid,tid,cpu,event

# record FILE CALLS
record() {
	perf record -q -N --no-bpf-event -m 4M -e syscalls:sys_enter_lseek -o "$1" -- \
		perf2json-workload calls "$2"
}

record perf.data $SAMPLES
record large.data $((SAMPLES * 10))

# perf may drop some.
samples=$(perf2json decode -q --meta perf.data | tail -n 1 | jq .record.samples)

compare_cpu "\`decode\`: CPU for $samples samples" "\`perf script\`" 20 \
	perf2json decode -q perf.data --against perf script -i perf.data
compare_cpu "\`--fields $FIELDS\`: CPU for the same" "\`perf script -F\`" 15 \
	perf2json decode -q --fields $FIELDS perf.data --against perf script -F $FIELDS -i perf.data

small=$(peak_mib perf2json decode -q perf.data)
row "\`decode\`: peak memory" "$small MiB" "$(peak_mib perf script -i perf.data) MiB, \`perf script\`" \
	"under 64 MiB" "$small < 64"

large=$(peak_mib perf2json decode -q large.data)
row "\`decode\`: peak memory for a file ten times larger" "$large MiB" "" \
	"under 64 MiB, and within 16 MiB of that" "$large < 64 && $large <= $small + 16"
