#!/usr/bin/env bats
# Where --pair could join halves of different calls: loss, unwatched CPUs, filters, and the run's end.
# shellcheck disable=SC2016,SC2154 # $arg1 is a probe's; hold sets $target

load ../helpers

W=perf2json-workload

# probes FUNCTION: sets $PROBES to an entry that fetches n, and a return that fetches r.
probes() {
	PROBES=(-e "uprobe:./program:$1"' n=$arg1:s64' -e "uretprobe:./program:$1"' r=$retval:s64')
}

@test "with a ring that overflows, each return still has its own entry" {
	need_root
	cc -O0 -o program -x c - <<<'long same(long n) { return n; } int main(void) { for (long n = 0; n < 50000; n++) same(n); }'
	probes same
	trace "${PROBES[@]}" -m 1 --no-priority --min-duration 1ns --format csv --fields entry.raw.n,r -- ./program
	equal "$(awk -F, 'NR > 1 && $2 != "" { pairs++; wrong += $1 != $2 } END { print (pairs > 0), wrong }' out)" "1 0"
}

# overflow_cpu1 ARG... FILE: CPU 1's ring drops one call's exit and the next call's entry, and has no
# record to report that with until much later. Every call of sched_setaffinity changes the CPU.
overflow_cpu1() {
	background taskset -c 0 $W ready ready await go pin 1 calls 500 pin 0 pin 1 pin 0 ready full \
		await more calls 3 sleep 200 calls 3 sleep 200 calls 3 sleep 200 pin 1
	target=$!
	wait_for test -e ready
	background perf2json -e 'syscalls:sys_*_lseek,syscalls:sys_*_sched_setaffinity' -m 1 -p "$target" "$@" 2>err
	tracer=$!
	wait_for test -s "${*: -1}"
	freeze
	touch go
	wait_for test -e full
	kill -CONT "$tracer"
	touch more
	wait "$tracer"
}

@test "loss in one CPU's ring ends the pairs of the others, though its LOST comes late" {
	need_root
	need_cpus 2
	local joined='[lost > 0, (samples | map(select(.entry.raw.len and .entry.cpu == .cpu)) | length)]'
	overflow_cpu1 --pair --meta -o out
	results "$joined" '[true,0]'
	rm ready go full more
	overflow_cpu1 --format perf.data -o perf.data
	trace decode --pair perf.data
	results "$joined" '[true,0]'
}

@test "time on a CPU that is not watched is no wait, and ends no call" {
	need_root
	need_cpus 2
	# The wait that begins as the workload leaves CPU 0 ends on CPU 1, before the spin.
	trace -C 0 --pair=offcpu -- $W pin 0 pin 1 spin 400 pin 0 naps 1
	results 'samples | map(select(.cpu == 1)) | length > 0' true
	trace -C 0 -e 'syscalls:sys_*_sched_setaffinity' --pair -- taskset -c 0 $W pin 1 pin 0
	results 'samples[-2:] | map([has("entry"), has("unpaired")])' '[[false,true],[false,false]]'
	trace -e 'syscalls:sys_*_sched_setaffinity' --filter 'cpu == 0' --pair -- taskset -c 0 $W pin 1 pin 0 pin 0
	results 'samples | map(.entry.cpu == 0 and .cpu == 0) | [all, length <= 2]' '[true,true]'
	trace_exits 2 -C 0 -- true <<<'{"event": "page-faults", "pair": [{"from": "page-faults", "to": "page-faults", "by": {"ip": "ip"}}]}'
	contains "$(<err)" "some CPUs only"
}

@test "a filter on either half selects whole calls" {
	need_root
	touch there
	trace -e 'syscalls:sys_*_openat' --filter 'ret < 0 && flags & O_CREAT' --pair --meta -- \
		bash -c 'true <missing; true >there; true >no/such; exit 0'
	results 'samples | map([.entry.raw.flags % 128 >= 64, .raw.ret])' '[[true,-2]]'
	results 'summary | .samples - .left_out.unselected' 2
	trace -e syscalls:sys_enter_lseek --filter 'offset == 7' -e syscalls:sys_exit_lseek --pair -- $W calls 9
	results 'samples | map([.entry.raw.offset, .raw.ret])' '[[7,-9]]'
}

