#!/usr/bin/env bash
# How the cost grows with the number of threads and of events.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# attached THREADS: the CPU per record, in ns, for 2,000,000 calls, the attach included.
attached() {
	local seconds
	rm -f ready go
	perf2json-workload threads "$1" ready ready await go calls $((2000000 / $1)) &
	until [[ -e ready ]]; do sleep 0.05; done
	seconds=$(cpu_seconds perf2json --strict -e syscalls:sys_enter_lseek -p $! -- \
		sh -c "touch go; tail --pid=$! -s 0.05 -f /dev/null")
	wait
	calc "$seconds * 500"
}

one=$(median attached 1)
many=$(median attached 1000)
row "CPU per record, attached to 1,000 threads" "$many ns" "$one ns, with one thread" \
	"at most 2 times: $(calc "$many / $one" 2)" "$many <= 2 * $one"

for count in 200 2000 10000; do
	jq -n "[range($count) | {name: tostring, event: \"page-faults\"}]" >"$count.json"
done
cost() {
	median "$1" perf2json -f "$2.json" -- perf2json-workload touch 10
}
few=$(cost cpu_seconds 200)
many=$(cost cpu_seconds 2000)
row "CPU for 2,000 events" "$(calc "$many * 1000") ms" "$(calc "$few * 1000") ms, for 200" \
	"at most 12 times: $(calc "$many / $few" 1)" "$many <= 12 * $few"
few=$(cost peak_mib 200)
many=$(cost peak_mib 2000)
row "Growth of memory to 2,000 events" "$many MiB" "$few MiB, for 200" \
	"at most 12 times: $(calc "$many / $few" 1)" "$many <= 12 * $few"

# first_line COMMAND...: the seconds until its first line.
first_line() {
	local start=$EPOCHREALTIME
	"$@" | {
		read -r
		calc "$EPOCHREALTIME - $start" 2
		cat >/dev/null
	}
}

# against_perf COUNT [OUR_FLAG PERF'S_FLAG]: rows for the memory and the first line of COUNT events.
against_perf() {
	local what="${1%000},000 events" name="\`perf record\` into \`script\`" ours peer
	local run=(perf2json -f "$1.json" "${@:2:1}" -- perf2json-workload touch 10)
	# shellcheck disable=SC2016 # the arguments are the inner shell's
	local piped=(sh -c 'perf record -q -N --no-bpf-event -m 8M -c 1 -o - "$@" -- perf2json-workload touch 10 |
		perf script -i -' sh -e "$(jq -r 'map("faults") | join(",")' "$1.json")" "${@:3}")

	ours=$(median peak_mib "${run[@]}")
	peer=$(median peak_mib "${piped[@]}")
	row "Peak memory for $what" "$ours MiB" "$peer MiB, $name" "no more" "$ours <= $peer"
	ours=$(median first_line "${run[@]}")
	peer=$(median first_line "${piped[@]}")
	row "The first line of $what" "$ours s" "$peer s, $name" "no later" "$ours <= $peer"
}

against_perf 2000
# With one fd for each event, and not for each CPU too, these fit in a usual ulimit -Hn.
against_perf 10000 --no-inherit --per-thread

seconds=$(median wall_seconds perf2json describe '*:*')
row "\`describe\` on all $(perf2json list '*:*' | wc -l) tracepoints" "$(calc "$seconds" 2) s" "" "under 0.5 s" "$seconds < 0.5"
