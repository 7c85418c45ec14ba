#!/usr/bin/env bash
# A live run: what it loses, what it costs, and how soon it shows a record.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

LSEEK=syscalls:sys_enter_lseek
TRACE=(perf2json -q -e "$LSEEK")
RECORD=(perf record -q -N --no-bpf-event -e "$LSEEK" -o perf.data)

# faults CALLS [THREADS] <LINES: how many records are missing, repeated or out of order.
faults() {
	LC_ALL=C awk -F '"(tid|time|offset)":' -v expected=$(($1 * ${2:-1})) '
		/"PERF_RECORD_SAMPLE"/ {
			seen++
			wrong += ($4 + 0 != next_offset[$2 + 0]++) + ($3 + 0 < time)
			time = $3 + 0
		}
		END { print wrong + (seen > expected ? seen - expected : expected - seen) }'
}

lossless() {
	row "$1" "$2 wrong" "" "none lost, repeated or out of order" "$2 == 0"
}

lines=$("${TRACE[@]}" -- perf2json-workload calls 5000000 | wc -l)
row "5,000,000 calls into \`wc -l\`" "$lines lines" "" "none lost" "$lines == 5000000"

"${TRACE[@]}" -o out -- perf2json-workload calls 5000000
lossless "5,000,000 calls into a file" "$(faults 5000000 <out)"
rm out

wrong=$("${TRACE[@]}" -- perf2json-workload calls 2000000 | jq -c .sample.raw.offset |
	awk '{ wrong += $1 != NR - 1 } END { print wrong + 2000000 - NR }')
lossless "2,000,000 calls into \`jq\`" "$wrong"

wrong=$("${TRACE[@]}" -- perf2json-workload calls 1000000 | (sleep 5 && faults 1000000))
lossless "1,000,000 calls, the reader asleep for 5 s" "$wrong"

"${TRACE[@]}" -o out -- perf2json-workload threads 2 calls 2500000
lossless "Two threads flat out, 2,500,000 calls each" "$(faults 2500000 2 <out)"
rm out

# The two are measured in turn, so that a change in the machine's speed hits both.
cpu_pair() {
	local ours theirs
	ours=$(cpu_seconds "${TRACE[@]}" -- perf2json-workload calls 2000000)
	theirs=$(cpu_seconds perf script -i perf.data)
	echo "$(calc "$ours / 2000000 / ($theirs / $recorded)" 3) $(calc "$ours * 500") $(calc "$theirs * 1e9 / $recorded")"
}
"${RECORD[@]}" -m 16384 -- perf2json-workload calls 2000000
recorded=$(perf2json decode -q perf.data | grep -c '"PERF_RECORD_SAMPLE"')
read -r ratio ours theirs < <(RUNS=11 median cpu_pair)
row "Own CPU per record" "$ours ns" "$theirs ns, \`perf script\`" "at most 0.05 times: $ratio" "$ratio <= 0.05"

slowdown_pair() {
	local timed=(sh -c 'bench-measure wall perf2json-workload calls 2000000 >seconds') ours
	"${TRACE[@]}" -o out -- "${timed[@]}"
	ours=$(<seconds)
	rm out
	"${RECORD[@]}" -- "${timed[@]}"
	rm -f perf.data perf.data.old
	echo "$(calc "$ours / $(<seconds)" 2) $(calc "$ours" 2) $(calc "$(<seconds)" 2)"
}
read -r ratio ours theirs < <(median slowdown_pair)
row "The workload's time, traced into a file" "$ours s" "$theirs s, \`perf record\`" "at most 1.1 times: $ratio" "$ratio <= 1.1"

ours=$(median wall_seconds "${TRACE[@]}" -- true)
theirs=$(median wall_seconds "${RECORD[@]}" -- true)
row "Start to exit on \`true\`" "$(calc "$ours * 1000") ms" "$(calc "$theirs * 1000") ms, \`perf record\`" \
	"at most 0.5 times: $(calc "$ours / $theirs" 2)" "$ours <= $theirs / 2"

# exit_seconds EVENTS: the kernel goes on closing them after the exit, and an open would wait for that.
exit_seconds() {
	wall_seconds perf2json -q -e "$1" -- true
	sleep 3
}
one=$(median exit_seconds sched:sched_switch)
all=$(median exit_seconds 'sched:*')
row "Start to exit with \`-e 'sched:*'\`" "$(calc "$all * 1000") ms; $(calc "$one * 1000") with one tracepoint" "" \
	"at most 3 times: $(calc "$all / $one" 2)" "$all <= 3 * $one"

# Some kernels leave the rings out of the resident size, so they are added to it.
rings=$(perf2json explain -e $LSEEK -- true | jq ".rings * .pages * $(getconf PAGESIZE) / 1048576")
small=$(calc "$(median peak_mib "${TRACE[@]}" -- perf2json-workload calls 500000) + $rings" 1)
large=$(calc "$(median peak_mib "${TRACE[@]}" -- perf2json-workload calls 5000000) + $rings" 1)
row "Peak memory with the rings, 500,000 and 5,000,000 records" "$small and $large MiB" "" \
	"under 48 MiB, and within 15%" "$large < 48 && $large < 1.15 * $small"

# The start and the end of a run are taken out by subtracting a short one.
idle=$(calc "($(cpu_seconds "${TRACE[@]}" -- sleep 6) - $(cpu_seconds "${TRACE[@]}" -- sleep 1)) / 5 * 100" 2)
row "Idle" "$idle% of a core" "" "under 1%" "$idle < 1"

read -ra steps <<<"$(printf 'sleep 107 calls 1 %.0s' {1..30})"
latency=$("${TRACE[@]}" --meta -- perf2json-workload "${steps[@]}" sleep 300 | jq -n '
	input.record.clock as $clock | [inputs | select(.sample.time)
	| now * 1e3 - (.sample.time - $clock.time + $clock.realtime) / 1e6] | max | ceil')
row "A lone record's delay, the worst of 30" "$latency ms" "" "under 100 ms" "$latency < 100"
