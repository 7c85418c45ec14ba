#!/usr/bin/env bats
# --format folded, under flamegraph.pl and against the jq module.

load ../helpers
load helpers

LSEEK=syscalls:sys_enter_lseek

PATH=$PATH:/usr/share/perl5/Devel/NYTProf

@test "flamegraph.pl draws the workload's functions" {
	need_root
	need_program flamegraph.pl
	recipe "Folded stacks"
	grep -qE '^perf2json-workl;.*workload_outer;workload_inner [0-9]+$' stacks.folded
	contains "$(<flamegraph.svg)" "<title>workload_inner (" "</svg>"
}

@test "the counts are exact, and a hostile name stays one name" {
	need_root
	need_speedscope
	need_program flamegraph.pl
	perf2json -g -e $LSEEK --format folded -- perf2json-workload calls 3 name "$HOSTILE" calls 40 >stacks
	equal "$(sed 's/;.* / /' stacks)" $'<a_b:"__&�__ 40\nperf2json-workl 3'

	speedscope stacks
	query shown '.[0].slices | map(select(.stack | length == 1) | [.stack[0], .end - .start])' \
		'[["<a_b:\"__&�__",40],["perf2json-workl",3]]'
	flamegraph.pl stacks | grep -F '<title>' >titles
	contains "$(<titles)" 'a_b:&quot;__&amp;�__ (40 samples'
}

@test "counts and weights are the jq module's, with or without callchains" {
	need_root
	record -- perf2json-workload name "$HOSTILE" threads 2 spin 20 calls 5 <<<'[
		{"event": "cpu-clock", "attr": {"sample_type": "IP|TID|PERIOD|CALLCHAIN"}},
		{"event": "page-faults", "attr": {"sample_type": "IP|TID|PERIOD"}},
		{"event": "syscalls:sys_enter_lseek", "attr": {"sample_type": "PERIOD|RAW"}}]'
	perf2json decode -q --symbols -o lines perf.data
	perf2json decode -q --format folded perf.data >stacks
	module 'folded(inputs)' lines | diff - stacks
	grep -q ';workload_outer;workload_inner ' stacks
	grep -qx "$LSEEK;\[unknown\] 10" stacks
	perf2json decode -q --format folded --weight period perf.data |
		diff - <(module 'folded(inputs; .sample.period)' lines)

	# The other events have no such field, and are left out.
	equal "$(perf2json decode -q --format folded --weight offset perf.data)" '[unknown] 20'
}

@test "a pair has the stack of its entry, and can weigh its duration" {
	need_root
	record -g -e 'syscalls:sys_*_clock_nanosleep' -- perf2json-workload sleep 30
	perf2json decode -q --format folded --weight duration perf.data >stacks
	equal "$(awk '{ print ($NF >= 30e6 && $NF < 30e9) }' stacks)" 1
	perf2json decode -q --symbols --pair -o lines perf.data
	module 'folded(inputs; .sample.duration)' lines | diff - stacks
}

@test "time off the CPU, live, is where the workload slept" {
	need_root
	perf2json -q --pair=offcpu --format folded --weight duration -- perf2json-workload sleep 50 >stacks
	equal "$(awk '/;main;.*nanosleep.*schedule/ { ns += $NF } END { print (ns >= 49e6 && ns < 30e9) }' stacks)" 1
}

@test "unwound stacks, with their inlined functions, are the jq module's" {
	need_root
	record --call-graph dwarf -e $LSEEK -- perf2json-workload calls 6
	perf2json decode -q --unwind --lines --format folded perf.data >stacks
	grep -qE '^perf2json-workl;_start;.*;main;.*;step_calls;.* 6$' stacks
	perf2json decode -q --unwind --lines -o lines perf.data
	module 'folded(inputs)' lines | diff - stacks
}

