#!/bin/bash
# Symbolised callchains against perf script, and memory across many short-lived processes.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

SAMPLES=200000
WORK=(perf2json-workload touch "$SAMPLES")

echo '{"event": "page-faults", "attr": {"sample_type": "IP|TID|TIME|CALLCHAIN"}}' >faults.json

# compare WHAT OUR_CPU OUR_SAMPLES: against perf script on perf.data, in ns a sample.
compare() {
	local script=(perf script -i perf.data -F 'comm,pid,tid,time,ip,sym,symoff,dso' --no-inline)
	local ours peer
	ours=$(calc "$2 * 1e9 / $3")
	peer=$(calc "$(median cpu_seconds "${script[@]}") * 1e9 / $(perf script -i perf.data -F tid | wc -l)")
	row "$1" "$ours ns" "$peer ns (perf script)" "at most 1/5" "$ours * 5 <= $peer"
}

# live WHAT REQUEST COMMAND...: our figure includes the capture, and perf's does not.
live() {
	local run=(perf2json -q --symbols -f "$2" -o)
	compare "$1" "$(median cpu_seconds "${run[@]}" /dev/null -- "${@:3}")" \
		"$("${run[@]}" /dev/stdout -- "${@:3}" | grep -c '"frames"')"
}

perf record -q -N -g -c 1 -e page-faults -m 8M -o perf.data -- "${WORK[@]}"
live "CPU per symbolised user callchain, live" faults.json "${WORK[@]}"

echo '{"event": "kmem:kmem_cache_alloc", "attr": {"sample_type": "IP|TID|TIME|CALLCHAIN"}}' >allocs.json
WORK=(sh -c "for i in \$(seq $((SAMPLES / 2))); do : </dev/null; done")
perf record -q -N -g -e kmem:kmem_cache_alloc -m 8M -o perf.data -- "${WORK[@]}"
live "CPU per symbolised kernel callchain, live" allocs.json "${WORK[@]}"
compare "CPU per symbolised kernel callchain, from perf.data" \
	"$(median cpu_seconds perf2json decode -q --symbols perf.data)" \
	"$(perf2json decode -q --symbols perf.data | grep -c '"frames"')"

# peak_with COUNT: one after another, each with a few dozen samples.
peak_with() {
	peak_mib perf2json -q --symbols -f faults.json -o /dev/null -- \
		sh -c "i=0; while [ \$((i += 1)) -le $1 ]; do /bin/true; done"
}

few=$(peak_with 1000)
many=$(peak_with 10000)
row "Memory with symbols across 10,000 short-lived processes" "$many MiB" "$few MiB (ours, across 1,000)" \
	"level" "$many <= 1.2 * $few + 1"
