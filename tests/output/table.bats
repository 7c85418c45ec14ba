#!/usr/bin/env bats
# --top, --percentiles, errors, and the table of --text, on workloads whose calls are known.

load ../helpers

LSEEK=(-e syscalls:sys_enter_lseek)
W=perf2json-workload
THREE=("$W" name a calls 10 name b calls 30 name c calls 60)

# The words of ./out, with a bar between its lines.
words() {
	tr -s ' ' <out | sed 's/^ //' | paste -sd '|'
}

@test "sums are exact, and percentiles are within 1% of a sorted copy" {
	unit percentiles
}

@test "--top prints the largest rows, and SUMMARY counts the samples of the others" {
	need_root
	trace -e 'syscalls:sys_*_lseek' -o perf.data -- "${THREE[@]}"
	trace decode --meta --strict --pair --by comm --top 2 perf.data
	results '[(.[] | select(.count) | [.comm, .count]), summary.left_out.unselected]' '[["c",60],["b",30],20]'
	trace decode --pair --by comm --top 2 --text perf.data
	equal "$(words)" 'comm count share|c 60 60.0%|b 30 30.0%'
	trace "${LSEEK[@]}" --by comm --top 1 -I 100ms -- $W name a calls 2 name b calls 1 sleep 250 name c calls 1
	query out '[last.comm, (map(.time) | . == unique)]' '["c",true]'
}

@test "--percentiles adds a key for each, from a flag or a request" {
	need_root
	trace "${LSEEK[@]}" --weight offset --percentiles '0, p50,99.90%' -- $W calls 1000
	query out '.[0] | [.p0, (.p50 - 499 | fabs < 5), (."p99.9" - 998 | fabs < 10)]' '[0,true,true]'
	trace --format csv -- $W calls 100 <<<'{"event": "syscalls:sys_enter_lseek", "weight": "offset", "percentiles": [50, 99]}'
	equal "$(cut -d, -f1-6 out)" $'count,sum,min,max,p50,p99\n100,4950,0,99,49,98'
}

@test "with --text, rows are one table, and histograms are for one row or --histogram" {
	need_root
	trace "${LSEEK[@]}" -o perf.data -- "${THREE[@]}"
	trace decode --by comm --weight offset --text perf.data
	equal "$(words)" 'comm count share sum mean p50 p99 max|c 60 78.7% 1770 29.5 29 59 59|b 30 19.3% 435 14.5 14 29 29|a 10 2.0% 45 4.5 4 9 9'
	trace decode --by comm --weight offset --text --histogram --percentiles 90 perf.data
	equal "$(grep -c '\[0, 1)' out)" 3
	contains "$(words)" 'mean p90 max|c 60 78.7% 1770 29.5 53 59|[0, 1) 1 '
	trace -e 'syscalls:sys_*_clock_nanosleep' --weight duration --text -- $W sleep 20
	[[ $(words) =~ \|1\ 100.0%(\ [0-9.]+m?s){5}\|\[[0-9.]+m?s,\ [0-9.]+m?s\)\ 1\ # ]] || fail "$(<out)"
}

@test "a failed system call is an error, and no amount" {
	need_root
	printf '%100s' '' >file
	local reads=(-e syscalls:sys_exit_read --filter 'ret == 100 || ret < 0' -o perf.data)
	trace "${reads[@]}" -- sh -c 'dd if=file of=/dev/null; dd if=. of=/dev/null; dd if=. of=/dev/null; true'
	trace decode --weight ret perf.data
	query out 'map([.count, .errors, .sum, .min, .max])' '[[3,2,100,100,100]]'
	trace decode --weight ret --text perf.data
	contains "$(words)" 'max errors|3 100.0% 100 100.0 100 100 100 2|'
	trace decode --weight ret --format folded perf.data
	equal "$(<out)" 'dd;[unknown] 100'
}

@test "a sum goes past 64 bits" {
	need_root
	need_program python3
	trace "${LSEEK[@]}" --filter 'fd == 999' -o perf.data -- python3 -c 'import ctypes
for _ in range(5): ctypes.CDLL(None).lseek(999, ctypes.c_long(2 ** 62), 0)'
	for format in json csv text folded; do
		trace decode --weight offset --format $format perf.data
		contains "$(<out)" 23058430092136939520
	done
	trace decode --weight offset --int64 string perf.data
	query out '.[0].sum' '"23058430092136939520"'
}

@test "--weight alone has its row even without a sample, in each interval too" {
	need_root
	trace "${LSEEK[@]}" --weight offset -- $W sleep 1
	query out . '[{"count":0,"sum":0,"min":null,"max":null,"histogram":[]}]'
	trace "${LSEEK[@]}" -o perf.data -- $W calls 2 sleep 100 calls 3
	trace decode --weight offset -I 20ms perf.data
	query out '[(map(.count) | add, any(. == 0)), ([.[:-1][].time] | [.[1:], .[:-1]] | transpose | all(.[0] - .[1] == 20e6))]' \
		'[5,true,true]'
}

@test "rows by interval take wall, and folded stacks take --interval" {
	need_root
	trace "${LSEEK[@]}" -o perf.data -- $W calls 20 sleep 100 calls 30
	trace decode --by wall -I 50ms perf.data
	query out '[(map(.count) | add), (map(.time) | . == unique), all(.wall[:19] + "Z" | fromdate - now | fabs < 600)]' \
		'[50,true,true]'
	jq -r '"\(.time);perf2json-workl;[unknown] \(.count)"' out >expected
	trace decode --format folded -I 50ms perf.data
	diff expected out
}

@test "a terminal is told that the table comes at the end" {
	need_program script
	for case in '--by pid|table' '--format folded|stacks' '--by pid -q|' '--by pid -I 1s|' '-n 1|'; do
		run -0 script -qec "perf2json -e page-faults:u ${case%|*} -- true" /dev/null </dev/null
		equal "$(sed -n 's/.*tracing; Ctrl-C prints the \([a-z]*\).*/\1/p' <<<"$output")" "${case#*|}"
	done
	trace -e page-faults:u --by pid -- true
	equal "$(<err)" ''
}

@test "an option for rows is refused where it would do nothing" {
	while IFS='|' read -r options message; do
		# shellcheck disable=SC2086
		trace_exits 2 -e page-faults:u $options -- touch ran </dev/null
		contains "$(<err)" "$message"
	done <<-'END'
		--top 3|--top needs rows
		--histogram --text|--histogram needs rows
		--by pid --percentiles 50|needs --weight
		--weight pid --top 3 --format folded|does not go with the format folded
		--weight pid --percentiles 101|101 is not from 0 to 100
		--weight pid --percentiles 50,,99|is not a number
		--weight pid --percentiles 50,50.0|p50 is named twice
		--weight pid --percentiles 50 --by p50=tid|"p50" is taken
	END
	[[ ! -e ran ]]
}
