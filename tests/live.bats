#!/usr/bin/env bats
# A run leaves the process and the machine as it found them, and its figures hold under stress.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load helpers

LSEEK=syscalls:sys_enter_lseek

@test "the command of the last of many runs starts as if perf2json were not there" {
	need_root
	runs=1000
	[[ $VARIANT == release ]] || runs=20
	state=(grep -hE '^(Sig(Blk|Ign)|Max open files|policy|prio|se.slice)' /proc/self/{status,limits,sched})
	ulimit -Sn 200
	trap '' INT
	"${state[@]}" >expected
	unit runs $runs --meta -q -m 4 -o out -- "${state[@]}" >seen <<-EOF
		["syscalls:sys_enter_exit_group", {"attr": {"type": "software", "config": 999}, "fallback": {"config": "task-clock"}}]
	EOF
	equal "$(sort seen | uniq -c)" "$(sort expected | sed "s/^/$(printf '%7d' $runs) /")"
	results '[meta("START"), meta("WARNING"), samples, of("READ"), meta("SUMMARY")] | map(length) | unique' "[$runs]"
}
