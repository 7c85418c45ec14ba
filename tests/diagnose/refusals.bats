#!/usr/bin/env bats
# Never a bare EINVAL: each refusal names its fields, its cause on this host, and a fix.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

LSEEK=syscalls:sys_enter_lseek
SOFTWARE='type: 1, config: 2, sample_period: 1, exclude_kernel: true'
BREAKPOINT='type: 5, bp_type: "W", bp_addr: 4096, bp_len: 8, exclude_kernel: true'

# refused REQUEST "STAGE ERRNO FIELD" TEXT...: REQUEST is in jq's syntax, and runs on $TARGET.
refused() {
	local words
	read -ra words <<<"${TARGET:--- touch ran}"
	jq -n "$1" >request
	trace_exits 3 --meta -f request "${words[@]}"
	[[ ! -e ran ]]
	results 'meta("ERROR") | map([.stage, .errno, .fields[0] // "-"] | join(" ")) | join(",")' "\"$2\""
	results 'meta("ERROR")[0].hint | length > 5' true
	contains "$(<err)" "${@:3}"
}

sysctl_value() {
	cat "/proc/sys/kernel/perf_event_$1"
}

@test "a size that is too small or too large" {
	refused "{$SOFTWARE, size: 63}" "open E2BIG size" "size is 63" "attr has"
	refused "{$SOFTWARE, size: 70000}" "open E2BIG size" "size is 70000"
}

@test "reserved bits" {
	refused '{type: 1, flags: "0x8000000000000020"}' "open EINVAL flags" 0x8000000000000000
	refused "{$SOFTWARE, __reserved_2: 1}" "open EINVAL __reserved_2" reserved
	refused "{$SOFTWARE, aux_action: 8}" "open EINVAL aux_action" 0x8
}

@test "unknown bits in a mask" {
	refused "{$SOFTWARE, sample_type: \"IP|0x4000000\"}" "open EINVAL sample_type" 0x4000000
	refused "{$SOFTWARE, read_format: 64}" "open EINVAL read_format" 0x40
}

@test "AUX actions on a software event" {
	need_kernel 6.13
	refused "{$SOFTWARE, aux_start_paused: 1}" "open EOPNOTSUPP aux_start_paused" "AUX area"
	refused "{$SOFTWARE, aux_pause: 1}" "open EINVAL aux_pause" "AUX area"
	refused "{$SOFTWARE, aux_resume: 1}" "open EINVAL aux_resume" "AUX area"
}

@test "inherit with SAMPLE_READ and no TID" {
	need_kernel 6.12
	refused "{$SOFTWARE, inherit: 1, sample_type: \"READ\"}" "open EINVAL sample_type" PERF_SAMPLE_TID
}

@test "a hardware event without a PMU, and a type that was left out" {
	need_no_counters
	refused '{type: "hardware", exclude_kernel: 1}' "open ENOENT type" "no hardware counters" cpu-clock
	refused '{config: 2, exclude_kernel: 1}' "open ENOENT type" "type was left out"
}

@test "an unknown software event, PMU or tracepoint id" {
	refused "{$SOFTWARE, config: 99}" "open ENOENT config" "no software event 99"
	refused "{$SOFTWARE, type: 9999}" "open ENOENT type" "type 9999"
	refused "{$SOFTWARE, type: 2, config: 65000}" "open EINVAL config" "no tracepoint with id 65000"
}

@test "a branch stack on a software event, or with no kind of branch" {
	refused "{$SOFTWARE, sample_type: \"BRANCH_STACK\", branch_sample_type: \"ANY|USER\"}" \
		"open EOPNOTSUPP sample_type" "records branches"
	refused "{$SOFTWARE, sample_type: \"BRANCH_STACK\"}" "open EINVAL branch_sample_type" ANY
}

@test "a callchain deeper than the sysctl" {
	refused "{$SOFTWARE, sample_type: \"CALLCHAIN\", exclude_callchain_kernel: 1, sample_max_stack: 60000}" \
		"open EOVERFLOW sample_max_stack" "perf_event_max_stack is $(sysctl_value max_stack)"
}

