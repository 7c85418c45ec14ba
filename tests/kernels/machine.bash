# shellcheck shell=bash
# Tests that change the machine, and so run only in a guest. Each test_* function
# runs under `set -e` in an empty directory, and reset_machine undoes its changes.

[[ $PPID == 1 && -e /machine.bash ]] || {
	echo "$0: this runs only inside a guest of tests/kernels/run" >&2
	exit 2
}

PARANOID_AT_BOOT=$1
SYSCTL=/proc/sys/kernel
CPU1=/sys/devices/system/cpu/cpu1/online
LSEEK=syscalls:sys_enter_lseek
SAMPLES='map(select(.type == "PERF_RECORD_SAMPLE").sample)'
SKIPPED=77

reset_machine() {
	echo 2 >$SYSCTL/perf_event_paranoid
	echo 516 >$SYSCTL/perf_event_mlock_kb
	echo 1 >$CPU1
	umount /sys/kernel/tracing /sys/kernel/debug/tracing /sys/kernel/debug
	rmdir /sys/fs/cgroup/{inside/below,inside,outside} || true
} 2>/dev/null

equal() {
	[[ $1 == "$2" ]] || ! printf '%s\n' "expected: $2" "     got: $1"
}

contains() {
	[[ $1 == *"$2"* ]] || ! printf '%s\n' "expected to find: $2" "in: $1"
}

# query FILTER EXPECTED: on the lines in the file "out".
query() {
	equal "$(jq -cs "$1" out)" "$2"
}

skip() {
	echo "$1"
	exit $SKIPPED
}

as_nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

# start ARG...: perf2json in the background, until its events are live.
start() {
	perf2json --meta "$@" >out 2>err <&0 &
	tracer=$!
	trap 'kill $tracer 2>/dev/null' EXIT
	until [[ -s out ]]; do
		kill -0 $tracer
		sleep 0.1
	done
}

stop() {
	kill -TERM "$tracer"
	wait "$tracer"
	trap - EXIT
}

# ORDINARY USERS

# outcome REQUEST: "ok", or the errno that nobody gets.
outcome() {
	local lines pattern='"errno":"([A-Z]+)"'
	if lines=$(as_nobody perf2json --meta --exact -- true <<<"$1" 2>/dev/null); then
		echo ok
	elif [[ $lines =~ $pattern ]]; then
		echo "${BASH_REMATCH[1]}"
	fi
}

# at_level LEVEL EXPECTED: the outcomes for user mode, kernel mode, a whole CPU and a raw payload.
at_level() {
	local id faults='"config": "PERF_COUNT_SW_PAGE_FAULTS"' user='"exclude_kernel": true'
	id=$(perf2json describe sched:sched_switch | grep -o '"id":[0-9]*')
	echo "$1" >$SYSCTL/perf_event_paranoid
	equal "$({
		outcome "{$faults, $user}"
		outcome "{$faults}"
		outcome "{\"attr\": {$faults, $user}, \"pid\": -1, \"cpu\": 0}"
		outcome "{\"type\": 2, \"config\": ${id#*:}, \"sample_type\": \"RAW\", $user}"
	} | xargs)" "$2"
}

test_paranoid_minus_1_allows_everything() {
	at_level -1 "ok ok ok ok"
}

test_paranoid_0_withholds_raw_tracepoints() {
	at_level 0 "ok ok ok EPERM"
}

test_paranoid_1_withholds_whole_CPUs_too() {
	at_level 1 "ok ok EACCES EPERM"
}

test_paranoid_2_withholds_kernel_mode_too() {
	at_level 2 "ok EACCES EACCES EPERM"
}

test_paranoid_3_withholds_everything_and_the_error_says_why() {
	((PARANOID_AT_BOOT >= 3)) || skip "needs Debian's patch for level 3"
	at_level 3 "EACCES EACCES EACCES EACCES"
	contains "$(as_nobody perf2json -e page-faults -- true 2>&1)" perf_event_paranoid
}

test_exclude_kernel_is_a_default_only_where_the_level_demands_it() {
	local filter='.[0].events[0].attr.exclude_kernel // false'
	as_nobody perf2json explain -e page-faults -- true >out
	query "$filter" true
	echo 1 >$SYSCTL/perf_event_paranoid
	as_nobody perf2json explain -e page-faults -- true >out
	query "$filter" false
}

# Each of the three CPUs brings 17 pages: a ring of 16, and its header.
test_rings_shrink_to_fit_perf_event_mlock_kb() {
	ulimit -l 0
	echo $((17 * 4)) >$SYSCTL/perf_event_mlock_kb
	as_nobody perf2json explain -e page-faults:u -- true >out
	query '.[0] | [.rings, .pages]' '[3,16]'
	as_nobody perf2json -e page-faults:u -- perf2json-workload touch 50 >out
	query 'map(.sample.addr | strings | select(startswith("0x00002000"))) | length' 50
}

