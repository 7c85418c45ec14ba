#!/bin/bash
# Symbolised callchains against perf script, and memory across many short-lived processes.
# All CPU figures include start-up, most of which is the kernel printing /proc/kallsyms.
RUNS=${RUNS:-3}
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# request EVENT
request() {
	echo "{\"event\": \"$1\", \"attr\": {\"sample_type\": \"IP|TID|TIME|CALLCHAIN\"}}" >request.json
}

# compare WHAT OUR_CPU OUR_SAMPLES FIELDS: against perf script printing as much from perf.data.
compare() {
	local ours peer
	ours=$(calc "$2 * 1e9 / $3")
	peer=$(calc "$(median cpu_seconds perf script -i perf.data --no-inline -F "trace:$4") * 1e9 / $(perf script -i perf.data -G -F tid | wc -l)")
	row "CPU per symbolised callchain: $1, $(($3 / 1000))k samples" "$ours ns" "$peer ns, \`perf script\`" \
		"at most 0.2 times: $(calc "$ours / $peer" 2)" "$ours * 5 <= $peer"
}

# live WHAT EVENT COMMAND...: our figure includes the capture, and perf's does not.
live() {
	local run=(perf2json -q --symbols -f request.json -o)
	request "$2"
	perf record -q -N -o perf.data -g -e "$2" -m 32M -- "${@:3}"
	compare "$1" "$(median cpu_seconds "${run[@]}" /dev/null -- "${@:3}")" \
		"$("${run[@]}" /dev/stdout -- "${@:3}" | grep -c '"frames"')" comm,pid,tid,time,event,ip,sym,symoff,dso
}

live "user frames, live" syscalls:sys_enter_lseek perf2json-workload calls 400000
live "kernel frames, live" kmem:kmem_cache_alloc sh -c 'for i in $(seq 100000); do : </dev/null; done'
compare "kernel frames, from perf.data" "$(median cpu_seconds perf2json decode -q --symbols perf.data)" \
	"$(perf2json decode -q --symbols perf.data | grep -c '"frames"')" \
	comm,pid,tid,cpu,time,period,event,trace,ip,sym,symoff,dso

# peak_with COUNT: one process after another, each with a few dozen samples.
peak_with() {
	peak_mib perf2json -q --symbols -f request.json -o /dev/null -- \
		sh -c "i=0; while [ \$((i += 1)) -le $1 ]; do /bin/true; done"
}

request page-faults
few=$(peak_with 1000)
many=$(peak_with 10000)
row "Memory with symbols, after 10,000 short-lived processes" "$many MiB" "$few MiB, after 1,000" \
	"level" "$many <= 1.2 * $few + 1"
