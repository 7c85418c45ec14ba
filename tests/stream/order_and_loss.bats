#!/usr/bin/env bats
# Every record once and in order, or counted as lost, whatever the reader does.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

LSEEK=syscalls:sys_enter_lseek

# stall ARG...: starts a run into a pipe whose reader takes nothing until ./read exists.
stall() {
	mkfifo pipe
	background sh -c 'exec <pipe; perf2json-workload await read; cat >out'
	reader=$!
	background sh -c 'exec perf2json --meta "$@" >pipe 2>err' sh "$@"
	tracer=$!
}

resume() {
	touch read
	wait "$reader"
	finish "$@"
}

@test "a stalled reader loses nothing while the buffer lasts" {
	need_root
	stall -e $LSEEK -m 8192 -- perf2json-workload calls 60000 ready ready
	wait_for test -e ready
	resume
	results 'samples | map(.raw.offset) == [range(60000)]' true
	equal "$(<err)" ""
}

@test "draining does not wait for a stalled reader" {
	need_root
	read -ra steps <<<"$(printf 'calls 1000 sleep 20 %.0s' {1..60})"
	stall -e $LSEEK -m 512 -- perf2json-workload pin 0 "${steps[@]}" ready ready
	wait_for test -e ready
	resume
	results '[(samples | length), lost]' '[60000,0]'
}

@test "with a tiny buffer and a stalled reader, samples and loss add up to the calls made" {
	need_root
	stall -e $LSEEK --buffer 1B -m 16 -- perf2json-workload forks 2 calls 100000 ready ready
	wait_for test -e ready
	resume
	results '[(samples | length) + lost, lost > 0, lost == summary.lost, lost == summary.events[0].lost]' \
		'[200000,true,true,true]'
	results 'samples | [length > 0, (group_by(.pid) | all(map(.raw.offset) | . == unique))]' '[true,true]'
	contains "$(<err)" "lost $(jq -s 'last.record.lost' out) records" "raise --buffer"
}

@test "loss at the very end, which the kernel cannot report, is a synthetic LOST" {
	need_root
	hold pin 0 HOLD calls 10000
	start -e $LSEEK -m 1 -p "$target" --strict
	freeze
	touch go
	wait "$target"
	kill -CONT "$tracer"
	finish 4
	results 'of("LOST") | map([.synthetic, .event, (.sample | keys)])' '[[true,null,["time"]]]'
	results '(samples | length) as $n | [$n + lost, $n > 0, (samples | map(.raw.offset) == [range($n)])]' '[10000,true,true]'
	contains "$(<err)" "raise --pages (now 1)" --strict
}

@test "each event in a shared ring has its own figure for loss" {
	need_root
	trace --meta -m 1 -e 'syscalls:sys_*_lseek' -- perf2json-workload calls 30000
	results 'summary.events | map(.samples + .lost)' '[30000,30000]'
	results '[(samples | length) + lost, lost == summary.lost]' '[60000,true]'
}

@test "without FORMAT_LOST a run works, and the summary says that its loss is a lower bound" {
	need_root
	AS=preloaded PRELOAD_NO_FORMAT_LOST=1 trace --meta -e $LSEEK -- perf2json-workload calls 100
	results '[(samples | length), summary.lost_is_lower_bound]' '[100,true]'
	trace --meta -e $LSEEK -- perf2json-workload calls 100
	results '[(samples | length), summary.lost_is_lower_bound]' '[100,false]'
}

@test "timer ticks that a clock missed are not loss" {
	trace --meta --strict -- perf2json-workload spin 100 <<<'{"event": "cpu-clock:u", "attr": {"sample_period": 10000}}'
	results '[lost, summary.lost, summary.samples > 100]' '[0,0,true]'
}

@test "records from every ring come in time order, or are counted late" {
	need_root
	trace --meta -m 4096 -e $LSEEK -e cpu-clock -e dummy -- perf2json-workload forks 4 calls 10000 name x
	results 'of("SAMPLE") | map(select(.event != "cpu-clock")) | length' 40000
	results 'summary.late == ([foreach (.[1:-1][].sample.time) as $time ({newest: 0};
		{late: ($time < .newest), newest: ([$time, .newest] | max)}; select(.late))] | length)' true
	results 'summary.late < 1000' true
}

@test "--unordered delivers the same records" {
	need_root
	trace --unordered -e $LSEEK -- perf2json-workload pin 0 forks 2 calls 1000
	results 'samples | group_by(.pid) | map(map(.raw.offset) == [range(1000)])' '[true,true]'
}

@test "one clock serves all events; two need --unordered" {
	raw='{"event": "page-faults:u", "attr": {"clockid": "monotonic_raw"}}'
	trace explain -- true <<<"[$raw, \"dummy:u\"]"
	results '.[0].events[1].added.clockid' '"CLOCK_MONOTONIC_RAW"'
	two="[$raw, {\"event\": \"dummy:u\", \"attr\": {\"clockid\": 1}}]"
	trace_exits 2 -- true <<<"$two"
	contains "$(<err)" CLOCK_MONOTONIC_RAW --unordered
	trace --unordered -- true <<<"$two"
	results 'map(.event) | unique' '["dummy:u","page-faults:u"]'
}

@test "Ctrl-C stops capture, and the backlog is still printed" {
	need_root
	stall -e $LSEEK -m 8192 -- perf2json-workload calls 30000 ready ready sleep 600000
	wait_for test -e ready
	kill -INT "$tracer"
	wait_for sh -c "! pgrep -P $tracer perf2json-workl"
	resume
	results 'samples | length' 30000
}

