#!/usr/bin/env bats
# Whatever the output lacks is counted in SUMMARY, or said on stderr.

load ../helpers

CALLS=(-e 'syscalls:sys_*_lseek' -- perf2json-workload calls 5)

@test "SUMMARY counts the samples that are in no line or row, by their reason" {
	need_root
	trace --meta "${CALLS[@]}"
	results 'summary.left_out' '{"unselected":0,"unpaired":0,"no_weight":0,"limit":0}'
	trace --meta --strict --weight offset "${CALLS[@]}"
	results '[(.[].count | values), summary.left_out.no_weight, summary.samples]' '[5,5,10]'
	trace --meta --strict --min-duration 1m "${CALLS[@]}"
	results '[samples, summary.left_out.unselected]' '[[],10]'
	trace --meta --text --min-duration 1m "${CALLS[@]}"
	contains "$(tail -n 1 out)" unselected=10
}

@test "-q hides loss only where the output shows it" {
	unit perfdata_fixture both-losses >loss.data
	for format in 'csv --by event' 'csv --fields event' folded; do
		# shellcheck disable=SC2086
		trace decode -q --format $format loss.data
		contains "$(<err)" "lost 9 records"
	done
	for format in json text trace; do
		trace decode -q --format $format loss.data
		contains "$(<out)" lost
		equal "$(<err)" ''
	done
}
