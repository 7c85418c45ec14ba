#!/usr/bin/env bats
# A command that is still running when its run ends may clean up for as long as it needs.
# shellcheck disable=SC2016,SC2154 # sh has its own variables; start sets $tracer

load ../helpers

is_gone() {
	! grep -qs 'State:.[^Z]' "/proc/$1/status"
}

perf_fds() {
	find "/proc/$1/fd" -lname '*perf_event*' | wc -l
}

@test "the output ends and the events close, and then the command's cleanup is awaited" {
	mkfifo pipe
	background sh -c 'cat pipe >out; touch read'
	background perf2json --meta -e dummy:u -- \
		sh -c 'trap "perf2json-workload await go ready clean; exit" TERM; touch ready; sleep 600 & wait' >pipe 2>err
	tracer=$!
	wait_for test -e ready
	kill "$tracer"
	wait_for grep -q 'waiting for the command to end' err
	wait_for test -e read
	results 'summary | has("status")' false
	equal "$(perf_fds "$tracer")" 0
	touch go
	finish
	[[ -e clean ]]
}

@test "after --count, only a signal kills a descendant that ignores SIGTERM" {
	need_root
	start -n 1 -e syscalls:sys_enter_lseek --filter 'offset == 77' -- \
		sh -c '(trap "" TERM; exec perf2json-workload calls 78 await never) & wait'
	wait_for grep -q waiting err
	child=$(jq 'select(.sample.pid).sample.pid' out)
	contains "$(<err)" "(pid $child)"
	run ! is_gone "$child"
	kill "$tracer"
	finish
	results summary.status 143
	wait_for is_gone "$child"
}

@test "a command that got Ctrl-C from the terminal gets no SIGTERM into its cleanup" {
	need_program script
	cat >cleaner <<-'EOF'
		trap 'sleep 0.3; touch clean; exit 5' INT
		touch ready
		while :; do sleep 0.05; done
	EOF
	mkfifo keys
	exec 4<>keys
	background env --default-signal=INT script -qfec 'exec perf2json --meta -o out -e dummy:u -- sh cleaner' /dev/null <keys >screen
	wait_for test -e ready
	printf '\003' >&4
	wait $!
	[[ -e clean ]]
}
