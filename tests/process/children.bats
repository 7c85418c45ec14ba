#!/usr/bin/env bats
# Starting a child, tying its life to its parent's, and signalling its descendants.
# shellcheck disable=SC2016 # sh has its own variables

load ../helpers

@test "a child dies with its parent, and a stranger with a descendant's pid is not signalled" {
	unit child
}

# failing CALL ERRNO STATUS ARG...: runs perf2json with strace making each CALL fail.
failing() {
	need_program strace
	ASAN_OPTIONS=detect_leaks=0 run "-$3" strace -qq -o /dev/null -e "inject=$1:error=$2" \
		"$BUILD/perf2json" "${@:4}"
}

@test "a command that cannot run gets a hint for its case" {
	touch plain
	run -127 perf2json -e dummy:u -- no-such-program
	contains "$output" "cannot run no-such-program" "check its spelling and PATH"
	run -127 perf2json -e dummy:u -- "true 1"
	contains "$output" "no shell splits the command"
	run -126 perf2json -e dummy:u -- ./plain
	contains "$output" "it must be an executable file"
}

@test "a run that cannot get a socket, a process, a thread or ptrace says so, and starts nothing" {
	failing eventfd2 EMFILE 3 -e dummy:u -- touch ran
	contains "$output" "cannot set up signals"
	failing socketpair EMFILE 3 -e dummy:u -- touch ran
	contains "$output" "cannot make a socket for the command"
	failing clone EAGAIN 3 -e dummy:u -- touch ran
	contains "$output" "cannot fork"
	failing clone3 EAGAIN 3 -e dummy:u -- touch ran
	contains "$output" "cannot start a thread" "ulimit"
	failing ptrace EPERM 3 -e mem:workload_global:wu -- perf2json-workload ready ran
	contains "$output" "cannot hold the command at its exec" "--pid"
	failing clone EAGAIN 3 <<<'{"event": "dummy:u", "steps": [{"do": "work", "run": "ready ran"}]}'
	contains "$output" "cannot start the script's runner" "ulimit"
	[[ ! -e ran ]]
}

@test "descendants are ended where there is no pidfd_open" {
	failing pidfd_open ENOSYS 0 -e dummy:u --duration 500ms -- \
		sh -c 'sleep 60 >/dev/null 2>&1 3>&- & echo $! >pid; wait'
	wait_for eval '! grep -qs "^State:.[^Z]" "/proc/$(<pid)/status"'
}
