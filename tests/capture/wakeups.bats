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

@test "a CPU-wide trace that would feed on its reader names the filter to add" {
	need_root
	cp "$(command -v cat)" 'my"cat'
	request='{"event": "syscalls:sys_enter_write", "all": true, "filter": "count == 987654321"}'
	perf2json -d 0.1 <<<"$request" 2>err | './my"cat' | cat
	contains "$(<err)" "feeds on itself" "comm != 'my\"cat' && comm != \"cat\""
	jq --arg more "$(grep -o 'comm != .*' err)" '.filter += " && " + $more' <<<"$request" >narrow.json
	perf2json -d 0.01 -f narrow.json 2>err | './my"cat'
	equal "$(<err)" ""
	trace -d 0.01 <<<"$request"
	equal "$(<err)" ""
}