@test "a user stack of a bad size" {
	refused "{$SOFTWARE, sample_type: \"STACK_USER\", sample_stack_user: 100}" \
		"open EINVAL sample_stack_user" "is 100" "use 104"
	refused "{$SOFTWARE, sample_type: \"STACK_USER\", sample_stack_user: 65536}" \
		"open EINVAL sample_stack_user" "use 65"
}

@test "register masks that are empty, or have DS or XMM" {
	need_x86
	refused "{$SOFTWARE, sample_type: \"REGS_USER\"}" "open EINVAL sample_regs_user" empty
	refused "{$SOFTWARE, sample_type: \"REGS_INTR\", sample_regs_intr: \"ax|ds|es\"}" \
		"open EINVAL sample_regs_intr" "has ds, es,"
	refused "{$SOFTWARE, sample_type: \"REGS_INTR\", sample_regs_intr: \"0x300000001\"}" \
		"open EOPNOTSUPP sample_regs_intr" "bit 32, bit 33"
}

@test "fields that exclude or need one another" {
	refused "{$SOFTWARE, sample_type: \"WEIGHT|WEIGHT_STRUCT\"}" "open EINVAL sample_type" WEIGHT_STRUCT
	refused "{$SOFTWARE, sigtrap: 1}" "open EINVAL sigtrap" remove_on_exec
	refused "{$SOFTWARE, remove_on_exec: 1, enable_on_exec: 1}" "open EINVAL remove_on_exec" enable_on_exec
	refused "{$SOFTWARE, inherit_thread: 1}" "open EINVAL inherit_thread" '"inherit": true'
}

@test "a period with bit 63, and a frequency above the sysctl" {
	refused "{$SOFTWARE, sample_period: \"0x8000000000000001\"}" "open EINVAL sample_period" "bit 63"
	refused '{config: "cpu-clock", exclude_kernel: 1, sample_freq: 1e8}' "open EINVAL sample_freq" \
		"perf_event_max_sample_rate is $(sysctl_value max_sample_rate)"
}

@test "clocks that a tracepoint cannot use, and one that size cuts off" {
	need_root
	for clock in REALTIME BOOTTIME TAI; do
		refused "{event: \"$LSEEK\", attr: {clockid: \"$clock\"}}" "open EINVAL clockid" CLOCK_$clock
	done
	refused "{event: \"$LSEEK\", attr: {clockid: 1, size: 80}}" "open EINVAL size" "size 80 cuts clockid"
	refused "{$SOFTWARE, clockid: 99}" "open EINVAL clockid" "clock 99"
}

@test "sampling on msr/tsc/" {
	need_root
	[[ -d /sys/bus/event_source/devices/msr ]] || skip "needs the msr PMU"
	refused '{event: "msr/tsc/", attr: {sample_period: 1000}}' "open EINVAL sample_period" "count but not sample"
	refused '"msr/tsc/u"' "open EINVAL exclude_kernel" "cannot tell one CPU mode"
}

@test "tracepoints that refuse sampling" {
	need_root
	need_x86
	refused '"irq_vectors:irq_work_exit"' "open EPERM sample_period" "may not be sampled"
	jq -n '"ftrace:function"' >request
	trace_exits 3 --meta -f request -- true
	results 'meta("ERROR")[0] | [.errno, (.fields | length)]' '["EINVAL",1]'
	contains "$(<err)" "ftrace:function"
}

@test "members that disagree with their group" {
	refused "[{attr: {$SOFTWARE, inherit: 1}, group: \"g\"}, {attr: {$SOFTWARE}, group: \"g\"}]" \
		"open EINVAL inherit" "leads the group"
	refused "[{attr: {$SOFTWARE}, group: \"g\"}, {attr: {$SOFTWARE, pinned: 1}, group: \"g\"}]" \
		"open EINVAL pinned" "only the leader"
	refused "{unordered: 1, events: [{attr: {$SOFTWARE, clockid: 1}, group: \"g\"}, {attr: {$SOFTWARE, clockid: 4}, group: \"g\"}]}" \
		"open EINVAL clockid" "clock differs"
}

