#!/usr/bin/env bats
# What -o does to a file, and what a file says of a run that was killed or that lost records.

load ../helpers
load helpers

LSEEK=syscalls:sys_enter_lseek
W=perf2json-workload

# killed_run FILE ARG...: a run that is killed once FILE holds its nine calls.
killed_run() {
	background perf2json -e $LSEEK -o "$@" -- $W calls 9 await never
	wait_for has_calls "$1"
	kill -KILL $!
	wait $! || true
}

has_calls() {
	{ perf2json decode "$1" || cat "$1"; } | grep -c '"offset":' | grep -qx 9
}

# uncounted_run ARG...: stops perf2json while a ring without PERF_FORMAT_LOST overflows.
uncounted_run() {
	# shellcheck disable=SC2016
	trace --exact -m 1 "$@" -- sh -c 'kill -STOP $PPID; perf2json-workload touch 2000; kill -CONT $PPID' \
		<<<'{"cpu": 0, "attr": {"config": "page-faults", "sample_period": 2, "sample_type": "TID|TIME",
			"exclude_kernel": 1, "inherit": 1}}'
}

@test "a name that ends in .data chooses perf.data, unless a format is named" {
	trace -e page-faults:u -o a.data -- true
	equal "$(head -c 8 a.data)" PERFILE2
	cp a.data before
	trace_exits 2 -e page-faults:u --meta -o a.data -- true
	contains "$(<err)" "a name that ends in .data"
	trace_exits 2 --meta -o a.data --no-such-flag
	cmp a.data before
	trace decode -o b.data a.data
	equal "$(head -c 8 b.data)" PERFILE2
	trace -o a.data -- true <<<'{"event": "page-faults:u", "format": "json"}'
	query a.data 'all(.type == "PERF_RECORD_SAMPLE")' true
	trace_exits 1 decode a.data
	contains "$(<err)" "JSON, not a perf.data file" "-o NAME.data"
}

@test "-o closes an old file to other users, but appends to a group's log as it is" {
	for case in '644||600' '640||600' '666|--append|600' '640|--append|640'; do
		IFS='|' read -r before flag after <<<"$case"
		install -m "$before" /dev/null file
		trace -e page-faults:u -o file ${flag:+"$flag"} -- true
		equal "$(stat -c %a file)" "$after"
	done
}

@test "CSV rows never go under the header of other columns" {
	local run=(-e page-faults:u -n 1 --format csv -o log --append)
	printf '\xef\xbb\xbfpid,tid\r\n1,1\r\n' | tee log >before
	for fields in tid,pid pid pid,tid,ip; do
		trace_exits 2 "${run[@]}" --fields $fields -- touch ran
		contains "$(<err)" "already has the header" "the columns \"$fields\""
	done
	cmp log before
	trace_exits 2 --format csv -- touch ran <<<'{"event": "page-faults:u", "by": "pid", "matrix": [{}, {"/interval": ["1s"]}]}'
	contains "$(<err)" "CSV has one header"
	trace_exits 2 --format csv --by pid -- touch ran <<<'["page-faults:u", {"config": "task-clock", "exclude_kernel": 1}]'
	contains "$(<err)" "no place for its count"
	[[ ! -e ran ]]
	trace "${run[@]}" --fields pid,tid -- true
	equal "$(wc -l <log)" 3
}

@test "a null in the only column of CSV is no blank line" {
	need_root
	trace -e 'syscalls:sys_*_lseek' --format csv --fields ret -- $W calls 1
	equal "$(<out)" $'ret\n""\n-9'
}

@test "a killed run's trace is an array that a viewer loads" {
	need_root
	need_speedscope
	killed_run trace.json --format trace
	query <(cat trace.json - <<<']') '.[0] | map(select(.ph == "i")) | length' 9
	background perf2json -e 'syscalls:sys_*_lseek' -o calls.json --format trace -- $W calls 9 await never
	wait_for has_calls calls.json
	kill -KILL $!
	speedscope calls.json
	query shown '.[0].slices | length' 9
}

@test "a killed run's recording keeps its names and formats, and perf record is not blamed" {
	need_root
	killed_run perf.data
	trace_exits 1 decode --meta --symbols perf.data
	results '[(samples | map(.raw.offset) | add), (of("SAMPLE") | map(.event) | unique), summary.lost_uncounted]' \
		"[36,[\"$LSEEK\"],true]"
	[[ $(<err) == *unfinished* && $(<err) != *"perf record"* ]] || fail "$(<err)"
}

@test "a recording in the pipe form is known to be cut, even between two records" {
	perf2json -e page-faults:u --format perf.data -- true | cat >whole
	trace decode whole
	version_at=$(grep -abo 'perf2json [0-9]' whole | tail -n 1 | cut -d: -f1)
	head -c $((version_at - 20)) whole >short
	trace_exits 1 decode --meta short
	contains "$(<err)" "before the run did"
	results summary.lost_uncounted true
}

@test "loss that nothing counted is in a recording and a trace, and -q does not hide it" {
	taskset -pc 0 $BASHPID >/dev/null
	uncounted_run -o perf.data
	trace_exits 4 decode --meta --strict perf.data
	results 'summary.lost_uncounted' true
	module 'trace_events(inputs)' out | jq -cS 'select(.args.uncounted)' >expected
	trace decode --format trace perf.data
	jq -cS '.traceEvents[] | select(.args.uncounted) | .ts += 0' out | diff - expected
	query expected 'map(.name)' '["lost"]'
	uncounted_run -q --by pid --format csv
	contains "$(<err)" "nothing counted them"
}

@test "a recording has each event's loss, and perf converts it" {
	need_perf
	# shellcheck disable=SC2016
	trace -e $LSEEK -m 1 -o perf.data -- sh -c 'kill -STOP $PPID; perf2json-workload calls 20000; kill -CONT $PPID'
	trace decode --meta perf.data
	results 'summary | [.samples + .lost, .lost > 0, .events[0].lost == .lost, .lost_is_lower_bound]' '[20000,true,true,false]'
	[[ $(<err) == *"larger -m"* && $(<err) != *"perf record"* ]] || fail "$(<err)"
	perf data convert --to-json converted.json
	query converted.json '.[0].samples | length > 0' true
}
