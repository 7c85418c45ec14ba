#!/usr/bin/env bats
# The counts and the loss that a run reports, while threads come and go or the rings are full.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

@test "an inherited group's totals never drop or go missing while threads come and go" {
	need_cpus 2
	"${CC:-cc}" -pthread -o churn "$ROOT/tests/programs/churn.c"
	jq -n '["task-clock", "page-faults"] | map({group: "g",
		attr: {config: ., read_format: "GROUP", inherit: true, exclude_kernel: true}})' >request
	trace -f request --cpu 0,1 --interval 1ms -d 0.4 -- ./churn
	results 'of("READ") | group_by(.event) | [(map(length) | unique | length), (.[0] | length > 20),
		all(map(.record.value) | ascending)]' '[1,true,true]'
	[[ $(<err) != *"no count"* ]]
}

@test "loss at the end is noticed where large group reads filled the ring" {
	jq -n '[{event: "cpu-clock:u", attr: {sample_period: 1000000, sample_type: "TID|READ",
		read_format: "GROUP|ID", inherit: false}}] +
		[range(100) | {attr: {config: "page-faults", exclude_kernel: true}}] | map(.group = "g")' >request
	hold HOLD spin 100
	start -f request --pages 4 --strict -p "$target"
	freeze
	touch go
	wait "$target"
	kill -CONT "$tracer"
	finish 4
	results '[lost > 20, lost == summary.lost]' '[true,true]'
}

@test "a run whose samples were all lost is not told that it had none" {
	trace --meta -m 1 -- true <<-EOF
		{"config": "page-faults", "sample_period": 1, "exclude_kernel": true,
		 "sample_type": "STACK_USER", "sample_stack_user": 32768}
	EOF
	results 'summary | .lost > 0 and .samples + .lost == .events[0].count' true
	contains "$(<err)" "raise --pages"
	[[ $(<err) != *"no samples"* ]]
}
