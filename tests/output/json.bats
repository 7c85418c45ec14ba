#!/usr/bin/env bats
# The JSON sink, on values that no live run can be made to give.

load ../helpers

@test "a number's kept text is never stale, at any width or place" {
	unit stencil
}

# So many events outnumber the compiled rows, and so many samples make those be compiled anew.
@test "each of 1,000 events prints a sample the same way" {
	jq -n '[range(1000) | {name: "e\(.)e", event: "faults:u", attr: {sample_type: "IP|TID|ADDR"}}]' >many.json
	for flags in "" "--fields event,addr,ip" "--fields event,addr,ip --format csv"; do
		# shellcheck disable=SC2086 # several words
		trace --strict --no-inherit -f many.json $flags -- perf2json-workload touch 150
		equal "$(grep 0x00002000 out | sed 's/e[0-9]*e\([",]\)/\1/' | sort | uniq -c | awk '{ print $1 }' | uniq -c | xargs)" "150 1000"
	done
}
