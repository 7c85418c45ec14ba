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

test_an_event_that_pinned_ones_keep_out_never_runs() {
	{ events 6 '"pinned": true' && events 1; } >request
	trace -f request -- perf2json-workload loop 1000
	contains "$(<err)" "it never ran" "is pinned"
	contains "$(tail -n 1 out)" '"scaled":null'
}

test_a_pinned_event_without_a_counter_draws_a_warning() {
	events 7 '"pinned": true' >request
	trace -f request -- perf2json-workload loop 1000
	equal "$(grep -c 'warning: .*pinned' err)" 1
	trace -a -f request -- perf2json-workload loop 1000
	equal "$(grep -c 'warning: .*could not stay on the PMU' err)" 1
}

test_a_pinned_event_that_is_evicted_halfway_draws_a_warning() {
	events 6 '"pinned": true' >rivals
	events 1 '"pinned": true' >request
	trace -f request -- perf2json -a -f rivals -o /dev/null -- perf2json-workload loop 5000000
	contains "$(<err)" pinned
}
