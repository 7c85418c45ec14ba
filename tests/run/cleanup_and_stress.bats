#!/usr/bin/env bats
# A run leaves the process and the machine as it found them, and its figures hold under stress.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

LSEEK=syscalls:sys_enter_lseek

@test "the command of the last of many runs starts as if perf2json were not there" {
	need_root
	runs=$((${THOROUGH:+1} + 0 ? 1000 : 30))
	state=(grep -hE '^(Sig(Blk|Ign)|Max open files|policy|prio|se.slice)' /proc/self/{status,limits,sched})
	ulimit -Sn 200
	trap '' INT
	"${state[@]}" >expected
	unit runs "$runs" --meta -q -m 4 -o out -- "${state[@]}" >seen <<-EOF
		["syscalls:sys_enter_exit_group", {"attr": {"type": "software", "config": 999}, "fallback": {"config": "task-clock"}}]
	EOF
	# Signals 32 and 33 are glibc's own: make leaves them ignored, and a first thread takes one.
	sed -i -E 's/^(SigIgn:.[0-9a-f]{7})../\1/' expected seen
	equal "$(sort seen | uniq -c)" "$(sort expected | sed "s/^/$(printf '%7d' "$runs") /")"
	results '[meta("START"), meta("WARNING"), samples, of("READ"), meta("SUMMARY")] | map(length) | unique' "[$runs]"
}

# switches PID: how often its threads have gone to sleep.
switches() {
	awk '/^voluntary_ctxt_switches/ { sum += $2 } END { print sum }' /proc/"$1"/task/*/status
}

# policies PID: the scheduling policy and nice value of each thread.
policies() {
	awk '{ sub(/.*\) /, ""); print $39 "/" $17 }' /proc/"$1"/task/*/stat | xargs
}

@test "with nothing to do, only a thread that preempts nobody wakes, and --latency quiets that" {
	[[ $VARIANT == release ]] || skip "sanitizers have threads of their own"
	start -e dummy:u -- sleep 600
	sleep 0.1
	main=$(grep ^voluntary "/proc/$tracer/status")
	before=$(switches "$tracer")
	sleep 0.4
	equal "$(grep ^voluntary "/proc/$tracer/status")" "$main"
	(($(switches "$tracer") > before))
	[[ $(policies "$tracer") == *' 3/'* ]]
	kill "$tracer"
	finish

	start -e dummy:u --latency 1h --no-priority -- sleep 600
	sleep 0.1
	before=$(switches "$tracer")
	sleep 0.3
	equal "$(switches "$tracer")" "$before"
	equal "$(policies "$tracer")" "0/$(nice) 3/$(nice)"
	kill "$tracer"
	finish
}

@test "under a long --latency, nothing is lost at the end" {
	need_root
	hold HOLD calls 1 ready called await end
	start -e $LSEEK --latency 1h -p "$target"
	touch go
	wait_for test -e called
	kill "$tracer"
	finish
	results 'samples | length' 1
	touch end
}

@test "a CPU-wide trace that would feed on its reader names the filter to add" {
	need_root
	cp "$(command -v cat)" 'my"cat'
	request='{"event": "syscalls:sys_enter_write", "all": true, "filter": "count == 987654321"}'
	perf2json -d 0.1 <<<"$request" 2>err | './my"cat' | cat
	contains "$(<err)" "feeds on itself" "comm != 'my\"cat' && comm != \"cat\""
	jq --arg more "$(grep -o 'comm != .*' err)" '.filter += " && " + $more' <<<"$request" >narrow.json
	perf2json -d 0.01 -f narrow.json 2>err | './my"cat'
	equal "$(<err)" ""
	trace -d 0.01 <<<"$request"
	equal "$(<err)" ""
}

is_gone() {
	! grep -qs 'State:.[^Z]' "/proc/$1/status"
}

@test "the command's descendants die with a killed perf2json, and outlive the command's own exit" {
	start -e dummy:u -- sh -c 'sh -c "sleep 60 & echo \$! >new; mv new grandchild; wait" & wait'
	wait_for test -e grandchild
	kill -KILL "$tracer"
	finish 137
	wait_for is_gone "$(<grandchild)"

	trace -e dummy:u -- sh -c 'perf2json-workload await go ready survived >/dev/null 2>&1 3>&- &'
	touch go
	wait_for test -e survived
}

@test "after a SIGTERM that comes while the events open, the command is not started" {
	AS=preloaded PRELOAD_TERMINATE=1 trace --meta -e page-faults:u -- touch ran
	[[ ! -e ran ]]
	contains "$(<err)" "it was not run"
	results 'summary | [.samples, has("status")]' '[0,false]'
}