@test "breakpoints: a fifth, read-only, misaligned, or of a bad length" {
	need_x86
	refused "[range(5) | {$BREAKPOINT, bp_addr: (4096 + 8 * .)}]" "open ENOSPC type" "debug registers" 0x1020
	refused "{$BREAKPOINT, bp_type: \"R\"}" "open EINVAL bp_type" "use RW"
	refused "{$BREAKPOINT, bp_addr: 4099}" "open EINVAL bp_addr" "0x1003 is not a multiple of bp_len 8"
	refused "{$BREAKPOINT, bp_len: 3}" "open EINVAL bp_len" "3 bytes"
	refused "{$BREAKPOINT, bp_type: \"X\", bp_len: 1}" "open EINVAL bp_len" "execution"
	refused "{$BREAKPOINT, bp_type: 0}" "open EINVAL bp_type" "bp_type is 0"
}

@test "uprobes: a missing file, and an offset past its end" {
	need_root
	refused '{type: "uprobe", uprobe_path: "/no/such/file"}' "open ENOENT uprobe_path" /no/such/file
	refused '{type: "uprobe", uprobe_path: "/bin/true", probe_offset: "0x7000000"}' \
		"open EINVAL probe_offset" "past the $(stat -Lc %s /bin/true | xargs printf 0x%x) bytes"
}

@test "targets: an absent CPU, process or cgroup, and a zombie" {
	refused "{attr: {$SOFTWARE}, cpu: 60000}" "open EINVAL cpu" "online CPUs are $(</sys/devices/system/cpu/online)"
	refused "{attr: {$SOFTWARE}, pid: 2147483000}" "open ESRCH pid" "no process 2147483000"
	refused "{attr: {$SOFTWARE}, cgroup: \"no/such\"}" "open ENOENT cgroup" 'no cgroup "no/such"'
	background sh -c 'sleep 0.1 & echo $! >zombie; exec sleep 600'
	wait_for sh -c 'grep -q "State:.Z" "/proc/$(cat zombie)/status"'
	refused "{attr: {$SOFTWARE}, pid: $(<zombie)}" "open ESRCH pid" zombie
}

@test "a cgroup without the perf_event controller" {
	need_root
	other=$(awk '$3 == "cgroup" && $4 !~ /perf_event/ { print $2; exit }' /proc/mounts)
	[[ $other ]] || skip "needs a version 1 cgroup hierarchy"
	refused "{attr: {$SOFTWARE}, cgroup: \"$other\"}" "open ENOENT cgroup" "without the perf_event controller"
}

@test "filters: an unknown field, bad syntax, empty, and on a software event" {
	need_root
	refused "{event: \"$LSEEK\", filter: \"fd == 1 && ofset > 2\"}" "filter EINVAL filter" \
		'"ofset"' 'did you mean "offset"?' "fd, offset, whence"
	refused "{event: \"$LSEEK\", filter: \"fd = 1\"}" "filter EINVAL filter" "cannot parse" "FIELD OP VALUE"
	refused "{event: \"$LSEEK\", filter: \"(fd == 1\", fallback: \"dummy\"}" "filter ENOENT filter" "a ( too many"
	refused "{event: \"$LSEEK\", filter: \"fd == 1)\"}" "filter EPERM filter" "a ) too many"
	refused "{event: \"$LSEEK\", filter: \"comm == 'a\"}" "filter ESRCH filter" "never closes"
	refused "{event: \"$LSEEK\", filter: \"\"}" "filter EINVAL filter" "is empty"
	refused "{event: \"$LSEEK\", filter: \"offset == SEEK_SET\"}" "filter EINVAL filter" "offset is a number"
	refused '{event: "sched:sched_switch", filter: "prev_comm > 3"}' "filter EINVAL filter" "prev_comm is text"
	refused "{attr: {$SOFTWARE}, filter: \"a == 1\"}" "filter EINVAL filter" "only tracepoints"
}

