#!/usr/bin/env bats
# However a run ends, it leaves whole output, no process, and no change in perf2json itself.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

is_gone() {
	! grep -qs 'State:.[^Z]' "/proc/$1/status"
}

@test "the command of the last of many runs starts as if perf2json were not there" {
	need_root
	runs=$((${THOROUGH:+1} + 0 ? 1000 : 30))
	state=(grep -hE '^(Sig(Blk|Ign)|Max open files|policy|prio|se.slice)' /proc/self/{status,limits,sched})
	ulimit -Sn 200
	trap '' INT
	"${state[@]}" >expected
	unit runs "$runs" --meta -q -m 4 -o out -- "${state[@]}" >seen <<-EOF
		["syscalls:sys_enter_exit_group", {"attr": {"type": "software", "config": 999}, "fallback": {"config": "task-clock"}}]
	EOF
	# Signals 32 and 33 are glibc's own: make leaves them ignored, and a first thread takes one.
	sed -i -E 's/^(SigIgn:.[0-9a-f]{7})../\1/' expected seen
	equal "$(sort seen | uniq -c)" "$(sort expected | sed "s/^/$(printf '%7d' "$runs") /")"
	results '[meta("START"), meta("WARNING"), samples, of("READ"), meta("SUMMARY")] | map(length) | unique' "[$runs]"
}

@test "the command's descendants die with a killed perf2json, and outlive the command's own exit" {
	start -e dummy:u -- sh -c 'sh -c "sleep 60 & echo \$! >new; mv new grandchild; wait" & wait'
	wait_for test -e grandchild
	kill -KILL "$tracer"
	finish 137
	wait_for is_gone "$(<grandchild)"

	trace -e dummy:u -- sh -c 'perf2json-workload await go ready survived >/dev/null 2>&1 3>&- &'
	touch go
	wait_for test -e survived
}

@test "after a SIGTERM that comes while the events open, the command is not started" {
	AS=preloaded PRELOAD_TERMINATE=1 trace --meta -e page-faults:u -- touch ran
	[[ ! -e ran ]]
	contains "$(<err)" "it was not run"
	results 'summary | [.samples, has("status")]' '[0,false]'
}

@test "SIGQUIT and its kind end the stream in good order" {
	for signal in QUIT XCPU VTALRM PWR; do
		rm -f ready
		background env --default-signal=QUIT perf2json --meta -e page-faults:u -o out -- \
			perf2json-workload touch 100 ready ready sleep 600000
		tracer=$!
		wait_for test -e ready
		kill -$signal "$tracer"
		finish
		results 'summary.samples == (samples | length) and summary.samples >= 100' true
	done
}
