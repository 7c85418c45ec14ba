#!/usr/bin/env bats
# --pair, on workloads whose calls and waits are known.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

LSEEK=(-e 'syscalls:sys_*_lseek')
W=perf2json-workload

# runq STEP...: the workload's run-queue waits, under a name that keeps other tasks' wakeups out.
runq() {
	local name=w$BASHPID
	cp "$(command -v $W)" "$name"
	jq -n --arg filter "comm == \"$name\"" '{pair: "runq", events:
		(["sched:sched_wakeup", "sched:sched_wakeup_new"] | map({event: ., pid: -1, filter: $filter}))}' >request
	trace --strict --meta -f request -- "./$name" "$@"
}

@test "each exit gains its own thread's entry, and the entry has no line" {
	need_root
	trace "${LSEEK[@]}" --pair --meta -- $W threads 3 calls 200
	results 'samples | group_by(.tid) | map(map(.entry.raw.offset) == [range(200)])' '[true,true,true]'
	results 'samples | all(.entry.tid == .tid and .duration == .time - .entry.time and .raw.ret == -9)' true
	results 'summary | [.samples, .late]' '[1200,0]'
}

@test "in text a pair reads as a call" {
	need_root
	trace "${LSEEK[@]}" --pair --names --text -- $W calls 1
	equal "$(sed -E 's/.*_lseek +//; s/[0-9]+$/N/' out)" 'fd=4294967295 offset=0 whence=SEEK_SET -> ret=EBADF duration=N'
}

@test "an entry keeps the names of its own moment" {
	need_root
	trace -e 'raw_syscalls:*' --pair --names --symbols -- $W name bob
	results 'samples | map(select(.names.id == "prctl") | [.entry.names.id, .entry.comm, .comm])' \
		'[["prctl","perf2json-workl","bob"]]'
}

@test "an exit without an entry prints as it is, and an entry prints unpaired when its thread ends" {
	need_root
	trace -e 'raw_syscalls:*' --pair --names --meta -- sh -c "$W exit 0; $W calls 1"
	results 'samples[0] | [.names.id, has("entry"), has("unpaired")]' '["execve",false,false]'
	results 'samples | map(select(.unpaired or .names.id == "lseek").names.id)' \
		'["exit_group","lseek","exit_group","exit_group"]'
	results 'summary.late' 0
}

@test "--count counts lines, and --min-duration keeps the slow pairs" {
	need_root
	trace "${LSEEK[@]}" --pair -n 5 -- $W calls 100
	results 'samples | map(.entry.raw.offset)' '[0,1,2,3,4]'
	trace -e 'raw_syscalls:*' --min-duration 400ms --fields entry.names.id,duration -- $W calls 9 sleep 400
	query out 'map([.["entry.names.id"], .duration >= 4e8])' '[["clock_nanosleep",true]]'
}

@test "pairs, unpaired halves and loss add up to the calls made" {
	need_root
	hold pin 0 HOLD calls 10000 ready full await more calls 90000
	start "${LSEEK[@]}" --pair -m 1 -p "$target"
	freeze
	touch go
	wait_for test -e full
	kill -CONT "$tracer"
	wait_for grep -q 'SAMPLE".*sys_exit_lseek' out
	touch more
	finish
	# The record of the thread's exit may be among the lost.
	results '[lost > 0, (lost + (samples | map(if .entry then 2 else 1 end) | add) | IN(200000, 200001))]' '[true,true]'
	# shellcheck disable=SC2016
	results '[foreach .[] as $line ({}; if $line.record.lost then {lost: .time} else .time = $line.sample.time end;
		select($line.sample.entry and .lost) | $line.sample.entry.time >= .lost)] | some | all' true
}

