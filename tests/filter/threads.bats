#!/usr/bin/env bats
# "common_pid == $PID" is every thread of that process, and none of its children.
# shellcheck disable=SC2154,SC2016 # hold sets $target; $PID is perf2json's

load ../helpers

LSEEK=syscalls:sys_enter_lseek
OWN='common_pid == $PID'

@test "the threads that a command starts, on the command or on every CPU" {
	need_root
	for all in "" -a; do
		trace $all -e $LSEEK --filter "$OWN" -- perf2json-workload calls 1 threads 3 calls 5 forks 1 calls 2
		results 'samples | [length, (map(.pid) | unique | length), (map(.tid) | unique | length)]' '[16,1,4]'
		equal "$(<err)" ""
		trace stat $all -e $LSEEK --filter "offset != 0 && $OWN" \
			-- perf2json-workload threads 3 calls 5 forks 1 calls 2
		results 'of("READ") | map(.record.value)' '[12]'
	done
	trace explain -e $LSEEK --filter "$OWN" -- true
	results '.[0].events[0].added.inherit_thread' true
}

@test "the threads that a running process has, and those that it starts" {
	need_root
	for all in "" -a; do
		hold threads 2 HOLD calls 1 threads 2 calls 3 forks 1 calls 2
		start $all -p "$target" -e $LSEEK --filter "$OWN"
		perf2json-workload calls 9
		touch go
		finish
		results 'samples | [length, (map(.pid) | unique)]' "[14,[$target]]"
	done
}

@test "a probe on every CPU" {
	need_root
	need_pmu uprobe
	trace -a -e uprobe:perf2json-workload:workload_function --filter "$OWN" \
		-- perf2json-workload threads 3 call 2 forks 1 call 5
	results 'samples | length' 6
}

@test "where the kernel cannot tell, \$PID is the threads of the moment" {
	need_root
	hold threads 2 HOLD calls 1 forks 1 calls 2
	start -p "$target" -e $LSEEK --filter 'common_pid != $PID'
	touch go
	finish
	results "samples | [length, all(.pid != $target)]" '[4,true]'
	equal "$(<err)" ""
}

@test "a later thread then ends the run, before any hit of that thread" {
	need_root
	trace_exits 3 -e $LSEEK --filter 'common_pid != $PID' -- perf2json-workload calls 1 threads 2 calls 3
	results samples '[]'
	contains "$(<err)" '$PID has started thread'
	trace_exits 3 stat -e $LSEEK --filter "$OWN || offset == 9" -- perf2json-workload threads 2 calls 3
	results 'of("READ")' '[]'
	hold HOLD calls 2 threads 1 calls 3
	start -p "$target" -e $LSEEK --filter "$OWN || offset == 1"
	touch go
	finish 3
	results 'samples | map(.raw.offset)' '[0,1]'
}
