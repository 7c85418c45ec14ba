# shellcheck shell=bash
# The scheduler's pairs, which see the wakeups of every task.

test_the_cookbook_measures_the_waits_of_two_spinners() {
	perf2json --pair=runq --by comm --weight duration --text -- perf2json-workload pin 0 threads 2 name spinner spin 200 >out
	read -r _ _ _ sum _ < <(grep '^spinner ' out)
	# Each waits for about as long as the other runs.
	[[ $sum == [2-9][0-9][0-9]ms || $sum == *[0-9]s ]] || ! cat out
}

test_runq_has_a_wait_for_each_switch_of_the_target_and_no_other() {
	perf2json-workload naps 100000 &
	trace --strict --meta --pair=runq --pair=offcpu -- perf2json-workload threads 2 naps 20
	# shellcheck disable=SC2016
	query '.[0].record.pid as $pid | map(select(.sample.duration)) | [(map(.sample.pid) | unique == [$pid]),
		(map(select(.sample.tid != $pid)) | group_by(.sample.tid) | map(group_by(.event) | map(length) |
			.[0] >= 15 and .[1] == .[0] + 1))]' '[true,[true,true]]'
}
