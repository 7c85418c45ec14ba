# shellcheck shell=bash
# decode against perf script, on a recording of tracepoint samples.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

SAMPLES=2000000

# record FILE CALLS
record() {
	perf record -q -N --no-bpf-event -m 4M -e syscalls:sys_enter_lseek -o "$1" -- \
		perf2json-workload calls "$2"
}

record perf.data $SAMPLES
record large.data $((SAMPLES * 10))

# perf may drop some.
samples=$(perf2json decode -q --meta perf.data | tail -n 1 | jq .record.samples)

# The two are measured in turn, so that a change in the machine's speed hits both.
cpu_pair() {
	local ours peer
	ours=$(cpu_seconds perf2json decode -q perf.data)
	peer=$(cpu_seconds perf script -i perf.data)
	echo "$(calc "$ours / $peer" 3) $(calc "$ours" 2) $(calc "$peer" 2)"
}
read -r ratio ours peer < <(median cpu_pair)
row "\`decode\`: CPU for $samples samples" "$ours s" "$peer s, \`perf script\`" \
	"at most 0.1 times: $ratio" "$ratio <= 0.1"

small=$(peak_mib perf2json decode -q perf.data)
row "\`decode\`: peak memory" "$small MiB" "$(peak_mib perf script -i perf.data) MiB, \`perf script\`" \
	"under 64 MiB" "$small < 64"

large=$(peak_mib perf2json decode -q large.data)
row "\`decode\`: peak memory for a file ten times larger" "$large MiB" "" \
	"under 64 MiB, and within 16 MiB of that" "$large < 64 && $large <= $small + 16"
