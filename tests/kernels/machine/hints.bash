# shellcheck shell=bash disable=SC2034
# Hints that take a kernel of a certain age, or a change to the machine, to follow.
GUESTS="6.12"

test_the_hint_for_sched_process_exit_on_a_command_gives_the_sample() {
	trace -e sched:sched_process_exit -- perf2json-workload calls 0
	[[ ! -s out ]] || skip "this kernel fires it before it takes the events off"
	keys=$(<err)
	contains "$keys" "takes a task's events off"
	echo "{\"event\": \"sched:sched_process_exit\", ${keys#*instead: }}" >request
	trace -f request -- perf2json-workload calls 0
	equal "$(grep -c '"comm":"perf2json-workl"' out)" 1
}

pristine_test_the_command_advised_for_a_cgroup2_tree_without_controllers_works() {
	mkdir -p /sys/fs/cgroup/a/b
	trace_exits 3 -e cs -G a/b -d 0.01
	advice=$(sed -n 's/.*enable any one: //p' err)
	equal "$advice" "echo +pids > /sys/fs/cgroup/cgroup.subtree_control"
	trace doctor --text
	contains "$(<out)" "no   cgroups" "$advice"
	eval "$advice"
	trace -e cs -G a/b -d 0.01
	trace doctor --text
	contains "$(<out)" "yes  cgroups"
}

# Later kernels read the user's memory without being told.
test_a_path_matches_with_or_without_ustring() {
	request='{"event": "syscalls:sys_enter_openat", "filter": "filename == \"/dev/null\""}'
	trace -- cat /dev/null <<<"$request"
	equal "$(grep -c PERF_RECORD_SAMPLE out)" 1
	trace -- cat /dev/null <<<"${request/filename/filename.ustring}"
	equal "$(grep -c PERF_RECORD_SAMPLE out)" 1
}

test_an_event_probe_gives_nothing_and_says_so() {
	mount -t tracefs none /sys/kernel/tracing
	echo "e:hints/seek syscalls.sys_enter_lseek at=\$offset:u64" >>/sys/kernel/tracing/dynamic_events
	trace -e hints:seek -- perf2json-workload calls 3
	equal "$(<out)" ""
	contains "$(<err)" "event probe" "or use $LSEEK"
}

test_doctor_reports_a_probe_without_an_owner_until_the_next_run() {
	mount -t tracefs none /sys/kernel/tracing
	start -e "kprobe:vfs_read n=\$arg3:u64" -- sleep 600
	trace doctor
	contains "$(<out)" '"stale_probes":[]'
	stop
	echo "p:perf2json_000000000abc/left vfs_read" >>/sys/kernel/tracing/kprobe_events
	echo "p:other/tool vfs_read" >>/sys/kernel/tracing/kprobe_events
	trace doctor
	contains "$(<out)" '"stale_probes":["perf2json_000000000abc/left"]'
	trace doctor --text
	contains "$(<out)" "was killed" perf2json_000000000abc/left
	trace -e dummy -- true
	trace doctor
	contains "$(<out)" '"stale_probes":[]'
}

lockdown_test_lockdown_is_named_as_the_cause_and_what_is_advised_works() {
	trace_exits 3 -e kprobe:vfs_read -- true
	contains "$(<err)" "locked down" "use a tracepoint or a uprobe"
	trace -e uprobe:perf2json-workload:workload_function -e "$LSEEK" -- perf2json-workload call 2 calls 3
	equal "$(grep -c PERF_RECORD_SAMPLE out)" 5
	request='{"config": "page-faults", "sample_period": 1, "sample_type": "REGS_INTR", "sample_regs_intr": 1}'
	trace_exits 3 -- true <<<"$request"
	contains "$(<err)" "locked down" "use PERF_SAMPLE_REGS_USER"
	request=${request/INTR/USER}
	trace -n 1 -- true <<<"${request/intr/user}"
	contains "$(<out)" regs_user
	trace doctor --text
	contains "$(<out)" "EPERM: the kernel is locked down"
	[[ $(<out) != *sudo* ]]
}

test_a_callchain_that_can_overflow_a_record_gets_a_warning() {
	echo 9000 >"$SYSCTL/perf_event_max_stack"
	trace explain -- true <<<'{"config": "page-faults", "sample_period": 1, "sample_type": "CALLCHAIN"}'
	contains "$(<err)" "overflows the 16-bit size of a record"
}

test_two_units_of_one_name_are_told_apart_by_their_paths() {
	mkdir -p /sys/fs/cgroup/{one,two}/twin.service
	trace_exits 2 explain -e cs -G twin
	contains "$(<err)" '2 units are named "twin"' one/twin.service two/twin.service
	rmdir /sys/fs/cgroup/{one,two}/{twin.service,}
}
