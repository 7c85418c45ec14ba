# shellcheck shell=bash disable=SC2154 # machine.bash sets $tracer
# Tracing the whole system: every CPU, CPUs that go offline, and cgroups.

test_a_numeric_tracepoint_with_no_target_traces_every_CPU() {
	local id
	id=$(perf2json describe "$LSEEK" | jq .id)
	start <<-EOF
		{"attr": {"type": "PERF_TYPE_TRACEPOINT", "config": $id, "sample_period": 1,
		          "sample_type": ["PERF_SAMPLE_IP", "PERF_SAMPLE_RAW"], "wakeup_events": 1}}
	EOF
	perf2json-workload pin 0 calls 10 pin 1 calls 10 pin 2 calls 10
	stop
	query "$SAMPLES"' | map(select(.raw.fd == 4294967295)) | [length, (map(keys) | unique)]' \
		'[30,[["ip","raw"]]]'
}

test_a_run_says_that_it_watches_the_whole_machine_unless_that_was_asked_for() {
	local flags
	for flags in "-e $LSEEK" stat "trace -e lseek" --pair=offcpu; do
		# shellcheck disable=SC2086
		perf2json $flags -d 10ms >out 2>err </dev/null
		[[ $(grep -c 'the whole machine is watched' err) == 1 ]]
		# shellcheck disable=SC2086
		perf2json $flags -a -d 10ms >out 2>err
		[[ $(<err) != *'whole machine'* ]]
	done
}

test_tracing_every_write_does_not_feed_on_itself() {
	start -e syscalls:sys_enter_write
	echo hello >file
	sleep 0.5
	stop
	query "$SAMPLES | [any(.pid == $BASHPID), any(.pid == $tracer), length < 20]" '[true,false,true]'
}

test_include_self_shows_the_tracer_its_own_writes() {
	perf2json --meta --include-self -n 5 -e syscalls:sys_enter_write >out &
	until [[ -s out ]]; do sleep 0.1; done
	wait $!
	query "$SAMPLES | any(.pid == $!)" true
}

test_symbols_cover_processes_from_before_and_after_the_start() {
	local earlier
	echo 2 >"$SYSCTL/randomize_va_space"
	perf2json-workload name earlier ready waiting await go call 3 &
	earlier=$!
	until [[ -e waiting ]]; do sleep 0.1; done
	start --all --symbols -e uprobe:perf2json-workload:workload_function
	touch go
	wait $earlier
	perf2json-workload name later threads 2 call 2
	stop
	query "$SAMPLES"' | group_by(.comm) | map([.[0].comm, length, (map(.symbol.name) | unique[])])' \
		'[["earlier",3,"workload_function"],["later",4,"workload_function"]]'
	query 'map(.type | select(startswith("PERF_RECORD_"))) | unique' '["PERF_RECORD_SAMPLE"]'
}

test_the_online_CPUs_may_have_a_gap() {
	local calls="perf2json-workload pin 0 calls 10 pin 2 calls 10" target
	offline 1
	for target in "" --all "--all --cpu 0,2"; do
		# shellcheck disable=SC2086
		perf2json $target -e "$LSEEK" -- $calls >out
		query "$SAMPLES"' | map(select(.raw.offset == 9).cpu)' '[0,2]'
	done
}

test_an_offline_CPU_is_refused_by_name() {
	offline 1
	if perf2json --all --cpu 0-2 -e "$LSEEK" -- true 2>err; then false; fi
	contains "$(<err)" "CPU 1"
}

test_a_cgroup_event_covers_the_cgroup_and_those_below_it() {
	local cgroup count=0
	mkdir -p /sys/fs/cgroup/{inside/below,outside}
	start --cgroup /sys/fs/cgroup/inside -e "$LSEEK"
	for cgroup in inside inside/below outside; do
		(
			echo 0 >/sys/fs/cgroup/$cgroup/cgroup.procs
			exec perf2json-workload calls $((10 << count))
		)
		count=$((count + 1))
	done
	stop
	query "$SAMPLES"' | map(select(.raw.fd == 4294967295)) | group_by(.pid) | map(length)' '[10,20]'
}

# A task frozen through cgroup v1 outlasts SIGKILL, like one that a broken kernel holds.
test_a_task_that_cannot_be_killed_does_not_hold_up_the_next_check() {
	mkdir freezer
	mount -t cgroup -o freezer cgroup freezer 2>/dev/null || skip "needs the cgroup v1 freezer"
	mkdir freezer/cold
	trap 'echo THAWED >freezer/cold/freezer.state' EXIT
	cat >c.json <<-'EOF'
		{"event": "dummy", "expect": [{"that": "first", "jq": "true"}], "command": ["sh", "-ec",
		 "cd freezer/cold; sleep 600 & echo $! >tasks; echo FROZEN >freezer.state; until grep -q FROZEN freezer.state; do :; done"]}
		{"event": "dummy", "expect": [{"that": "second", "jq": "true"}], "command": ["true"]}
	EOF
	contains "$(perf2json check c.json)" "2 passed"
	equal "$(wc -l <freezer/cold/tasks)" 1
}