test_rings_beyond_perf_event_mlock_kb_are_refused_and_the_error_says_why() {
	ulimit -l 0
	echo $((17 * 4)) >$SYSCTL/perf_event_mlock_kb
	as_nobody perf2json --meta -m 32 -e page-faults:u -- true >out 2>err || equal $? 3
	query 'map(select(.type == "PERF2JSON_ERROR").record | [.stage, .errno])' '[["mmap","EPERM"]]'
	contains "$(<err)" perf_event_mlock_kb
}

test_paranoid_minus_1_lifts_perf_event_mlock_kb() {
	ulimit -l 0
	echo 0 >$SYSCTL/perf_event_mlock_kb
	echo -1 >$SYSCTL/perf_event_paranoid
	as_nobody perf2json -m 256 -e page-faults -- true >out
	query 'length > 0' true
}

# THE WHOLE SYSTEM

test_a_numeric_tracepoint_with_no_target_traces_every_CPU() {
	local id
	id=$(perf2json describe $LSEEK | jq .id)
	start <<-EOF
		{"attr": {"type": "PERF_TYPE_TRACEPOINT", "config": $id, "sample_period": 1,
		          "sample_type": ["PERF_SAMPLE_IP", "PERF_SAMPLE_RAW"], "wakeup_events": 1}}
	EOF
	perf2json-workload pin 0 calls 10 pin 1 calls 10 pin 2 calls 10
	stop
	query "$SAMPLES"' | map(select(.raw.fd == 4294967295)) | [length, (map(keys) | unique)]' \
		'[30,[["ip","raw"]]]'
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

test_a_CPU_that_goes_offline_draws_a_warning() {
	start -e $LSEEK
	perf2json-workload pin 1 calls 10
	echo 0 >$CPU1
	perf2json-workload pin 2 calls 20
	stop
	contains "$(<err)" offline
	query '[any(.type == "PERF2JSON_WARNING" and (.record.message | contains("offline"))),
		('"$SAMPLES"' | map(select(.raw.offset == 9).cpu))]' '[true,[1,2]]'
}

test_a_CPU_that_goes_offline_and_comes_back_draws_a_warning() {
	start -e $LSEEK
	echo 0 >$CPU1
	echo 1 >$CPU1
	perf2json-workload pin 1 calls 10
	stop
	contains "$(<err)" offline
}

test_the_online_CPUs_may_have_a_gap() {
	local calls="perf2json-workload pin 0 calls 10 pin 2 calls 10" target
	echo 0 >$CPU1
	for target in "" --all "--all --cpu 0,2"; do
		# shellcheck disable=SC2086
		perf2json $target -e $LSEEK -- $calls >out
		query "$SAMPLES"' | map(select(.raw.offset == 9).cpu)' '[0,2]'
	done
}

test_an_offline_CPU_is_refused_by_name() {
	echo 0 >$CPU1
	if perf2json --all --cpu 0-2 -e $LSEEK -- true 2>err; then false; fi
	contains "$(<err)" "CPU 1"
}

test_a_cgroup_event_covers_the_cgroup_and_those_below_it() {
	local cgroup count=0
	mkdir -p /sys/fs/cgroup/{inside/below,outside}
	start --cgroup /sys/fs/cgroup/inside -e $LSEEK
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

# TRACEFS

# Tracing works, and leaves the mount table as it was.
trace_by_name() {
	local mounts
	mounts=$(grep -v /sys/kernel/debug/tracing /proc/mounts)
	"$@" perf2json -e $LSEEK -- perf2json-workload calls 3 >out
	query 'map(.sample.raw.offset)' '[0,1,2]'
	equal "$(grep -v /sys/kernel/debug/tracing /proc/mounts)" "$mounts"
}

# Without CAP_SYS_ADMIN, perf2json cannot make a mount of its own, and must find ours.
test_tracefs_is_found_where_it_is_mounted() {
	mount -t tracefs tracefs /sys/kernel/tracing
	trace_by_name setpriv --bounding-set -sys_admin
}

test_tracefs_is_found_inside_debugfs() {
	mount -t debugfs debugfs /sys/kernel/debug
	trace_by_name setpriv --bounding-set -sys_admin
}

test_tracefs_need_not_be_mounted() {
	equal "$(grep -cE 'tracefs|debugfs' /proc/mounts)" 0
	trace_by_name env
}

test_a_user_without_tracefs_is_told_how_to_get_it() {
	as_nobody perf2json -e $LSEEK -- true 2>err || equal $? 3
	contains "$(<err)" "mount -t tracefs"
}

for test in $(compgen -A function test_); do
	title=${test#test_}
	mkdir -m 777 "/tmp/$test"
	(
		set -e
		cd "/tmp/$test"
		"$test"
	) >/tmp/log 2>&1
	case $? in
	0) echo "ok - ${title//_/ }" ;;
	"$SKIPPED") echo "ok - ${title//_/ } # SKIP $(</tmp/log)" ;;
	*)
		echo "not ok - ${title//_/ }"
		cat /tmp/log "/tmp/$test/err" 2>/dev/null | sed 's/^/# /'
		;;
	esac
	reset_machine
done
