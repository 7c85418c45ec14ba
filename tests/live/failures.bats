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

@test "an output that cannot be made, or made private, is named" {
	fails 1 "cannot write to missing/lines" -e page-faults:u -o missing/lines
	need_program strace
	install -m 644 /dev/null lines
	AS="failing_calls fchmod EPERM" trace -e dummy:u -o lines -- true
	contains "$(<err)" "other users can read lines"
}

@test "a saved tracepoint that this kernel lacks is refused" {
	need_root
	fails 2 "this kernel has no such event" --tracefs "$ROOT/tests/fuzz/tracefs" -e s:a
}

# unmounted TYPE[,TYPE...] COMMAND...: in a mount namespace without those file systems.
unmounted() {
	# shellcheck disable=SC2016
	unshare --mount sh -c 'umount -a -l -t "$0" 2>/dev/null; exec "$@"' "$@"
}

@test "a machine without cgroups or tracefs is told what it needs" {
	need_root
	need_program strace
	AS="unmounted cgroup,cgroup2" fails 3 "mount a hierarchy first" -e dummy -G none
	AS="unmounted tracefs,debugfs strace -f -qq -o /dev/null -e inject=fsopen:error=ENODEV" \
		ASAN_OPTIONS=detect_leaks=0 fails 3 CONFIG_EVENT_TRACING -e sched:sched_switch
}

@test "a probe that tracefs will not take is refused, with the file or the definition" {
	need_root
	need_pmu uprobe
	need_program strace
	# shellcheck disable=SC2016
	local probe='uprobe:perf2json-workload:workload_function $arg1'
	AS="failing_calls openat EROFS -P uprobe_events" fails 3 "cannot write uprobe_events in tracefs" -e "$probe"
	AS="failing_calls fcntl ENOLCK -P /uprobe_events -P /sys/kernel/tracing/uprobe_events" \
		fails 3 "cannot lock uprobe_events in tracefs" -e "$probe"
	AS="failing_calls write EIO -P /uprobe_events -P /sys/kernel/tracing/uprobe_events" \
		fails 3 "the kernel cannot probe" -e "$probe"
	contains "$(<err)" "the definition was: p:perf2json"
}
