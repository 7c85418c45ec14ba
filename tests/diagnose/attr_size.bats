#!/usr/bin/env bats
# The kernel's refusal of an attr's size.

load ../helpers

@test "an ERROR for the attr's size has the kernel's own" {
	trace_exits 3 --meta -- true <<<'{"config": "page-faults", "exclude_kernel": true, "size": 8}'
	results 'meta("ERROR")[0] | [.errno, .attr_size]' "[\"E2BIG\",$(perf2json doctor | jq .attr_size)]"
	results 'meta("ERROR")[0].attr_size >= 112' true
}
