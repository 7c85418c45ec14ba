#!/usr/bin/env bats
# Refusals and warnings that take an unusual request, or another host.
# shellcheck disable=SC2016 # $PID is perf2json's

load ../helpers

SOFTWARE='type: 1, config: 2, sample_period: 1, exclude_kernel: true'

# says STATUS TEXT REQUEST [ARG...]: REQUEST is in jq's syntax.
says() {
	jq -n "$3" >request
	trace_exits "$1" -f request "${@:4}" -- true
	contains "$(<err)" "$2"
}

@test "refusals that only another host gives" {
	unit other_hosts
}

@test "a ring that cannot be mapped" {
	says 3 "will not map an event that has inherit and cpu -1" "{$SOFTWARE, inherit: 1}" --exact
	[[ $VARIANT == release ]] || return 0
	ulimit -v 600000
	says 3 "rings of 262144 pages" "{$SOFTWARE}" --pages 262144
}

@test "a group whose counts do not fit in a record" {
	says 3 "no longer fit in a record" \
		'[range(700) | {attr: {type: 1, config: 9, exclude_kernel: 1, read_format: "GROUP|ID|LOST"}, group: "g"}]'
}

@test "sigtrap without a task" {
	need_root
	need_kernel 5.13
	says 3 "sigtrap needs a task" '{attr: {type: 1, config: 9, sigtrap: 1, remove_on_exec: 1}, pid: -1}'
}

@test "a breakpoint in an excluded kernel" {
	need_x86
	need_pmu breakpoint
	says 3 "is in the kernel, which is excluded" \
		'{type: 5, bp_type: "W", bp_addr: "0xffffffff81000000", bp_len: 8, exclude_kernel: 1}'
}

@test "a uprobe without a regular file" {
	need_root
	need_pmu uprobe
	says 3 "a uprobe needs a file" '{type: "uprobe"}'
	says 3 "/ is not a regular file" '{type: "uprobe", uprobe_path: "/"}'
}

@test "a record of ftrace's own" {
	need_root
	says 3 "a record of ftrace's own" '{event: "ftrace:bprint"}'
}

@test "enable_on_exec that comes too early or too late" {
	says 0 "whatever --delay says" "{$SOFTWARE, disabled: 1, enable_on_exec: 1}" --delay 1ms
	need_pmu breakpoint
	jq -n '{event: "mem:workload_global:w:u", attr: {disabled: 1, enable_on_exec: 1}}' >request
	trace -f request -- perf2json-workload write 1
	contains "$(<err)" "waits for another"
}

@test "samples that --symbols cannot name" {
	says 0 "no address for --symbols" "{$SOFTWARE, sample_type: \"TID\"}" --symbols
}

@test "a deferred callchain that is never reported" {
	need_kernel 6.19
	says 0 "never reports them" "{$SOFTWARE, sample_type: \"CALLCHAIN\", defer_callchain: 1}"
}

@test "a second filter on one event" {
	need_root
	says 3 "has a filter already" '{event: "syscalls:sys_enter_lseek", filter: "offset == 1",
		steps: [{do: "open"}, {do: "filter", value: "offset == 2"}]}'
}

@test "rings that do not fit in a user's locked memory" {
	need_paranoid_2
	ulimit -l 64
	AS=as_user says 3 "KiB of locked memory" "{$SOFTWARE}" --pages 4096
	contains "$(<err)" "or leave it out, or raise ulimit -l"
}

@test "a user's event that happens only in the kernel" {
	need_paranoid_2
	AS=as_user says 3 "an event that happens only in the kernel" '{type: 1, config: 3, sample_period: 1}'
}

