#!/usr/bin/env bats
# A run that would give nothing gets a warning, and following each hint cures what it is about.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

# The hint of the one warning or error in ./out.
hint() {
	jq -rs 'map(select(.type | test("WARNING|ERROR")).record.hint) | if length == 1 then .[0] else error(tojson) end' out
}

# hinted_request EVENT: the event with the keys that the hint ends with.
hinted_request() {
	local keys
	keys=$(hint)
	echo "{\"event\": \"$1\", ${keys#*instead: }}"
}

@test "a breakpoint that reads a function, or executes a variable" {
	trace --meta -e mem:workload_function -- perf2json-workload call 7
	results 'samples | length' 0
	contains "$(<err)" "workload_function is a function"
	equal "$(hint)" "write mem:workload_function:x"
	trace -e mem:workload_function:x -- perf2json-workload call 7
	results 'samples | length' 7
	[[ $(<err) != *never* ]]

	trace --meta -e mem:workload_global:x -- perf2json-workload write 5
	results 'samples | length' 0
	equal "$(hint)" "write mem:workload_global:rw"
	trace -e mem:workload_global:rw:u -- perf2json-workload write 5
	results 'samples | length >= 5' true
	equal "$(<err)" ""
}

@test "the same in a process that is running" {
	hold HOLD calls 0
	trace explain -e mem:workload_function:rw:u -e mem:workload_global:x:u -e mem:workload_global:w:u -p "$target"
	results '.[0].warnings | map(.hint)' '["write mem:workload_function:x","write mem:workload_global:rw"]'
}

@test "sched_process_exit on a command gives its sample, or a hint that does" {
	need_root
	trace --meta -e sched:sched_process_exit -- perf2json-workload calls 0
	if [[ -s err ]]; then
		results 'samples | length' 0
		hinted_request sched:sched_process_exit >request
		trace -f request -- perf2json-workload calls 0
	fi
	results 'samples | map(.raw.comm)' '["perf2json-workl"]'
}

@test "tracepoints that a task never fires, unless a glob brought them" {
	need_root
	trace --meta -e syscalls:sys_exit_exit_group -- true
	results 'samples | length' 0
	event=$(hint)
	trace -e "${event#use }" -- true
	results 'samples | length' 1
	trace explain -e sched:sched_process_free -e power:cpu_idle -e 'syscalls:sys_exit_exit*' -- true
	results '.[0].warnings | map(.event)' '["sched:sched_process_free","power:cpu_idle"]'
}

@test "the filter advised for sched_waking works with -p" {
	need_root
	hold HOLD naps 5
	trace explain -e sched:sched_waking -p "$target"
	keys=$(jq -r '.warnings[0].hint' out)
	echo "{\"event\": \"sched:sched_waking\", ${keys#*instead: }}" >request
	trace explain -a -p "$target" -e sched:sched_waking --filter "$(cut -d "'" -f 2 <<<"$keys")"
	results '.[0] | [.warnings, .events[0].added.filter]' "[[],\"pid == $target\"]"
	trace explain -p "$target" <<<'"sched:sched_waking"'
	contains "$(<err)" "drop -p" "pid == $target"
	start -f request -p "$target"
	touch go
	wait "$target"
	kill -TERM "$tracer"
	finish
	results 'samples | [length >= 5, (map(.raw.comm) | unique)]' '[true,["perf2json-workl"]]'
}

@test "the filter advised for sched_waking works in a pid namespace" {
	need_root
	cp "$(command -v perf2json-workload)" "a'b-$$-sleeper"
	AS='unshare -pf --mount-proc' trace --meta -e sched:sched_waking -- "./a'b-$$-sleeper" naps 5
	hinted_request sched:sched_waking >request
	AS='unshare -pf --mount-proc' trace -f request -- "./a'b-$$-sleeper" naps 5
	results 'samples | length >= 5' true
}

@test "sigtrap kills a command, and under --exact the exec removes it" {
	attr='type: 5, bp_type: "W", bp_addr: "0x230000000000", bp_len: 8, sample_period: 1, exclude_kernel: 1, remove_on_exec: 1'
	jq -n "{$attr, sigtrap: 1}" >request
	ulimit -c 0
	trace_exits 133 --meta -f request -- perf2json-workload poke 9
	contains "$(hint)" "remove sigtrap"
	trace --meta --exact -f request -- perf2json-workload poke 9
	results 'samples | length' 0
	contains "$(<err)" "drop --exact" "remove sigtrap"
	jq -n "{$attr}" >request
	trace -f request -- perf2json-workload poke 9
	results 'samples | length' 9
	equal "$(<err)" ""
}

# The attr that overflows is only explained, since the kernel would corrupt its ring.
@test "a user stack that can overflow the record, and the size that is advised" {
	attr='config: "page-faults", sample_period: 1, exclude_kernel: 1, sample_regs_intr: 15,
		sample_type: "IP|TID|STACK_USER|REGS_INTR"'
	jq -n "{$attr, sample_stack_user: 65528}" >request
	trace explain -f request -- true
	contains "$(<err)" "overflow the 16-bit size"
	size=$(jq -r '.warnings[0].hint | scan("[0-9]+")' out)
	jq -n "{$attr, sample_stack_user: ($size + 8)}" >request
	trace explain -f request -- true
	results '.[0].warnings | length' 1
	jq -n "{$attr, sample_stack_user: 65536}" >request
	trace_exits 3 explain -f request -- true
	results '.[0].error.hint' "\"use $size\""
	jq -n "{$attr, sample_stack_user: $size}" >request
	trace -n 2 -f request -- true
	results 'map([has("error"), (.sample.regs_intr | type)])' '[[false,"object"],[false,"object"]]'
	equal "$(<err)" ""
}

@test "doctor does not tell root to use sudo" {
	need_root
	need_paranoid_2
	AS='setpriv --bounding-set=-sys_admin,-perfmon' trace doctor
	results '.[0].can | map(select(.name == "uprobes").fix | contains("CAP_SYS_ADMIN"))' '[true]'
	results '.[0].can | any(.fix // "" | contains("sudo perf2json"))' false
}

@test "two events of one name are told apart" {
	attr='config: "dummy", exclude_kernel: 1'
	jq -n "[{attr: {$attr, inherit: 1}, group: \"g\"}, {attr: {$attr}, group: \"g\"}]" >request
	trace_exits 3 -f request -- true
	contains "$(<err)" "the one at /1" "dummy (at /0), which leads"
}

@test "the flags advised for sched_waking work" {
	need_root
	trace -e sched:sched_waking -- perf2json-workload naps 5
	contains "$(<err)" "with -a and --filter 'pid == \$PID'"
	trace -a -e sched:sched_waking --filter "pid == \$PID" -- perf2json-workload naps 5
	results 'samples | length >= 5' true
}

@test "a script's runner catches its own traps, so sigtrap gets no warning there" {
	trace explain <<<'{"attr": {"config": "page-faults", "sample_period": 1, "exclude_kernel": 1, "sigtrap": 1,
		"remove_on_exec": 1, "disabled": 1}, "steps": [{"do": "read"}]}'
	results '.[0].warnings' '[]'
}
