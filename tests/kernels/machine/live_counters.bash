# shellcheck shell=bash disable=SC2034,SC2154
# Events that compete for the PMU's six counters.
GUESTS="arm64"

# events N [KEY...]: N counts of instructions, with those keys in each attr.
events() {
	local i
	for ((i = 0; i < $1; i++)); do
		echo "{\"attr\": {\"config\": \"instructions\", \"exclude_kernel\": true${2:+, $2}}}"
	done
}

test_multiplexed_events_are_scaled_and_warned_about() {
	{ events 8 && echo '{"config": "instructions", "sample_period": 1000000000}'; } >request
	trace --meta -f request -- perf2json-workload loop 50000000
	equal "$(grep -c 'it ran for only .*too many events' err)" 9
	query 'map(select(.type == "PERF_RECORD_READ").record) |
		[length, all(.value < 9e7 and .scaled > 9e7 and .scaled < 11e7)]' '[8,true]'
}

# A file stands in for the sysctl, so that the counters stay as they are.
test_the_NMI_watchdog_is_named_when_it_is_on() {
	events 8 >request
	echo 0 >setting
	mount --bind setting "$SYSCTL/nmi_watchdog"
	trace -f request -- perf2json-workload loop 1000
	contains "$(<err)" "too many events"
	[[ $(<err) != *watchdog* ]]
	echo 1 >setting
	trace -f request -- perf2json-workload loop 1000
	contains "$(<err)" "the NMI watchdog holds a counter" "nmi_watchdog=0"
}

test_an_event_that_pinned_ones_keep_out_never_runs() {
	{ events 6 '"pinned": true' && events 1; } >request
	trace -f request -- perf2json-workload loop 1000
	contains "$(<err)" "it never ran" "is pinned"
	contains "$(tail -n 1 out)" '"scaled":null'
}

test_a_pinned_event_without_a_counter_draws_a_warning() {
	events 7 '"pinned": true' >request
	trace --meta -f request -- perf2json-workload loop 1000
	equal "$(grep -c 'warning: ' err)" 1
	contains "$(<err)" "it never ran" "could not stay on the PMU"
	equal "$(grep -c '"value":0,"time_enabled":[1-9].*"scaled":null' out)" 1
	contains "$(tail -n 1 out)" '"time_running":0}'

	# Where the target lives on, the event's own read() gives nothing.
	trace -a -f request -- perf2json-workload loop 1000
	equal "$(grep -c 'warning: .*% of its time.*could not stay on the PMU' err)" 1
	equal "$(grep -c PERF_RECORD_READ out)" 7
	trace --exact -a -f request -- perf2json-workload loop 1000
	contains "$(<err)" "gives no count"
}

test_a_pinned_event_that_is_evicted_halfway_draws_a_warning() {
	events 6 '"pinned": true' >rivals
	events 1 '"pinned": true, "inherit": true' >request
	trace -f request -- perf2json -a -f rivals -o /dev/null -- perf2json-workload loop 50000000
	grep -E 'it ran for only [0-9]{1,2}\.[0-9]% .*could not stay.*another program' err
}

test_a_pinned_event_that_stays_draws_none() {
	events 1 '"pinned": true, "inherit": true' >request
	for options in "" -a "--delay 5ms -I 1ms" "--per cpu"; do
		# shellcheck disable=SC2086
		trace $options -f request -- perf2json-workload forks 2 loop 2000000 sleep 3
		equal "$(<err)" ""
	done
}

test_a_group_that_never_fits_is_told_to_split() {
	trace stat -a -e r8:D -- perf2json stat --text -e '{r8,r8,r8,r8,r8,r8}' true
	contains "$(<err)" "it never ran" "its group of 6" "<not counted>"
}
