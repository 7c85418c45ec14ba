#!/usr/bin/env bats
# The rows of --by and --weight, on workloads whose calls are known.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

LSEEK=(-e syscalls:sys_enter_lseek)
W=perf2json-workload

@test "--by counts each value, the largest first" {
	need_root
	trace "${LSEEK[@]}" --by comm,whence -- $W name few calls 2 name many calls 5
	query out . '[{"comm":"many","whence":0,"count":5},{"comm":"few","whence":0,"count":2}]'
	trace "${LSEEK[@]}" --by comm --text --histogram -- $W name few calls 2 name many calls 40
	equal "$(tail -n 1 out)" 'few       2   4.8%  ##'
}

@test "--weight adds up, sorts by the sum, and alone gives one row" {
	need_root
	trace "${LSEEK[@]}" --by comm --weight offset -- $W name a calls 3 calls 3 calls 3 name b calls 6
	query out 'map([.comm, .count, .sum, .min, .max])' '[["b",6,15,0,5],["a",9,9,0,2]]'
	query out '.[0].histogram | map([.[]])' '[[0,1,1],[1,2,1],[2,4,2],[4,8,2]]'
	trace -e 'syscalls:sys_*_lseek' --weight ret --format csv -- $W calls 4
	equal "$(<out)" $'count,sum,min,max,histogram,errors\n4,0,,,[],4'
	trace -e syscalls:sys_enter_openat --weight dfd --format csv -n 1 -- $W calls 1
	equal "$(<out)" $'count,sum,min,max,histogram\n1,-100,-100,-100,"[{""from"":-128,""to"":-64,""count"":1}]"'
	trace "${LSEEK[@]}" --weight offset --text -- $W calls 4
	contains "$(<out)" '[2, 4)          2  ########################################'
	trace "${LSEEK[@]}" --filter 'offset == 1 || offset == 4 || offset == 200' --weight offset --text -- $W calls 201
	equal "$(tail -n +3 out | tr -d '#' | xargs)" '[1, 2) 1 [2, 4) 0 [4, 8) 1 ... [128, 256) 1'
}

@test "rows come afresh at each interval, even when nothing follows, and at Ctrl-C" {
	need_root
	start "${LSEEK[@]}" --by whence -I 50ms -- $W calls 7 await go calls 3 ready ready await never
	wait_for grep -q '"count":7}' out
	touch go
	wait_for test -e ready
	kill -INT "$tracer"
	finish
	query out 'map(select(.count)) | [map(.count), .[0].time < .[1].time]' '[[7,3],true]'
}

@test "past its limit of rows, --by says how many samples it left out" {
	need_root
	trace_exits 4 "${LSEEK[@]}" --strict --by offset --format csv -- $W calls 1000020
	equal "$(wc -l <out)" 1000001
	contains "$(<err)" '20 samples are in no row' '--strict: a limit left no room for 20 samples'
}

@test "decode's rows stand alone, without the records of mappings and tasks" {
	trace -e page-faults:u --format perf.data -o perf.data -- perf2json-workload touch 100
	trace decode --by event perf.data
	query out 'map([.event, .count > 100])' '[["page-faults:u",true]]'
}
