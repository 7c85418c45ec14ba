# shellcheck shell=bash disable=SC2034,SC2154
# A run on a machine that changes under it, or that a request could harm.
GUESTS="6.12"

# cpu_ticks PID: the CPU time of its first thread, in hundredths of a second.
cpu_ticks() {
	local fields
	read -ra fields <"/proc/$1/task/$1/stat"
	echo $((fields[13] + fields[14]))
}

test_a_request_that_wakes_itself_does_not_starve_a_bystander() {
	local event before
	offline 1 2
	for event in cs timer:hrtimer_start; do
		start -a -m 64 -d 1h <<<"{\"event\": \"$event\", \"attr\": {\"wakeup_events\": 1}}"
		before=$(cpu_ticks "$tracer")
		perf2json-workload spin 300

		# The bystander took 30 ticks. The margin is for a host that is busy.
		(($(cpu_ticks "$tracer") - before < 120))
		stop
	done
}

test_throttling_draws_a_warning_with_its_cause() {
	echo 1000 >/proc/sys/kernel/perf_event_max_sample_rate
	trace -- perf2json-workload spin 100 <<<'{"config": "cpu-clock", "sample_period": 200000}'
	contains "$(<err)" throttled "perf_event_max_sample_rate (1000 " "raise sample_period"
}

test_a_sample_whose_size_wraps_round_does_not_exhaust_memory() {
	# The kernel copies no more than lies above the stack pointer, which is little without this.
	echo 2 >"$SYSCTL/randomize_va_space"
	ulimit -v 200000
	trace_exits 4 --meta --strict --pages 16 -- perf2json-workload touch 20 <<-EOF
		{"config": "page-faults", "sample_period": 1, "sample_type": "IP|TID|STACK_USER|REGS_INTR",
		 "sample_stack_user": 65528, "sample_regs_intr": "ax|bx|sp|ip"}
	EOF
	contains "$(<err)" "impossible size"
	contains "$(tail -n 1 out)" '"lost_uncounted":true'
}

# calls_in CGROUP N
calls_in() {
	(
		echo 0 >"/sys/fs/cgroup/$1/cgroup.procs"
		exec perf2json-workload calls "$2"
	)
}

test_systemd_units_name_cgroups_and_each_has_its_count() {
	mkdir -p /sys/fs/cgroup/{system.slice/{web,db}.service,user.slice/user-1.slice/web.service}
	start -G web,db.service,system.slice --per cgroup <<<"{\"config\": \"$LSEEK\"}"
	calls_in system.slice/web.service 10
	calls_in system.slice/db.service 20
	calls_in user.slice/user-1.slice/web.service 40
	stop
	query '[(map(select(.record.cgroup).record | {(.cgroup): .value}) | add), last.record.events[0].count]' \
		'[{"system.slice":30,"db.service":20,"web":10},30]'
}

test_a_script_is_told_of_a_CPU_that_went_and_came_back() {
	echo '{"event": "'"$LSEEK"'", "pid": -1, "steps": [{"do": "start"}, {"do": "wait"}]}' >request
	trace_exits 4 --strict -f request -- sh -c "echo 0 >$CPUS/cpu1/online; echo 1 >$CPUS/cpu1/online"
	contains "$(<err)" "CPU 1"
}

test_a_script_and_its_recording_are_told_of_throttling() {
	echo 1000 >"$SYSCTL/perf_event_max_sample_rate"
	echo '{"config": "cpu-clock", "sample_period": 200000, "sample_type": "IP"}' >attr
	echo "{\"attr\": $(<attr), \"steps\": [{\"do\": \"work\", \"run\": \"spin 300\"}]}" >request
	trace -f request
	contains "$(<err)" throttled
	trace -f attr --format perf.data -o perf.data -- perf2json-workload spin 300
	trace decode perf.data
	contains "$(<err)" throttled
}

test_two_events_that_sample_the_same_faults_each_keep_their_own() {
	local events=(-e page-faults/name=plain/u -e 'page-faults/name=stacks,call-graph=fp/u' -e page-faults/name=last/u)
	local counts='map(select(.sample.addr // "" | startswith("0x00002000")).event) | group_by(.) | map([first, length])'
	local wanted='[["last",50],["plain",50],["stacks",50]]'

	trace --strict "${events[@]}" -- perf2json-workload touch 50
	query "$counts" "$wanted"
	trace --strict "${events[@]}" -o faults.data -- perf2json-workload touch 50
	trace decode --strict faults.data
	query "$counts" "$wanted"
}