@test "a recording tells a recursion's calls apart, however deep" {
	need_root
	cc -O0 -o program -x c - <<<'long down(long n) { return n ? down(n - 1) + 1 : 0; } int main(void) { return !down(70); }'
	probes down
	trace "${PROBES[@]}" --format perf.data -o perf.data -- ./program
	trace decode --pair perf.data
	results 'samples | map(select(.entry) | .entry.raw.n == .raw.r) | [length >= 64, all]' '[true,true]'
}

@test "a call that longjmp leaves takes no other call's exit, and is reported" {
	need_root
	cc -O0 -o program -x c - <<-'EOF'
		#include <setjmp.h>
		static jmp_buf out;
		long odd(long n) { if (n % 2 == 0) longjmp(out, 1); return n; }
		int main(void) { for (volatile long n = 0; n < 6; n++) if (!setjmp(out)) odd(n); }
	EOF
	probes odd
	trace "${PROBES[@]}" --pair -- ./program
	results 'samples | map(select(.entry) | [.entry.raw.n, .raw.r])' '[[1,1],[3,3],[5,5]]'
	contains "$(<err)" "3 of its entries never found their exit"
	trace "${PROBES[@]:0:2}" --filter 'n == 2' "${PROBES[@]:2}" --pair -- ./program
	results 'samples | map([.raw.n, .unpaired])' '[[2,true]]'
}

@test "a call that is still going on at the end is unfinished, and has a duration" {
	need_root
	hold HOLD ready sleeping sleep 60000
	start -e 'syscalls:sys_*_clock_nanosleep' --pair -p "$target"
	touch go
	wait_for test -e sleeping
	sleep 0.3
	kill -INT "$tracer"
	finish
	results 'samples[-1] | [.unpaired, .unfinished, .duration > 1e8]' '[true,true,true]'
}

@test "a thread that is still blocked at the end has its wait, and one that never ran is named" {
	need_root
	trace --pair=offcpu --by event,entry.prev_state,unfinished --weight duration -d 1 -- sleep 5
	query out 'map(select(.unfinished) | [.event, .count, .sum > 3e8])' '[["offcpu",1,true]]'
	background sleep 60
	local sleeper=$!
	wait_for grep -q '(sleep) S' "/proc/$sleeper/stat"
	trace --pair=offcpu -p "$sleeper" -d 200ms
	results 'samples | map([.tid, .comm, .unfinished, .duration > 1e8])' "[[$sleeper,\"sleep\",true,true]]"
}

@test "a call's exit that begins another pair keeps its entry when unpaired" {
	need_root
	trace -- $W calls 2 <<-'EOF'
		{"events": ["syscalls:sys_*_lseek", "syscalls:sys_enter_exit_group"],
		 "pair": [true, {"from": "syscalls:sys_exit_lseek", "to": "syscalls:sys_enter_exit_group"}]}
	EOF
	results 'samples | map(select(.unpaired) | [.entry.raw.offset, has("duration")])' '[[0,false]]'
}

@test "waits are found under --exact and in a script" {
	need_root
	trace --exact --pair=offcpu -- $W sleep 20 sleep 20
	results 'samples | map(select(.entry.raw.prev_state == 1 and .duration > 1e7)) | length' 2
	trace <<<'{"events": [], "pair": "offcpu", "steps": [{"do": "work", "run": "sleep 20 sleep 20"}]}'
	results 'samples | map(select(.entry.raw.prev_state == 1 and .duration > 1e7)) | length >= 2' true
}

@test "a request on stdin gives --pair=offcpu its target" {
	need_root
	trace explain --pair=offcpu <<<'{"events": [], "command": ["true"]}'
	query out '.[0].events | map(.attr.inherit)' '[true]'
	trace explain --pair=offcpu <<<'{"command": ["true"]}'
	query out '.[0].events | map(.attr.inherit)' '[true]'
	trace explain <<<'{"pair": "offcpu", "command": ["true"]}'
	query out '.[0].events | map(.attr.inherit)' '[true]'
}

@test "grouping waits by comm draws no warning" {
	need_root
	trace --pair=offcpu --by comm -- $W naps 1
	equal "$(<err)" ""
}
