#!/usr/bin/env bash
# perf2json trace, beside strace and perf trace.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# slowdown TRACER...: the time of $work under the tracer, as a multiple of its time alone. The
# workload is timed from inside, so that the tracer's start and exit do not count.
slowdown() {
	rm -f seconds
	"$@" bash -c 'bench-measure wall "$@" >seconds' bash "${work[@]}" >/dev/null
	calc "$(<seconds) / $alone" 2
}

# compare_slowdown WHAT WORKLOAD...
compare_slowdown() {
	local work=("${@:2}") alone ours peer
	alone=$(median wall_seconds "${work[@]}")
	ours=$(median slowdown perf2json trace -o lines)
	peer=$(median slowdown strace -f -o lines)
	row "trace: the slowdown of $1" "$ours times" "$peer times, strace -f" \
		"at most a tenth: $(calc "$ours / $peer" 2)" "$ours <= $peer / 10"
	peer=$(median slowdown perf trace -o lines --)
	row "The same" "$ours times" "$peer times, perf trace" "no more: $(calc "$ours / $peer" 2)" "$ours <= $peer"
}

mkdir tree
touch tree/{1..20000}
compare_slowdown "find on 20,000 files" find tree -size +1
compare_slowdown "100,000 calls that do no work" perf2json-workload calls 100000

calls=$(perf2json trace perf2json-workload calls 1000000 | grep -c '"syscall":"lseek","args":{.*"ret":-\?[0-9]')
row "1,000,000 calls under trace" "$calls whole lines" "" "none lost" "$calls == 1000000"

ours=$(median wall_seconds perf2json trace -o lines true)
peer=$(median wall_seconds perf record -q -e 'raw_syscalls:*' -o perf.data true)
row "trace, from start to exit on true" "$(calc "1000 * $ours") ms" "$(calc "1000 * $peer") ms, perf record" \
	"no longer: $(calc "$ours / $peer" 2)" "$ours <= $peer"