@test "each variant of a matrix is a tower of its own" {
	need_root
	echo '{"event": "syscalls:sys_enter_lseek", "attr": {"sample_type": "TID|RAW"}, "symbols": true,
		"matrix": {"/attr/sample_period": [1, 5]}, "command": ["perf2json-workload", "calls", "10"]}' >matrix.json
	perf2json -q matrix.json --format folded >stacks
	diff - stacks <<-'END'
		{"/attr/sample_period":1};perf2json-workl;[unknown] 10
		{"/attr/sample_period":5};perf2json-workl;[unknown] 2
	END
	perf2json -q matrix.json -o lines
	module 'folded(inputs)' lines | diff - stacks
}

@test "what it cannot show is said on stderr" {
	trace --format folded -e page-faults:u --weight pid --tag host=a -- true
	contains "$(<err)" "no place for tags"
	trace --format folded -e page-faults/period=0/u -- true
	contains "$(<err)" "no stacks" -g
	trace_exits 2 --format folded -e page-faults:u --weight event -- touch ran
	contains "$(<err)" --weight "not a number"
	[[ ! -e ran ]]

	unit perfdata_fixture both-losses >loss.data
	trace decode --format folded loss.data
	contains "$(<err)" "lost 9 records"
}

@test "several events are kept apart, even if only one has samples" {
	need_root
	trace -g -e $LSEEK,syscalls:sys_enter_mknodat --format folded -- perf2json-workload calls 3
	equal "$(sed 's/workl;.* / /' out)" "$LSEEK;perf2json- 3"
}

@test "a stack that was cut says so, as in the jq module" {
	need_root
	record --call-graph dwarf,8 -e $LSEEK -- perf2json-workload calls 6
	perf2json decode -q --unwind --format folded perf.data >stacks
	grep -qE '^perf2json-workl;\[cut\];.* 6$' stacks
	perf2json decode -q --unwind -o lines perf.data
	module 'folded(inputs)' lines | diff - stacks
}

@test "a name that ends in a number is not read as a second count" {
	need_root
	need_program objcopy
	objcopy --redefine-sym 'workload_inner=stub 7' "$(command -v perf2json-workload)" renamed
	record -e cpu-clock:u -- ./renamed spin 30
	perf2json decode -q --format folded perf.data >stacks
	grep -qE '^renamed;stub_7 [0-9]+$' stacks
	perf2json decode -q --symbols -o lines perf.data
	module 'folded(inputs)' lines | diff - stacks
}

@test "a pair across threads is under the thread of its stack" {
	need_root
	local request='{"events": ["sched:sched_process_fork", "sched:sched_process_exit"], "weight": "duration",
		"pair": {"from": "sched:sched_process_fork", "to": "sched:sched_process_exit", "by": {"raw.child_pid": "raw.pid"}}}'
	trace -q -g --format folded -- sh -c 'perf2json-workload name child; true' <<<"$request"
	equal "$(cut -d';' -f1 out)" sh
}

@test "when memory is short, the stacks that fit are printed, and the others are counted" {
	need_root
	need_program python3
	[[ $VARIANT == release ]] || skip "sanitizers need more address space"
	record -e $LSEEK --filter 'fd == 999' -- python3 -c 'import ctypes
libc = ctypes.CDLL(None)
for i in range(60000): libc.prctl(15, b"%d" % i); libc.lseek(999, 0, 0)'
	ulimit -v 30000
	run -4 perf2json decode --strict --format folded -o stacks perf.data
	[[ $output =~ ([0-9]+)\ samples\ are\ in\ no\ stack,\ since\ memory\ was\ short ]] || fail "$output"
	equal "$(awk '{ sum += $NF } END { print sum }' stacks)" $((60000 - BASH_REMATCH[1]))
}

@test "--interval on folded stacks draws no warning that it does nothing" {
	trace -e page-faults:u --format folded --interval 1s -- true
	grep -qE '^[0-9]+;true;' out
	equal "$(grep -c -e --interval err)" 0
}
