#!/usr/bin/env bats
# A run covers the tasks and events that were named: no fewer, and no others.
# shellcheck disable=SC2034,SC2154 # hold sets $target, and finish reads $tracer

load ../helpers

LSEEK=syscalls:sys_enter_lseek

@test "a tid leaves out the thread's children, unless --inherit asks for them" {
	need_root
	need_pmu uprobe
	for case in '1 ' '3 --inherit'; do
		hold HOLD calls 1 call 1 forks 2 calls 1 call 1
		# shellcheck disable=SC2086
		background perf2json record --meta ${case#* } -t "$target" -e $LSEEK \
			-e uprobe:perf2json-workload:workload_function >out 2>err
		tracer=$!
		wait_for grep -q START out
		touch go
		finish
		results 'summary.events | map(.samples)' "[${case% *},${case% *}]"
		rm out
	done
}

@test "a tid beside a pid still stands for one thread" {
	need_root
	background perf2json-workload ready other await go calls 1 forks 1 calls 10
	local thread=$!
	wait_for test -e other
	hold HOLD calls 2 forks 1 calls 4
	start -p "$target" -t "$thread" -e $LSEEK
	touch go
	finish
	results 'samples | length' 7
}

@test "a sampling event on chosen CPUs draws no warning about the other CPUs" {
	need_root
	need_cpus 2
	trace -C 0 -e $LSEEK -- perf2json-workload pin 0 calls 2 pin 1 calls 3 spin 20
	results 'samples | length' 2
	equal "$(<err)" ""
}

@test "a top-level inherit of false leaves out threads and children" {
	need_root
	for case in false:1 true:3; do
		trace -- perf2json-workload calls 1 forks 2 calls 1 <<<"{\"event\": \"$LSEEK\", \"inherit\": ${case%:*}}"
		results length "${case#*:}"
	done
}

@test "--children covers the descendants that are there already, and a run without it names them" {
	need_root
	hold forks 2 forks 2 threads 2 HOLD calls 5
	trace explain -e $LSEEK -p "$target"
	contains "$(<err)" "descendants that are there already: 6" --children
	start --children --symbols -e $LSEEK -p "$target"
	touch go
	finish
	results 'samples | [length, (map(.tid) | unique | length), (map(.comm) | unique)]' '[40,8,["perf2json-workl"]]'
	equal "$(<err)" ""
	trace_exits 2 --children -e $LSEEK -- true
}

@test "--children on perf2json's own parent leaves perf2json out" {
	# shellcheck disable=SC2016
	sh -c 'perf2json explain stat --children -e page-faults:u -p $$ -- true; :' >out
	results '.[0].events[0].fds' 1
}

@test "an ordinary user gets no count that can only be 0" {
	need_paranoid_2
	AS=as_user trace stat perf2json-workload naps 3
	results 'map(.event) - ["task-clock", "page-faults"] | map(select(test("switch|migr")))' '[]'
	AS=as_user trace_exits 3 stat -e cs perf2json-workload naps 3
	contains "$(<err)" "happens only in the kernel"
}

# save EVENT ID_OF: a saved tracefs in which the system call EVENT has the id of ID_OF.
save() {
	mkdir -p "copy/events/syscalls/sys_enter_$1"
	tracefs_file "events/syscalls/sys_enter_$2/format" >"copy/events/syscalls/sys_enter_$1/format"
}

@test "a saved tracefs with another kernel's ids is refused, for root and for an ordinary user" {
	need_root
	umask 022
	save lseek close
	save getppid getpid
	trace_exits 2 --tracefs copy -e $LSEEK -- true
	contains "$(<err)" "not the running kernel's"
	need_paranoid_2
	AS=as_user trace_exits 2 --tracefs copy -e $LSEEK:u -- true
	contains "$(<err)" "not the running kernel's"
	save lseek lseek
	save getppid getppid
	AS=as_user trace --tracefs copy -e $LSEEK:u -- perf2json-workload calls 3
	results length 3
}
