#!/usr/bin/env bash
# perf2json trace, beside strace and perf trace.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

work=(perf2json-workload calls 200000)

# slowdown TRACER...: the workload's time under the tracer, as a multiple of its time alone. The
# workload is timed from inside, so that the tracer's start and exit do not count.
slowdown() {
	rm -f seconds
	"$@" bash -c 'bench-measure wall "$@" >seconds' bash "${work[@]}" >/dev/null
	calc "$(<seconds) / $alone" 2
}

alone=$(median wall_seconds "${work[@]}")
ours=$(median slowdown perf2json trace -o lines)
peer=$(median slowdown strace -f -o lines)
row "The workload's slowdown under trace" "$ours times" "$peer times, strace -f" \
	"at most a tenth: $(calc "$ours / $peer" 2)" "$ours <= $peer / 10"
peer=$(median slowdown perf trace -o lines --)
row "The same" "$ours times" "$peer times, perf trace" "no more: $(calc "$ours / $peer" 2)" "$ours <= $peer"

calls=$(perf2json trace perf2json-workload calls 1000000 | grep -c '"syscall":"lseek","args":{.*"ret":-\?[0-9]')
row "1,000,000 calls under trace" "$calls whole lines" "" "none lost" "$calls == 1000000"

ours=$(median wall_seconds perf2json trace -o lines true)
peer=$(median wall_seconds perf record -q -e 'raw_syscalls:*' -o perf.data true)
row "trace, from start to exit on true" "$(calc "1000 * $ours") ms" "$(calc "1000 * $peer") ms, perf record" \
	"no longer: $(calc "$ours / $peer" 2)" "$ours <= $peer"