@test "SIGQUIT and its kind end the stream in good order" {
	for signal in QUIT XCPU VTALRM PWR; do
		rm -f ready
		background env --default-signal=QUIT perf2json --meta -e page-faults:u -o out -- \
			perf2json-workload touch 100 ready ready sleep 600000
		tracer=$!
		wait_for test -e ready
		kill -$signal "$tracer"
		finish
		results 'summary.samples == (samples | length) and summary.samples >= 100' true
	done
}

# with_one_cpu COMMAND...: on CPU 0, with a list of online CPUs that has no other, as under lxcfs.
with_one_cpu() {
	echo 0 >online
	unshare -m sh -c 'mount --bind online /sys/devices/system/cpu/online && exec taskset -c 0 "$@"' sh "$@"
}

@test "a CPU that a container hides is not taken for one that came online" {
	need_root
	need_cpus 2
	AS=with_one_cpu trace --meta --strict -e $LSEEK -- perf2json-workload calls 10
	results '[meta("START")[0].events[0].fds, summary.samples]' '[1,10]'
	equal "$(<err)" ""
}

@test "an inherited group's totals never drop or go missing while threads come and go" {
	need_cpus 2
	"${CC:-cc}" -pthread -o churn "$ROOT/tests/programs/churn.c"
	jq -n '["task-clock", "page-faults"] | map({group: "g",
		attr: {config: ., read_format: "GROUP", inherit: true, exclude_kernel: true}})' >request
	trace -f request --cpu 0,1 --interval 1ms -d 0.4 -- ./churn
	results 'of("READ") | group_by(.event) | [(map(length) | unique | length), (.[0] | length > 20),
		all(map(.record.value) | ascending)]' '[1,true,true]'
	[[ $(<err) != *"no count"* ]]
}

@test "loss at the end is noticed where large group reads filled the ring" {
	jq -n '[{event: "cpu-clock:u", attr: {sample_period: 1000000, sample_type: "TID|READ",
		read_format: "GROUP|ID", inherit: false}}] +
		[range(100) | {attr: {config: "page-faults", exclude_kernel: true}}] | map(.group = "g")' >request
	hold HOLD spin 100
	start -f request --pages 4 --strict -p "$target"
	freeze
	touch go
	wait "$target"
	kill -CONT "$tracer"
	finish 4
	results '[lost > 20, lost == summary.lost]' '[true,true]'
}

@test "a run whose samples were all lost is not told that it had none" {
	trace --meta -m 1 -- true <<-EOF
		{"config": "page-faults", "sample_period": 1, "exclude_kernel": true,
		 "sample_type": "STACK_USER", "sample_stack_user": 32768}
	EOF
	results 'summary | .lost > 0 and .samples + .lost == .events[0].count' true
	contains "$(<err)" "raise --pages"
	[[ $(<err) != *"no samples"* ]]
}

@test "a /proc of another pid namespace is refused for --pid, and a command still works" {
	need_root
	unshare -pf true || skip "needs pid namespaces"
	export ASAN_OPTIONS=detect_leaks=0 # the leak checker trusts /proc
	run -3 unshare -pf sh -c "sleep 600 & exec perf2json -e $LSEEK -p \$!"
	contains "$output" "another pid namespace" --mount-proc
	AS='unshare -pf' trace --meta -n 300 -e $LSEEK -- perf2json-workload calls 300 sleep 600000
	results '[summary.samples, summary.status]' '[300,143]'
}

# on_terminal COMMAND: starts it with stderr on a terminal, whose keyboard is fd 4 and screen ./screen.
on_terminal() {
	need_program script
	mkfifo keys
	exec 4<>keys
	TERM=xterm background script -qfec "$1" /dev/null <keys >screen
	terminal=$!
}

@test "a stopped terminal holds up neither the draining nor the end" {
	need_root
	on_terminal "perf2json --meta -e $LSEEK -m 64 -o out -- perf2json-workload await go sleep 800 \
		$(printf 'calls 500 sleep 10 %.0s' {1..16}); touch ended"
	wait_for grep -q START out
	printf '\023' >&4
	touch go
	wait_for test -e ended
	printf '\021' >&4
	wait "$terminal"
	results '[summary.samples, summary.lost]' '[8000,0]'
}

@test "a warning waits for a stopped terminal, and the records do not wait for the warning" {
	need_root
	on_terminal "touch ready; perf2json-workload await go; perf2json --meta -e $LSEEK -I 1h -o out -- perf2json-workload calls 100"
	wait_for test -e ready
	printf '\023' >&4
	sleep 0.1
	touch go
	wait_for grep -q SUMMARY out
	run -1 grep warning screen
	printf '\021' >&4
	wait "$terminal"
	results '[summary.samples, (meta("WARNING") | length)]' '[100,1]'
	contains "$(<screen)" "warning: --interval"
}

