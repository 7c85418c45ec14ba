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

@test "a format without SUMMARY tells of the samples that lack their weight" {
	need_root
	for format in csv 'folded -g'; do
		# shellcheck disable=SC2086
		perf2json --format $format --weight offset "${CALLS[@]}" >out 2>err
		contains "$(<err)" "left out 5 samples that lack the field of --weight"
	done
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

@test "with --symbols too, samples plus loss is the number of hits, by the manual's one-liner" {
	need_root
	need_kernel 6.0
	# The ring is full while programs start and end: once with a later LOST, and once to the end.
	# shellcheck disable=SC2016
	local flood='kill -STOP $PPID; for i in 1 2 3; do perf2json-workload pin 0 calls 500; done; kill -CONT $PPID'
	trace_exits 4 --strict --meta --symbols -m 1 -e syscalls:sys_enter_lseek -- taskset -c 0 sh -c "$flood; sleep 0.2; $flood"
	results '[summary.samples + lost, summary.lost == lost, summary.lost_added > 0, (of("LOST") | all(.record.lost > 0))]' \
		'[3000,true,true,true]'
	contains "$(<err)" "events that perf2json added were lost"
	sh -c "$(grep -m 1 '^    jq .*record.lost' "$ROOT/docs/output.md")" <out >sum
	results lost "$(<sum)"
}
