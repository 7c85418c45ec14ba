#!/usr/bin/env bats
# When perf2json wakes to drain the rings, and a trace that would keep waking it.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

LSEEK=syscalls:sys_enter_lseek

# switches PID: how often its threads have gone to sleep.
switches() {
	awk '/^voluntary_ctxt_switches/ { sum += $2 } END { print sum }' /proc/"$1"/task/*/status
}

# policies PID: the scheduling policy and nice value of each thread.
policies() {
	awk '{ sub(/.*\) /, ""); print $39 "/" $17 }' /proc/"$1"/task/*/stat | xargs
}

@test "with nothing to do, only a thread that preempts nobody wakes, and --latency quiets that" {
	[[ $VARIANT == release ]] || skip "sanitizers have threads of their own"
	start -e dummy:u -- sleep 600
	sleep 0.1
	main=$(grep ^voluntary "/proc/$tracer/status")
	before=$(switches "$tracer")
	sleep 0.4
	equal "$(grep ^voluntary "/proc/$tracer/status")" "$main"
	(($(switches "$tracer") > before))
	[[ $(policies "$tracer") == *' 3/'* ]]
	kill "$tracer"
	finish

	start -e dummy:u --latency 1h --no-priority -- sleep 600
	sleep 0.1
	before=$(switches "$tracer")
	sleep 0.3
	equal "$(switches "$tracer")" "$before"
	equal "$(policies "$tracer")" "0/$(nice) 3/$(nice)"
	kill "$tracer"
	finish
}

@test "under a long --latency, nothing is lost at the end" {
	need_root
	hold HOLD calls 1 ready called await end
	start -e $LSEEK --latency 1h -p "$target"
	touch go
	wait_for test -e called
	kill "$tracer"
	finish
	results 'samples | length' 1
	touch end
}

# The filter keeps only the workload's own calls, and what perf2json adds to it is the subject.
hidden() {
	jq -rs '.[0].record.events[0].added.filter' out
}

@test "a CPU-wide trace of write leaves out each program downstream of it, and no other" {
	need_root
	need_program script
	echo '{"event": "syscalls:sys_enter_write", "all": true, "filter": "count == 987654321"}' >request
	# shellcheck disable=SC2016
	echo 'echo $$ >>readers; exec cat' >reader
	perf2json --meta -d 0.01 -f request 2>err | sh reader | sh reader >out
	equal "$(<err)" ""
	mapfile -t readers <readers
	contains "$(hidden) " "common_pid != ${readers[0]} " "common_pid != ${readers[1]} "
	[[ "$(hidden) " != *"!= $BASHPID "* ]]

	background script -qfec 'perf2json -q --meta -d 0.01 -f request' /dev/null </dev/null >out
	wait $!
	contains "$(hidden) " "common_pid != $! "

	perf2json --meta --include-self -d 0.01 -f request | cat >out
	equal "$(hidden)" null
}

@test "a reader that makes a task later draws a warning" {
	need_root
	perf2json --meta -a -e syscalls:sys_enter_write --filter 'count == 987654321' 2>err |
		sh -c 'read -r start; sh -c "until grep -q warning err; do sleep 0.05; done"; :'
	contains "$(<err)" "has made a new task"
}
