#!/usr/bin/env bats
# perf2json list: the events that this machine has.

load ../helpers

@test "list takes globs and systems, and feeds a run" {
	need_root
	trace list 'syscalls:*_lseek' page-faults
	results 'map([.event, .kind])' \
		'[["page-faults","software"],["syscalls:sys_enter_lseek","tracepoint"],["syscalls:sys_exit_lseek","tracepoint"]]'
	trace list raw_syscalls
	results 'map(.event)' '["raw_syscalls:sys_enter","raw_syscalls:sys_exit"]'
	perf2json list 'syscalls:*_lseek' | jq '{event}' >request
	trace -- perf2json-workload calls 4 <request
	results length 8
	trace_exits 2 list sched:sched_swich
}

@test "list finds a part of a name, in any case, only when nothing else matches" {
	need_root
	trace list _LSEEK
	results 'map(.event) | contains(["syscalls:sys_enter_lseek", "syscalls:sys_exit_lseek"]) and all(test("_lseek"))' true
	trace list raw_syscalls faults
	results 'map(.event) | [any(. == "minor-faults"), any(. == "raw_syscalls:sys_exit")]' '[true,true]'
	trace list syscalls
	results 'all(.event | startswith("syscalls:"))' true
	trace_exits 2 list no-such-word
	trace_exits 2 -e openat -- true
	contains "$(<err)" syscalls:sys_enter_openat syscalls:sys_exit_openat
}

@test "list takes perf's words for a kind of event" {
	need_root
	trace list sw
	results '[(map(.kind) | unique), any(.event == "task-clock")]' '[["software"],true]'
	trace list tracepoint
	equal "$(<out)" "$(perf2json list '*:*' | grep '"kind":"tracepoint"')"
	trace list hw hwcache pmu
	equal "$(<out)" "$(perf2json list | grep -E '"kind":"(hardware|cache|pmu)"')"
}

@test "list without tracefs still has the other events" {
	while read -r events; do
		! as_user test -r "$events" || skip "needs a tracefs that is closed to users"
	done < <(awk '$3 == "tracefs" { print $2 "/events" } $3 == "debugfs" { print $2 "/tracing/events" }' /proc/mounts)
	AS=as_user trace list
	results 'any(.event == "cpu-clock") and all(.kind != "tracepoint")' true
	contains "$(<err)" "tracepoints are left out"
}