# The shell waits for two children. The end of the first wait and the start of the second are lost.
@test "no pair spans a loss" {
	need_root
	# shellcheck disable=SC2016
	start "${LSEEK[@]}" -e 'syscalls:sys_*_wait4' --pair -m 1 -- taskset -c 0 \
		sh -c 'echo $$ >shell; $0 ready first await fill calls 5000; $0 ready second await end; exit' $W
	wait_for test -e first
	wait_for grep -q 'State:.S' "/proc/$(<shell)/status"
	freeze
	touch fill
	wait_for test -e second
	wait_for grep -q 'State:.S' "/proc/$(<shell)/status"
	kill -CONT "$tracer"
	wait_for grep -q 'SAMPLE".*sys_exit_lseek' out
	touch end
	finish
	results 'map(select(.event // "" | endswith("wait4")))[:2] | map([.event, .sample.entry])' \
		'[["syscalls:sys_enter_wait4",null],["syscalls:sys_exit_wait4",null]]'
}

@test "a probe pairs with its return probe, through recursion" {
	need_root
	need_x86
	cc -O0 -o program -x c - <<<'long down(long n) { return n ? down(n - 1) + 10 : 0; } int main(void) { return down(3) != 30; }'
	trace -e uprobe:./program:down -e uretprobe:./program:down --format csv \
		--fields n=entry.regs_user.regs.di,r=regs_user.regs.ax -- ./program
	equal "$(sed -E 's/0x0{0,15}//g' out | xargs)" 'n,r 0,0 1,a 2,14 3,1e'
}

# down ARG...: pairs of a recursive function that returns ten times its argument, as "N,RESULT".
down() {
	cc -O0 -o program -x c - <<<"long down(long n) { return n ? down(n - 1) + 10 : 0; } int main(void) { return !down($1); }"
	trace -e 'uprobe:./program:down n=$arg1:s64' "${@:2}" -e 'uretprobe:./program:down r=$retval:s64' \
		--min-duration 1ns --format csv --fields entry.raw.n,r -- ./program
	tail -n +2 out | xargs
}

@test "a return pairs with its own call, when a filter drops others and at any depth" {
	need_root
	equal "$(down 5 --filter 'n == 3')" 3,30
	equal "$(down 100)" "$(for n in {0..100}; do echo "$n,$((n * 10))"; done | xargs)"
}

@test "halves that miss different hits are not paired" {
	need_root
	trace "${LSEEK[@]}" -c 3 --pair -- $W pin 0 calls 9
	contains "$(<err)" "not paired with syscalls:sys_enter_lseek" "period 1"
	results 'samples | map(has("entry")) | [length, any]' '[6,false]'
	trace --exact -e raw_syscalls:sys_enter --filter 'id == 12' -e raw_syscalls:sys_exit --filter 'ret < 0' --pair true
	contains "$(<err)" "not paired" "the exit of a later call"
	results 'samples | map(has("entry")) | unique' '[false]'
	trace -e 'raw_syscalls:*' --filter 'id == lseek' --pair --by event -- $W calls 3
	equal "$(<err)$(<out)" '{"event":"raw_syscalls:sys_exit","count":3}'
}

@test "a field that only the entry has is the entry's" {
	need_root
	trace "${LSEEK[@]}" --pair --fields offset,ret,entry.ret -- $W calls 2
	query out 'map([.[]])' '[[0,-9,null],[1,-9,null]]'
	trace --pair=offcpu --fields tid,prev_pid -- $W naps 1
	query out 'all(.tid == .prev_pid)' true
	equal "$(<err)" ""
}

@test "offcpu uses the request's own sched_switch, and says when it cannot" {
	need_root
	trace --pair offcpu -e sched:sched_switch --filter 'prev_state == S' --by event -- $W sleep 50 sleep 50
	equal "$(<err)$(<out)" '{"event":"offcpu","count":2}'
	trace_exits 2 --pair=offcpu -e sched:sched_switch -c 2 true
	contains "$(<err)" "period 1"
	trace -e sched:sched_switch --format perf.data -o perf.data -- $W sleep 50 sleep 50
	trace decode --pair=offcpu perf.data
	contains "$(<err)" "waits are left out" --switch-events
}

