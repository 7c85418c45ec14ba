#!/usr/bin/env bats
# The warnings for attrs that the kernel takes, but that do not give what they seem to ask for.

load ../helpers

LSEEK=syscalls:sys_enter_lseek

# warns REQUEST FIELD TEXT...: REQUEST, in jq's syntax, gets exactly one warning.
warns() {
	jq -n "$1" >request
	trace explain -f request -- true
	results '.[0].warnings | map([.fields[0], (.hint | length > 5)])' "[[\"$2\",true]]"
	contains "$(<err)" warning: "${@:3}"
}

@test "PERIOD cancels a period, and its absence floods sched_stat_runtime" {
	need_root
	warns "{config: \"$LSEEK\", sample_period: 100, sample_type: \"PERIOD|RAW\"}" sample_type \
		"ignores sample_period 100" "remove PERF_SAMPLE_PERIOD"
	warns '{config: "page-faults", sample_period: 100, sample_type: "PERIOD"}' sample_type "every hit"
	warns '{config: "sched:sched_stat_runtime", sample_period: 1, sample_type: "RAW"}' sample_type \
		floods "add PERF_SAMPLE_PERIOD"
}

@test "a sample_type with no period, and flags that do nothing alone" {
	warns '{config: "page-faults", exclude_kernel: 1, sample_type: "IP"}' sample_period '"sample_period": 1'
	warns '{config: "dummy", exclude_kernel: 1, mmap2: 1}' mmap2 '"mmap": true'
	warns '{config: "dummy", exclude_kernel: 1, comm_exec: 1}' comm_exec '"comm": true'
	warns '{config: "dummy", exclude_kernel: 1, size: 64, sig_data: 1}' sig_data "size 64 ends before"
}

@test "exclude_kernel on an event that happens in the kernel" {
	need_root
	warns '"context-switches:u"' exclude_kernel "leaves nothing" "remove exclude_kernel"
	warns '"raw_syscalls:sys_enter:u"' exclude_kernel "leaves nothing"
}

@test "a wakeup event on one task, a tracepoint without RAW, and an exec that never comes" {
	need_root
	warns '"sched:sched_waking"' config '"pid": -1'
	warns '{config: "sched:sched_switch", sample_period: 1}' sample_type "add PERF_SAMPLE_RAW"
	warns "{event: \"$LSEEK\", pid: -1, filter: \"offset == \$PID\", attr: {enable_on_exec: 1}}" \
		enable_on_exec "never enabled"
}

@test "wakeup_events 1 is mentioned only once the rate makes it matter" {
	need_root
	request="{\"event\": \"$LSEEK\", \"attr\": {\"wakeup_events\": 1}}"
	trace -- perf2json-workload calls 100 <<<"$request"
	equal "$(<err)" ""
	trace --meta -- perf2json-workload calls 30000 <<<"$request"
	results 'meta("WARNING") | map(.fields)' '[["wakeup_events"]]'
	contains "$(<err)" "20 times"
}

@test "a command that ends with no samples, when inherit is off" {
	need_root
	trace --meta -- perf2json-workload forks 1 calls 5 \
		<<<"{\"config\": \"$LSEEK\", \"sample_period\": 1, \"sample_type\": \"RAW\"}"
	results 'map(.type[10:])' '["START","WARNING","SUMMARY"]'
	contains "$(<err)" '"inherit": true'
	trace -- perf2json-workload forks 1 spin 300 <<<'{"config": "task-clock", "sample_period": 2e8}'
	contains "$(<err)" '"inherit": true'
}

@test "an ordinary user's named event gets exclude_kernel, with a warning" {
	need_paranoid_2
	AS=as_user warns '"page-faults"' exclude_kernel "may not see the kernel"
	results '.[0].events[0].attr.exclude_kernel' true
	AS=as_user trace -q -e page-faults -- perf2json-workload touch 10
	equal "$(<err)" ""
	results 'samples | map(select(.addr | startswith("0x00002000"))) | length' 10
}

@test "ordinary, correct requests get no warning" {
	need_root
	trace explain -- true <<<"[\"$LSEEK\", \"$LSEEK:u\", \"sched:sched_stat_runtime\", \"cpu-clock\", \"dummy\", \"cs\",
		{\"config\": \"page-faults\"}, {\"event\": \"$LSEEK\", \"attr\": {\"sample_period\": 0}},
		{\"event\": \"$LSEEK\", \"attr\": {\"sample_period\": 9}}, {\"config\": \"dummy\", \"comm\": 1, \"sample_type\": \"TID\"},
		{\"event\": \"sched:sched_waking\", \"pid\": -1, \"filter\": \"pid == \$PID\"}]"
	results '.[0].warnings' '[]'
	equal "$(<err)" ""
}

@test "settings that leave nothing to see" {
	clock='config: "cpu-clock", sample_freq: 9, exclude_kernel: 1'
	warns "{$clock, sample_regs_user: 1}" sample_regs_user PERF_SAMPLE_REGS_USER
	warns "{$clock, sample_type: \"STACK_USER\"}" sample_stack_user PERF_SAMPLE_STACK_USER
	warns "{$clock, exclude_user: 1}" exclude_user "no mode"
	warns "{attr: {$clock, disabled: false}, enable: false}" disabled "not disabled"
	warns "{attr: {$clock, sample_type: \"IP\"}, symbols: true, exact: true}" sample_type "names will be null"
	warns "{attr: {$clock, sample_type: \"IP\", write_backward: 1}, symbols: true}" write_backward "time of the dump"
}

@test "a command that gains privileges" {
	need_root
	install -m 4755 -o 65534 /bin/true setuid
	trace explain -e page-faults -- ./setuid
	contains "$(<err)" "./setuid gains privileges"
}

@test "a backward ring that is smaller than a sample is not taken for an empty one" {
	trace_exits 4 --strict -m 1 -- perf2json-workload touch 3 <<<'{"config": "page-faults", "exclude_kernel": true,
		"sample_period": 1, "sample_type": "STACK_USER", "sample_stack_user": 8192, "write_backward": true}'
	contains "$(<err)" "backward ring" "raise --pages"
	[[ $(<err) != *inherit* ]]
}

@test "with no samples under --exact, the advice on inherit can be followed" {
	need_root
	trace --exact -e $LSEEK -- perf2json-workload forks 1 calls 2
	[[ $(<err) != *'add "inherit"'* ]]
	trace --exact -- perf2json-workload forks 1 calls 2 <<<"{\"config\": \"$LSEEK\", \"sample_period\": 1}"
	contains "$(<err)" 'add "inherit": true' --cpu
}
