# shellcheck shell=bash
# What an ordinary user may do at each level of perf_event_paranoid and perf_event_mlock_kb.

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
	echo "$1" >"$SYSCTL/perf_event_paranoid"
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
	[[ $(<"$SYSCTL/version") == *Debian* ]] || skip "needs Debian's patch for level 3"
	at_level 3 "EACCES EACCES EACCES EACCES"
	contains "$(as_nobody perf2json -e page-faults -- true 2>&1)" perf_event_paranoid
}

test_exclude_kernel_is_a_default_only_where_the_level_demands_it() {
	local filter='.[0].events[0].attr.exclude_kernel // false'
	as_nobody perf2json explain -e page-faults -- true >out
	query "$filter" true
	echo 1 >"$SYSCTL/perf_event_paranoid"
	as_nobody perf2json explain -e page-faults -- true >out
	query "$filter" false
}

# Each of the three CPUs brings 17 pages: a ring of 16, and its header.
test_rings_shrink_to_fit_perf_event_mlock_kb() {
	ulimit -l 0
	echo $((17 * 4)) >"$SYSCTL/perf_event_mlock_kb"
	as_nobody perf2json explain -e page-faults:u -- true >out
	query '.[0] | [.rings, .pages]' '[3,16]'
	as_nobody perf2json -e page-faults:u -- perf2json-workload touch 50 >out
	query 'map(.sample.addr | strings | select(startswith("0x00002000"))) | length' 50
}

test_rings_beyond_perf_event_mlock_kb_are_refused_and_the_error_says_why() {
	ulimit -l 0
	echo $((17 * 4)) >"$SYSCTL/perf_event_mlock_kb"
	as_nobody perf2json --meta -m 32 -e page-faults:u -- true >out 2>err || equal $? 3
	query 'map(select(.type == "PERF2JSON_ERROR").record | [.stage, .errno])' '[["mmap","EPERM"]]'
	contains "$(<err)" perf_event_mlock_kb
}

test_paranoid_minus_1_lifts_perf_event_mlock_kb() {
	ulimit -l 0
	echo 0 >"$SYSCTL/perf_event_mlock_kb"
	echo -1 >"$SYSCTL/perf_event_paranoid"
	as_nobody perf2json -m 256 -e page-faults -- true >out
	query 'length > 0' true
}