@test "a request's own pair goes by fields, across threads" {
	need_root
	trace -- $W forks 3 exit 0 <<-'EOF'
		{"events": ["sched:sched_process_fork", "syscalls:sys_enter_exit_group"],
		 "pair": [{"from": "sched:sched_process_fork", "to": "syscalls:sys_enter_exit_group",
		           "by": {"raw.child_pid": "raw.common_pid"}}]}
	EOF
	results 'samples | map(.entry.raw.child_pid == .raw.common_pid) | sort' '[false,true,true,true]'
}

@test "a pair that the run cannot make is refused, or warned of" {
	need_root
	trace_exits 2 -- true <<<'{"event": "page-faults", "pair": [{"from": "page-fault", "to": "page-faults"}]}'
	contains "$(<err)" /pair/0/from 'did you mean "page-faults"'
	trace_exits 2 -- true <<<'{"event": "page-faults", "pair": [{"from": "page-faults", "to": "page-faults", "by": {"ip": "pi"}}]}'
	contains "$(<err)" 'no field "pi"'
	trace_exits 2 -c 2 -- true <<<'{"event": "page-faults", "pair": [{"from": "page-faults", "to": "page-faults"}]}'
	contains "$(<err)" 'period 1'
	trace -e syscalls:sys_enter_lseek --pair -- $W calls 1
	contains "$(<err)" 'no two events'
	results 'samples | map(has("unpaired"))' '[false]'
}

@test "past the limit of open pairs, the oldest print as unpaired" {
	need_root
	trace --strict -- $W calls 100005 <<-'EOF'
		{"events": ["syscalls:sys_enter_lseek", "syscalls:sys_enter_exit_group"], "fields": "offset,unpaired",
		 "format": "csv",
		 "pair": [{"from": "syscalls:sys_enter_lseek", "to": "syscalls:sys_enter_exit_group", "by": {"offset": "event"}}]}
	EOF
	contains "$(<err)" 'more than 100000 pairs are open'
	equal "$(sed -n 2,6p out | xargs)" '0,true 1,true 2,true 3,true 4,true'
	equal "$(wc -l <out)" 100007
}

@test "offcpu gives every thread's sleep, with the stack that it slept in" {
	need_root
	trace --strict --pair=offcpu -g -- $W threads 3 name sleeper sleep 200
	results 'samples | map(select(.comm == "sleeper" and .entry.raw.prev_state == 1)) |
		[(map(.tid) | unique | length), length, all(.duration > 1.9e8 and .tid == .entry.tid and .pid != .tid),
		 all(.frames | any(.name | test("nanosleep")))]' '[3,3,true,true]'
	query out 'map(.event) | unique' '["offcpu"]'
}

@test "runq has one wait for each time that a thread gets a CPU, after preemption too" {
	need_root
	runq pin 0 threads 2 spin 150
	# Two spinners share one CPU, so each waits for as long as the other runs.
	results 'samples | map(select(.pid != .tid)) | group_by(.tid) |
		[length, all(map(.duration) | add > 1e8), all(.[0].entry.raw | has("target_cpu")),
		 all(any(.entry.raw | has("prev_state")))]' '[2,true,true,true]'
	# A thread is never in two waits at once.
	# shellcheck disable=SC2016
	results 'samples | map(select(.pid != .tid)) | group_by(.tid) |
		all(. as $all | [range(1; length) | $all[.].entry.time >= $all[. - 1].time] | all)' true
}

@test "runq follows each nap with one wait, which leaves the nap out" {
	need_root
	runq threads 1 sleep 300 sleep 300 sleep 300
	results 'samples | map(select(.pid != .tid and (.entry.raw | has("target_cpu")))) |
		[length, (map(.duration) | min < 2.5e8)]' '[4,true]'
}

@test "a wakeup of a running thread, or of another process's, is no wait" {
	unit waits
}
