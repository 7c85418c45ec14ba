#!/usr/bin/env bats
# Failures while a run is being set up: each names its cause, and the command never runs.
# shellcheck disable=SC2154

load ../helpers

# fails STATUS PART ARG...: a run with those arguments fails with PART in its message.
fails() {
	trace_exits "$1" "${@:3}" -- touch ran
	contains "$(<err)" "$2"
	[[ ! -e ran ]] || fail "the command ran"
}

@test "an ioctl that fails is named" {
	AS=preloaded PRELOAD_FAIL_IOCTL=0x80082407 fails 3 "cannot get the event's id" -e page-faults:u
	AS=preloaded PRELOAD_FAIL_IOCTL=0x2405 fails 3 "cannot share a ring" -e page-faults:u
	AS=preloaded PRELOAD_FAIL_IOCTL=0x2400 trace_exits 3 -e page-faults:u --delay 1ms -- sleep 30
	contains "$(<err)" "cannot enable it"
}

@test "running out of fds at any point of the start is a clean error" {
	local limit status
	hold HOLD
	for limit in {4..12}; do
		status=0
		prlimit --nofile="$limit" perf2json -e page-faults:u --pid "$target" --duration 1ms \
			>out 2>>errors 3>&- 4>&- || status=$?
		((status == 0 || status == 3)) || fail "status $status with $limit fds" "$(<errors)"
	done
	contains "$(<errors)" "cannot make an eventfd" "cannot make an epoll descriptor"
}

@test "a variable needs exactly one process to be looked up in" {
	need_root
	need_pmu breakpoint
	hold HOLD
	local first=$target
	hold HOLD
	trace_exits 2 -e mem:workload_global/8:w:u --pid "$first,$target" --duration 1ms
	contains "$(<err)" "workload_global has a different address in each process"
	trace_exits 2 explain -e mem:workload_global/8:w:u -C 0
	contains "$(<err)" "there is no program to look for workload_global in"
}

@test "--append without a file is refused" {
	fails 2 "--append needs a file" --append -e page-faults:u
}
