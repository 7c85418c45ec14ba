#!/usr/bin/env bash
# What a matrix saves over a shell loop, and how its memory grows.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# faults N: a matrix of N variants of a software event, each with a command to fork and rings to map.
faults() {
	jq -n --argjson n "$1" '{event: "page-faults", command: ["true"],
		matrix: {"/attr/config1": [range(100)], "/attr/config2": [range($n / 100)]}}'
}

faults 1000 >few.json
faults 10000 >many.json
perf2json explain -f many.json >answers
[[ $(grep -vc '"error"' answers) == 10000 ]]
jq -c '.variant | {event: "page-faults", command: ["true"],
	attr: {config1: .["/attr/config1"], config2: .["/attr/config2"]}}' answers >requests

ours=$(median wall_seconds perf2json explain -f many.json)
loop=$(wall_seconds bash -c 'while read -r request; do perf2json explain <<<"$request"; done <requests')
row "\`explain\` of 10,000 variants" "$(calc "$ours" 2) s" "$(calc "$loop" 1) s, in a shell loop" \
	"at most 1/10: $(calc "$ours / $loop" 3)" "$ours <= $loop / 10"

few=$(peak_mib perf2json explain -f few.json)
many=$(peak_mib perf2json explain -f many.json)
row "Peak memory for 10,000 variants" "$many MiB" "$few MiB, for 1,000" \
	"at most 1.1 times: $(calc "$many / $few" 2)" "$many <= 1.1 * $few"

echo '{"attr": {"config": "syscalls:sys_enter_lseek"}, "command": ["true"]}' >one.json
jq '.matrix = {"/attr/config1": [range(50)]}' one.json >fifty.json
ours=$(median wall_seconds perf2json -q -f fifty.json)
loop=$(wall_seconds bash -c 'for _ in {1..50}; do perf2json -q -f one.json; done')
row "50 runs of a tracepoint, as a matrix" "$(calc "$ours" 2) s" "$(calc "$loop" 2) s, in a shell loop" \
	"at most 1/4: $(calc "$ours / $loop" 3)" "$ours <= $loop / 4"