@test "a second Ctrl-C abandons the backlog, says how much, and leaves whole lines" {
	need_root
	stall -e $LSEEK -m 8192 -- perf2json-workload calls 30000 ready ready sleep 600000
	wait_for test -e ready
	kill -INT "$tracer"
	wait_for sh -c "! pgrep -P $tracer perf2json-workl"
	sleep 0.3
	kill -INT "$tracer"
	wait_for grep -q abandoned err
	resume
	results "(samples | length) + $(grep -oP 'abandoned \K[0-9]+' err)" 30000
}

@test "a killed run leaves whole lines in a full pipe" {
	need_root
	stall -e $LSEEK -- perf2json-workload calls 30000 ready ready sleep 600000
	wait_for test -e ready
	wait_for perl -e 'open F, "pipe"; ioctl F, 0x541b, $_ = "    "; exit(unpack("i") < 100000)' # FIONREAD
	kill -KILL "$tracer"
	resume 137
	results 'samples | map(.raw.offset) | [length > 100, . == [range(length)]]' '[true,true]'
}

@test "a full disk exits 1 with the cause, and ends the command" {
	run -1 perf2json -e page-faults:u -o /dev/full -- sleep 600
	contains "$output" "cannot write to /dev/full: No space left on device"
	run -1 sh -c 'perf2json -e page-faults:u -- true >&-'
	contains "$output" "cannot write to stdout"
	run -1 perf2json -e page-faults:u -o no/such/dir -- touch ran
	[[ ! -e ran ]]
}

@test "a file that cannot grow is left with whole lines" {
	run -1 sh -c 'ulimit -f 9; perf2json -e page-faults:u -o out -- perf2json-workload touch 1000'
	contains "$output" "File too large"
	results 'length > 10' true
}

# The filter keeps other processes out; the names that it lets in are these copies' own.
self_request() {
	cp "$BUILD/perf2json" "p$BASHPID"
	program=./p$BASHPID
	echo "{\"event\": \"$1\", \"all\": true, \"filter\": \"${2//SELF/p$BASHPID}\"}" >request
}

@test "CPU-wide tracing of write does not feed on the output" {
	need_root
	self_request syscalls:sys_enter_write 'comm == \"SELF\" || common_pid == $PID'
	"$program" -f request --meta -- sh -c 'echo x; sleep 0.3' >out 2>err
	results 'meta("START")[0].pid as $pid | samples | map(.pid == $pid)' '[true]'
	results 'meta("START")[0].events[0].added.filter | test("^common_pid != ")' true
	"$program" -f request --include-self -n 3 -- sh -c 'echo x; sleep 600' >out 2>err
	results 'samples | map(select(.raw.fd == 1).pid) | unique | length' 2
}

@test "a sched_switch from perf2json is still reported" {
	need_root
	self_request sched:sched_switch 'prev_comm == \"SELF\" && next_pid == $PID'
	taskset -c 0 "$program" -f request -n 1 -- perf2json-workload spin 20000 >out
	results 'samples | map(.raw.prev_comm)' "[\"${program#./}\"]"
}

@test "a terminal on stderr gets a status line and a summary; -q gets neither" {
	need_program script
	command='perf2json -e page-faults:u -o out'
	TERM=xterm script -qec "$command -- sleep 1.2" /dev/null >screen
	contains "$(<screen)" "/s, 0 lost, buffer" "perf2json: $(wc -l <out) records, "
	TERM=xterm script -qec "$command -q -- sleep 0.6" /dev/null >screen
	equal "$(<screen)" ""
}

@test "ordering is a stable sort, and the printer counts what comes late" {
	unit order
}

# overflow OPTION...: 10,000 calls in a child that outlives the run, while perf2json is stopped.
overflow() {
	hold pin 0 HOLD forks 1 calls 10000 ready finished await never
	rm -f finished
	start -m 1 --strict -p "$target" "$@"
	freeze
	touch go
	wait_for test -e finished
	kill -INT "$tracer"
	kill -CONT "$tracer"
	finish 4
	touch never
	wait "$target"
	rm never
}

@test "where FORMAT_LOST cannot tell of loss at the end, the count does" {
	need_root
	overflow <<<"{\"event\": \"$LSEEK\", \"attr\": {\"read_format\": \"GROUP\"}}"
	results '[(samples | length) + lost, summary.lost_is_lower_bound]' '[10000,false]'
	overflow --exact -C 0 -e $LSEEK
	results '[(samples | length) + lost, summary.lost_is_lower_bound]' '[10000,true]'
}

@test "where nothing can tell, a ring that ends full still fails --strict" {
	need_root
	overflow --exact -C 0 <<<"{\"event\": \"$LSEEK\", \"attr\": {\"sample_period\": 2}}"
	results '[lost, summary.lost_is_lower_bound, summary.lost_uncounted]' '[0,true,true]'
	contains "$(<err)" "a ring was full at the end"
}

@test "--interval lines wait while the buffer is full" {
	need_root
	stall -I 10ms --buffer 1B -f <(echo "[\"$LSEEK\", {\"config\": \"task-clock\"}]") -- \
		perf2json-workload calls 10000 sleep 1500 ready ready
	wait_for test -e ready
	resume
	results 'of("READ") | length > 30' true
}

@test "times are right in a time namespace" {
	need_root
	unshare --time true || skip "needs time namespaces"
	AS='unshare --time --monotonic 5000 --fork' trace --time relative -e page-faults -- true
	results 'samples | [length > 10, all(.time >= 0 and .time < 1000e9)]' '[true,true]'
}