@test "the status line shows loss while stdout is stalled" {
	need_root
	on_terminal "perf2json -e $LSEEK -m 1 --buffer 1 -- perf2json-workload \
		$(printf 'calls 5000 sleep 20 %.0s' {1..9}) await go | { perf2json-workload await go; cat >out; }"
	wait_for grep -qE '[1-9][0-9]* records, .* [1-9][0-9]{3,} lost, buffer' screen
	touch go
	wait "$terminal"
}

@test "when memory is short, the run goes on and every call is accounted for" {
	need_root
	[[ $VARIANT == release ]] || skip "sanitizers need more address space"
	(
		ulimit -v 30000
		exec perf2json --meta -e $LSEEK -- perf2json-workload calls 150000 ready ready 2>err
	) | {
		wait_for test -e ready
		tail -n 1 >out
	}
	results 'summary | [.samples + .lost, .lost > 0]' '[150000,true]'
	contains "$(<err)" "raise ulimit -v"
}

@test "a huge ulimit -s does not stop a run" {
	[[ $VARIANT == release ]] || skip "sanitizers need more address space"
	ulimit -s 4000000 -v 1000000
	trace -e page-faults:u -- true
	results 'samples | length > 0' true
}

@test "dumps wait for room in the buffer" {
	need_root
	mkfifo pipe
	background sh -c 'exec <pipe; perf2json-workload await read; cat >out'
	reader=$!
	echo "{\"event\": \"$LSEEK\", \"attr\": {\"write_backward\": true}}" >request
	background sh -c 'exec "$@" >pipe 2>err' sh perf2json -f request -m 256 --buffer 1 -- sh -c \
		'for i in 1 2 3 4 5 6 7 8; do perf2json-workload pin 0 calls 9000; kill -USR2 $PPID; sleep 0.02; done; touch read'
	tracer=$!
	finish
	wait "$reader"
	contains "$(<err)" "SIGUSR2 came while the buffer was full"
	(($(wc -l <out) > 9000 && $(wc -l <out) < 8 * 9000))
}

@test "a filter cannot escape its parentheses, and any name can hide itself" {
	need_root
	trace_exits 3 -a -- true <<<"{\"event\": \"$LSEEK\", \"filter\": \"fd == 987654) || (fd == 987655\"}"
	contains "$(<err)" filter
	unshare -pf --mount-proc true || skip "needs pid namespaces"
	for name in 'a"b' "1\"'*"; do
		cp "$BUILD/perf2json" "$name"
		jq -n --arg name "?${name:1:1}*" '{event: "syscalls:sys_enter_write", all: true,
			filter: "comm ~ \u0027\($name)\u0027 || comm == \"p2j-writer\""}' >request
		ln -sf "$(command -v sh)" p2j-writer
		unshare -pf --mount-proc "./$name" -f request --meta -- ./p2j-writer -c 'echo x' >out 2>err
		results 'samples | map(.raw.count)' '[2]'
	done
}

@test "an ERROR for the attr's size has the kernel's own" {
	trace_exits 3 --meta -- true <<<'{"config": "page-faults", "exclude_kernel": true, "size": 8}'
	results 'meta("ERROR")[0] | [.errno, .attr_size]' "[\"E2BIG\",$(perf2json doctor | jq .attr_size)]"
	results 'meta("ERROR")[0].attr_size >= 112' true
}

@test "a backward ring that is smaller than a sample is not taken for an empty one" {
	trace_exits 4 --strict -m 1 -- perf2json-workload touch 3 <<<'{"config": "page-faults", "exclude_kernel": true,
		"sample_period": 1, "sample_type": "STACK_USER", "sample_stack_user": 8192, "write_backward": true}'
	contains "$(<err)" "backward ring" "raise --pages"
	[[ $(<err) != *inherit* ]]
}

@test "with no samples under --exact, the advice on inherit can be followed" {
	need_root
	trace --exact -e $LSEEK -- perf2json-workload forks 1 calls 2
	[[ $(<err) != *'add "inherit"'* ]]
	trace --exact -- perf2json-workload forks 1 calls 2 <<<"{\"config\": \"$LSEEK\", \"sample_period\": 1}"
	contains "$(<err)" 'add "inherit": true' --cpu
}

@test "when memory is short, --by and --lines give what they can, and a SUMMARY" {
	need_root
	[[ $VARIANT == release ]] || skip "sanitizers need more address space"
	ulimit -v 30000
	perf2json -e $LSEEK --meta --by offset -- perf2json-workload calls 200000 >out 2>err
	contains "$(<err)" "in no row, since memory was short"
	contains "$(tail -n 1 out)" PERF2JSON_SUMMARY
	perf2json -e $LSEEK --meta --call-graph dwarf --lines -- perf2json-workload calls 20 >out 2>err
	contains "$(<err)" "is not read, since memory is short"
	contains "$(tail -n 1 out)" PERF2JSON_SUMMARY
}
