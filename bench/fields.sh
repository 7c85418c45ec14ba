# shellcheck shell=bash
# --fields, --text, --pair, --by and --where against the commands that do the same, on one recording.
RUNS=${RUNS:-7}
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

CALLS=500000

# record FILE CALLS: an entry and an exit for each call, as perf trace wants them.
record() {
	perf record -q -N --no-bpf-event -m 4M -e raw_syscalls:sys_enter -e raw_syscalls:sys_exit \
		-o "$1" -- perf2json-workload calls "$2"
}

record perf.data $CALLS
record large.data $((CALLS * 10))

# measure OPTIONS PEER DIVISOR: decode with the OPTIONS takes at most 1/DIVISOR of the PEER's CPU.
measure() {
	local ours peer
	read -ra ours <<<"perf2json decode -q $1"
	read -ra peer <<<"$2"
	compare_cpu "\`$1\`: CPU for $((2 * CALLS)) samples" "\`$2\`" "$3" \
		"${ours[@]}" perf.data --against "${peer[@]}" -i perf.data
	compare_memory "\`$1\`" "${ours[@]}"
}

measure "--fields time,pid,tid,cpu,event" "perf script -F time,pid,tid,cpu,event" 15
measure "--fields time,pid,tid,cpu,event --format csv" "perf script -F time,pid,tid,cpu,event" 15
measure "--fields time,pid,tid,event,raw" "perf script -F trace:time,pid,tid,event,trace" 15
measure "--text" "perf script" 4
measure "--pair --fields event,duration" "perf trace -o /dev/null" 3
measure "--pair --by event --weight duration" "perf trace -s -o /dev/null" 3

WEIGHT=(perf2json decode -q --by event --weight time)
compare_cpu "\`--percentiles 50,99.9\`: CPU for $((2 * CALLS)) samples" "\`--weight\` alone" "(1 / 1.2)" \
	"${WEIGHT[@]}" --percentiles 50,99.9 perf.data --against "${WEIGHT[@]}" perf.data
compare_memory "\`--percentiles\`" "${WEIGHT[@]}" --percentiles 50,99.9

# The workload's Nth call has N as its second argument, so this keeps 1% of the samples.
KEPT=$((2 * CALLS / 100))
WHERE=(perf2json decode -q --where "args.1 < $KEPT")
perf2json decode -q -o lines.jsonl perf.data
compare_cpu "\`--where\` that keeps 1%: CPU for $((2 * CALLS)) samples" "jq, on the lines" 50 \
	"${WHERE[@]}" perf.data --against jq -c "select(.sample.raw.args[1] | values < $KEPT)" lines.jsonl
compare_cpu "\`--where\` that keeps 1%: CPU for $((2 * CALLS)) samples" "printing every line" 1 \
	"${WHERE[@]}" perf.data --against perf2json decode -q perf.data
compare_memory "\`--where\`" "${WHERE[@]}"
compare_memory "\`--where\` with \`--before 10ms\`" "${WHERE[@]}" --before 10ms
