#!/usr/bin/env bats
# --pair=FROM,TO, pairs that nest, and the return probe of a lone probe.
# shellcheck disable=SC2016 # $arg1 is for perf2json

load ../helpers
load ../probe/helpers

W=perf2json-workload

@test "FROM,TO needs no -e, and pairs by the fields that follow" {
	need_root
	trace --pair=syscalls:sys_enter_lseek,syscalls:sys_enter_lseek,offset \
		--where 'duration > 0 && unpaired == null' --fields offset,entry.offset -- $W calls 3 calls 2
	query out 'map([.[]])' '[[0,0],[1,1]]'
	trace --pair=syscalls:sys_enter_lseek,syscalls:sys_exit_lseek,tid=pid --fields offset,ret -- $W calls 2
	query out 'map([.[]])' '[[0,-9],[1,-9]]'
	trace_exits 2 --pair=syscalls:sys_enter_lseek,syscalls:sys_exit_lseek,offset -- true
	contains "$(<err)" 'sys_exit_lseek has no field "offset"'
}

@test "an unpaired line does not repeat the entry of the pair that it ended" {
	need_root
	trace --pair=syscalls:sys_enter_lseek,syscalls:sys_enter_lseek -- $W calls 3
	results 'samples | map([.entry.raw.offset, .raw.offset, .unpaired])' '[[0,1,null],[1,2,null],[null,2,true]]'
}

@test "a thread's pairs nest" {
	need_uprobes
	"${CC:-cc}" -o nested "$ROOT/tests/pair/nested.c"
	for by in "" ,tid; do
		trace "--pair=usdt:./nested:postgresql:query__start a=\$arg1:string,usdt:./nested:postgresql:query__done b=\$arg1:string$by" \
			--fields a,b -- ./nested
		query out 'map([.[]])' '[["SELECT 1","SELECT 1"],["SELECT slow()","SELECT slow()"]]'
		equal "$(<err)" ""
	done
}

@test "a lone probe gets its return probe when a pair's field is named" {
	need_uprobes
	trace -e 'uprobe:libc.so.6:clock_nanosleep clock=$arg1:s32' --fields clock,duration -- $W sleep 20
	query out 'map([.clock, .duration >= 2e7])' '[[1,true]]'
	trace -e uprobe:libc.so.6:clock_nanosleep --fields event -- $W sleep 1
	query out 'map(.event)' '["uprobe:libc.so.6:clock_nanosleep"]'
}