@test "a filter that the kernel cannot take" {
	need_root
	says 3 "the arguments are in syscalls:sys_enter_lseek" '{event: "syscalls:sys_exit_lseek", filter: "offset == 1"}'
	says 3 "the text has 256 bytes" '{event: "sched:sched_process_exec", filter: "filename == \"\("a" * 256)\""}'
	says 3 "has a filter already" '{event: "syscalls:sys_enter_lseek", filter: "fd == 1", steps: [{do: "filter", value: "fd == 2"}]}'
	trace_exits 2 explain -a -e syscalls:sys_enter_lseek --filter 'common_pid == $PID'
	contains "$(<err)" 'the filter has $PID, but there is no command'
}

@test "a pid namespace, whose pids are not the kernel's or not those of /proc" {
	need_root
	unshare -pf --mount-proc true || skip "needs pid namespaces"
	AS='unshare -pf --mount-proc' says 0 "filters take global pids, which differ" \
		'{event: "syscalls:sys_enter_lseek", filter: "common_pid == 2"}'
	AS='unshare -pf --mount-proc' says 3 'the one for $PID is unknown' \
		'{event: "syscalls:sys_enter_lseek", filter: "common_pid == $PID"}'
	AS='unshare -pf' trace_exits 3 -e dummy -p 1
	contains "$(<err)" "belongs to another pid namespace" "unshare --mount-proc"
}

@test "a task's own migrations" {
	need_root
	trace explain -e sched:sched_migrate_task -- true
	contains "$(<err)" "misses that task's own migrations"
}

@test "a saved tracefs that the user may not read" {
	mkdir -p saved/events/my/event
	install -m 0 /dev/null saved/events/my/event/format
	AS=as_user trace_exits 3 describe --tracefs saved my:event
	contains "$(<err)" "pass --tracefs DIR with a readable copy"
}

@test "halves of a pair that cannot be joined" {
	need_root
	says 2 "so they cannot be paired" \
		'["enter", "exit"] | map({attr: {config: "syscalls:sys_\(.)_lseek", sample_period: 1, sample_type: "RAW"}})' --pair --exact
}

@test "doctor says what to do when perf_event_open is denied to root" {
	need_root
	need_program strace
	run failing_calls perf_event_open EACCES "$BUILD/perf2json" doctor --text
	contains "$output" "look in the audit log"
}

@test "a refusal that no rule knows is traced to the group, or to a field that perf2json added" {
	AS=preloaded PRELOAD_NO_GROUPS=1 says 3 "opens alone, but not in the group of dummy:u" \
		'["dummy:u", "page-faults:u"] | map({event: ., group: "g"})'
	local on_exec=$((1 << 12))
	AS=preloaded PRELOAD_NO_FLAGS=$on_exec says 3 "remove enable_on_exec, which perf2json added" "{$SOFTWARE}"
	AS=preloaded PRELOAD_NO_FLAGS=$on_exec trace -f request --exact -- true
}

@test "a sound filter that the kernel refuses is named as the user's or as perf2json's" {
	need_root
	local set_filter=0x40082406
	AS=preloaded PRELOAD_FAIL_IOCTL=$set_filter says 3 "refuses the filter, for a reason that perf2json does not know" \
		'{event: "syscalls:sys_enter_lseek", filter: "fd == 1"}'
	AS=preloaded PRELOAD_FAIL_IOCTL=$set_filter trace_exits 3 explain -a -e syscalls:sys_enter_lseek
	contains "$(<err)" "the filter that hides perf2json's own calls" --include-self
	AS=preloaded PRELOAD_FAIL_IOCTL=$set_filter trace explain -a -e syscalls:sys_enter_lseek --include-self
}

@test "a list after pfm: is not cut down to its first event" {
	says 2 "is more than one event" '{event: "pfm:\"cycles,instructions\""}'
}

@test "a filter on a probe's array of bytes is told to fetch a string" {
	need_root
	need_pmu uprobe
	says 3 "keeps s as an array of bytes" \
		'{event: "uprobe:perf2json-workload:workload_function s=+0($arg1):char[8]", filter: "s == \"a\""}'
	contains "$(<err)" :string
}
