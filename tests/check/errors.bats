#!/usr/bin/env bats
# What perf2json check says when a check is malformed, or the machine will not let it run.
# shellcheck disable=SC2016 # sh has its own variables

load ../helpers

# write_check MEMBERS: c.json, a check that passes but for MEMBERS.
write_check() {
	jq -n '{event: "dummy:u", command: ["true"], expect: [{jq: "true"}]} + {'"$1"'}' >c.json
}

# malformed MEMBERS MESSAGE
malformed() {
	write_check "$1"
	run -2 perf2json check c.json
	contains "$output" "$2"
}

# failing CALL ERRNO MESSAGE: c.json fails with MESSAGE when strace makes each CALL fail.
failing() {
	need_program strace
	run failing_calls "$1" "$2" "$BUILD/perf2json" check c.json
	((status)) && contains "$output" "$3"
}

@test "a value of the wrong shape is told the right one" {
	malformed 'requires: {arch: 1}' "a name or an array of names"
	malformed 'requires: {kernel: 6}' "a range such as"
	malformed 'requires: {paranoid: "low"}' "a level such as 2"
	malformed 'requires: {sysctl: []}' "an object such as"
	malformed 'requires: {sysctl: {"kernel/nmi_watchdog": 0}}' "this is no sysctl's name"
	malformed 'expect: [{error: {errno: 22}}]' "the name of an errno"
	malformed 'expect: {}' "an array of expectations"
	malformed 'todo: 1' 'a reason, or {"kernel": RANGE'
	malformed 'setup: {rlimit: 1}' 'an object such as {"memlock": "64K"}'
	malformed 'setup: {capabilities: 1}' 'an array such as ["CAP_PERFMON"]'
	malformed 'setup: {sysctl: 1}' 'an object such as {"kernel.perf_event_paranoid": 1}'
	malformed 'setup: {sysctl: {"kernel.perf_event_paranoid": []}}' "a number or a string"
	malformed 'user: "no-such-user"' 'no user is named "no-such-user"'
}

@test "an operand without a check in it is named" {
	mkdir empty
	echo '[]' >none.json
	echo '[1]' >number.json
	run -2 perf2json check
	contains "$output" "no check was named"
	run -2 perf2json check empty
	contains "$output" "there are no checks in empty"
	run -2 perf2json check none.json number.json
	contains "$output" "there is no check in none.json" "a check, which is an object"
}

@test "a run that cannot be started fails its check, with the cause" {
	write_check ''
	failing memfd_create EMFILE "cannot run the check"
	failing dup2,dup3 EMFILE "cannot redirect"
	failing readlink,readlinkat ENOENT "checks need /proc to be mounted"
}

@test "a run that cannot be handed to its user fails its check, with the cause" {
	need_root
	write_check 'user: 65534'
	failing mkdir,mkdirat ENOSPC "cannot make a directory in"
	failing fchmod EPERM "cannot write"
	failing chown,fchownat EPERM "cannot share"
	failing setuid EPERM "cannot become user 65534"
	write_check 'user: 65534, setup: {capabilities: ["CAP_PERFMON"]}'
	failing capset EPERM "cannot set the capabilities of"

	# A sanitizer cannot start without that call.
	[[ $VARIANT == release ]] || return 0
	write_check 'setup: {rlimit: {memlock: "64K"}}'
	failing prlimit64,setrlimit EPERM "cannot set the limits of"
}

@test "a query that prints without end is stopped" {
	write_check ''
	mkdir bin
	printf '#!/bin/sh\n[ $1 = -cs ] && exec cat /dev/zero\n' >bin/jq # jq itself would take seconds to print that much
	chmod +x bin/jq
	PATH=$PWD/bin:$PATH run -1 perf2json check c.json
	contains "$output" "jq printed more than 256 MiB"
}

@test "an error that no expectation names fails the query beside it" {
	write_check 'command: ["no-such-program"]'
	run -1 perf2json check c.json
	contains "$output" "expected: no such error" "ENOENT at stage exec"
}

@test "a hybrid CPU meets no requirement of a PMU, and a physical one not that of QEMU's" {
	need_root
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	mkdir -p one/cpu two/cpu_{atom,core}
	tee two/cpu_{atom,core}/cpus <<<0 >/dev/null
	write_check 'requires: {pmu: "emulated"}'
	local check='mount --bind "$0" /sys/bus/event_source/devices && perf2json check c.json'
	run -0 unshare -m sh -c "$check" two
	contains "$output" "needs one PMU for all CPUs, not cpu_atom beside cpu_core"
	run -0 unshare -m sh -c "$check" one
	contains "$output" "needs the exact PMU that QEMU emulates"
}