@test "more fds than the hard limit" {
	jq -n '[range(100) | "dummy:u"]' >request
	run -3 as_user sh -c 'ulimit -n 50; perf2json -f request -- true'
	contains "$output" "hard limit (RLIMIT_NOFILE) is 50" "ulimit -Hn"
}

@test "a cause that no rule knows is found by leaving out one field at a time" {
	need_root
	[[ -d /sys/bus/event_source/devices/msr ]] || skip "needs the msr PMU"
	refused '{type: "msr", exclude_idle: true, read_format: "ID"}' "open EINVAL exclude_idle" "opens without it"
	refused '{type: "msr", config: 999}' "open EINVAL type" "does not know"
}

@test "or one mask bit at a time" {
	AS=preloaded PRELOAD_NO_FORMAT_LOST=1 refused "{$SOFTWARE, read_format: \"ID|LOST|GROUP\"}" \
		"open EINVAL read_format" "remove PERF_FORMAT_LOST in read_format"
}

@test "an ordinary user: the kernel, callchains, physical addresses and namespaces" {
	need_paranoid_2
	AS=as_user refused '{config: "dummy"}' "open EACCES exclude_kernel" "perf_event_paranoid is 2" '"exclude_kernel": true'
	AS=as_user refused '"page-faults:k"' "open EACCES exclude_kernel" "with :u"
	AS=as_user refused "{$SOFTWARE, sample_type: \"PHYS_ADDR\"}" "open EACCES sample_type" PHYS_ADDR
	AS=as_user refused "{$SOFTWARE, namespaces: 1}" "open EACCES namespaces" CAP_PERFMON
	need_kernel 6.19
	AS=as_user refused "{$SOFTWARE, sample_type: \"CALLCHAIN\"}" "open EACCES exclude_callchain_kernel" "kernel frames"
}

@test "an ordinary user: probes, whole CPUs and another user's process" {
	need_paranoid_2
	need_root
	hold HOLD calls 0
	AS=as_user refused '{type: "uprobe", uprobe_path: "/bin/true", exclude_kernel: 1}' "open EACCES type" CAP_SYS_ADMIN
	AS=as_user TARGET='-d 1' refused "{$SOFTWARE}" "open EACCES pid" "whole CPUs" "perf_event_paranoid=0"
	AS=as_user TARGET="-p $target" refused "{$SOFTWARE}" "open EACCES pid" "belongs to user 0"
}

@test "an ordinary user: payloads other than system calls', and filters" {
	need_paranoid_2
	need_root
	ids=$(perf2json list sched:sched_switch $LSEEK | jq -sc 'map(.id)')
	AS=as_user refused "{$SOFTWARE, type: 2, config: ${ids}[0], sample_type: \"RAW\"}" "open EPERM sample_type" "paranoid=-1"
	need_kernel 6.19
	AS=as_user refused "{attr: {$SOFTWARE, type: 2, config: ${ids}[1]}, filter: \"fd == 1\"}" "filter EACCES filter" privileged
}

@test "missing tracefs, unreadable tracefs and a misspelt name are three different messages" {
	need_root
	as_user true
	mkdir mount
	unshare --mount sh -c 'grep -E " (trace|debug)fs " /proc/mounts | cut -d" " -f2 | sort -r | xargs -r umount
		try="setpriv --reuid=65534 --regid=65534 --clear-groups .bin/perf2json -e sched:sched_switch -- true"
		$try 2>missing; echo $? >>missing
		mount -t tracefs none mount
		$try 2>unreadable; echo $? >>unreadable'
	contains "$(<missing)" "tracefs is not mounted" "mount -t tracefs" $'\n3'
	contains "$(<unreadable)" "may not read it" --tracefs $'\n3'
	trace_exits 2 -e sched:sched_swich -- true
	contains "$(<err)" 'did you mean "sched:sched_switch"?'
	trace_exits 2 -e sched_switch -- true
	contains "$(<err)" 'did you mean "sched:sched_switch"?'
}
