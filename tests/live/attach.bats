#!/usr/bin/env bats
# --pid on a process that keeps making threads covers each of them exactly once.
# shellcheck disable=SC2154 # start sets $tracer

load ../helpers

LSEEK=syscalls:sys_enter_lseek

@test "no thread that starts during the attachment is missed or counted twice" {
	need_root
	cc -pthread -o spawner "$ROOT/tests/live/spawner.c"
	for ((round = 0; round < (${THOROUGH:+1} + 0 ? 100 : 3); round++)); do
		rm -f go
		background ./spawner $((1 + round % 2)) 2>made
		target=$!
		start -p $target -e $LSEEK -e "{$LSEEK/period=0/,task-clock/period=0/}"
		touch go
		finish
		equal "$(<err)" ""
		results '[(samples | length, (map(.tid) | unique | length)), summary.events[1].count] | unique' "[$(<made)]"
	done
}

# The spawner gets its CPU for a moment at a time, and is often preempted inside clone().
@test "a thread whose creator is preempted during the attachment is not missed" {
	need_root
	cc -pthread -o spawner "$ROOT/tests/live/spawner.c"
	for ((round = 0; round < (${THOROUGH:+1} + 0 ? 20 : 1); round++)); do
		rm -f go
		background taskset -c 0 perf2json-workload spin 60000
		rival=$!
		background taskset -c 0 nice -n 15 ./spawner 0 2>made
		target=$!
		wait_for grep -qx spawner "/proc/$target/comm"
		start -p $target -e $LSEEK
		touch go
		kill $rival
		finish
		equal "$(<err)" ""
		results '[samples | length, (map(.tid) | unique | length)] | unique' "[$(<made)]"
	done
}
