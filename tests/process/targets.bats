#!/usr/bin/env bats
# Whom a run watches, how it ends, and what becomes of its command.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

LSEEK=syscalls:sys_enter_lseek
FAULTS=page-faults:u

# Version 2 has the perf_event controller unless a version 1 hierarchy has claimed it.
need_cgroups() {
	grep -qE ' cgroup2 | cgroup [^ ]*perf_event' /proc/mounts || skip "needs a cgroup hierarchy"
	grep -q '^perf_event.*1$' /proc/cgroups || skip "needs the perf_event cgroup controller"
}

@test "a tid is one thread of a process" {
	need_root
	hold threads 3 HOLD calls 10
	tid=$(find "/proc/$target/task" -mindepth 1 -maxdepth 1 -printf '%f\n' | grep -vx "$target" | head -n 1)
	start -e $LSEEK -t "$tid"
	touch go
	finish
	results 'samples | [length, (map(.tid) | unique)]' "[10,[$tid]]"
}

@test "with a pid, a command only times the run, and the process is left alone" {
	need_root
	hold HOLD calls 10 ready finished await never
	trace -e $LSEEK -p "$target" -- sh -c 'touch go; perf2json-workload calls 7 await finished'
	results 'samples | [length, (map(.pid) | unique)]' "[10,[$target]]"
	kill -0 "$target"
}

@test "cpu narrows the command" {
	need_root
	need_cpus 2
	trace -e $LSEEK -C 1 -- perf2json-workload pin 0 calls 5 pin 1 calls 3
	results 'samples | map(.cpu)' '[1,1,1]'
}

@test "an event's own target replaces the request's" {
	need_root
	hold HOLD calls 4 ready finished
	trace -- sh -c 'touch go; exec perf2json-workload calls 2 await finished' <<<"[
		{\"name\": \"other\", \"event\": \"$LSEEK\", \"pid\": $target},
		{\"name\": \"command\", \"event\": \"$LSEEK\"}]"
	results 'group_by(.event) | map([.[0].event, length])' '[["command",2],["other",4]]'
}

@test "a cgroup event sees the tasks of that cgroup" {
	need_root
	need_cgroups
	own=$(awk -F : '$2 ~ /perf_event/ || ($1 == 0 && !own) { own = $3 } END { print own }' /proc/self/cgroup)
	trace -G "$own" -- perf2json-workload calls 6 <<<"{\"event\": \"$LSEEK\", \"filter\": \"common_pid == \$PID\"}"
	results 'samples | length' 6
}

@test "an attached process's names and mappings come first, marked synthetic" {
	hold map 2 name held HOLD calls 0
	start -e dummy:u -p "$target"
	touch go
	finish
	results 'of("COMM") | map([.synthetic, .record.comm, .sample.tid])' "[[true,\"held\",$target]]"
	results 'of("MMAP2") | map(select(.record.addr | startswith("0x000021")) | [.synthetic, .record.prot % 8 >= 4]) | unique' \
		'[[true,true]]'
	results '.[-2] | [.type, .synthetic]' '["PERF_RECORD_EXIT",null]'
}

@test "a run without a command lasts until the last descendant has gone" {
	need_root
	for attr in '{}' '{"sample_period": 0}'; do
		rm -f go later
		background sh -c 'perf2json-workload await go; perf2json-workload await later calls 9 &'
		target=$!
		start -p $target <<<"{\"event\": \"$LSEEK\", \"attr\": $attr}"
		touch go
		wait $target
		sleep 0.2
		touch later
		finish
		results 'summary.events[0].count' 9
	done
}

@test "a run ends with its command, and descendants are left alone" {
	trace -e $FAULTS -- sh -c '(perf2json-workload await go ready survived >/dev/null 2>&1 3>&- &)'
	touch go
	wait_for test -e survived
}

@test "the command's status is the run's" {
	trace_exits 7 --meta -e $FAULTS -- perf2json-workload exit 7
	results 'summary.status' 7
	trace_exits 137 -e $FAULTS -- sh -c 'kill -KILL $$'
}

@test "a command that is missing is 127, and one that cannot run is 126" {
	trace_exits 127 --meta -e $FAULTS -- no-such-program
	results 'map([.type, .record.stage, .record.errno])' '[["PERF2JSON_ERROR","exec","ENOENT"]]'
	touch plain
	trace_exits 126 -e $FAULTS -- ./plain
	trace_exits 126 -e $FAULTS -- /
	printf '#!/no/interpreter\n' >script
	chmod +x script

	# valgrind does not survive an exec that fails.
	run -127 "$BUILD/perf2json" -e $FAULTS -- ./script
}

@test "a command never starts if one event fails" {
	trace_exits 3 -- touch ran <<<"[\"$FAULTS\", {\"type\": 1, \"config\": 999, \"exclude_kernel\": 1}]"
	[[ ! -e ran && ! -s out ]]
}

@test "--count stops after exactly N samples, and ends the command" {
	need_root
	trace --meta -n 1234 -e $LSEEK -- perf2json-workload calls 5000 sleep 600000
	results 'samples | map(.raw.offset) == [range(1234)]' true
	results 'summary | [.samples, .lost, .status]' '[1234,0,143]'
	run ! kill -0 "$(jq -s '.[0].record.pid' out)"
}

@test "SIGINT and SIGTERM end the run after a last drain, with status 0" {
	need_root
	for signal in INT TERM; do
		rm -f ready
		start -e $LSEEK -- perf2json-workload calls 1000 ready ready sleep 600000
		wait_for test -e ready
		kill -$signal "$tracer"
		finish
		results '[(samples | length), last.type]' '[1000,"PERF2JSON_SUMMARY"]'
	done
}

@test "a reader that leaves ends the run with status 0, even when nothing is being written" {
	perf2json -e dummy:u -- sleep 600 2>err | head -n 1 >out
	equal "${PIPESTATUS[*]}" "0 0"
	equal "$(<err)" ""
	results 'map(.record.comm)' '["sleep"]'
}

@test "a lone record is printed while the run goes on" {
	need_root
	start -e $LSEEK -- perf2json-workload calls 1 await go
	wait_for grep -q PERF_RECORD_SAMPLE out
	touch go
	finish
}

@test "with -f and -o the command keeps stdin and stdout, and the file is private" {
	echo "{\"event\": \"$FAULTS\"}" >request
	equal "$(echo hello | perf2json -f request -o records -- cat)" hello
	query records 'length > 0' true
	equal "$(stat -c %a records)" 600
}

@test "a refused run leaves an existing output file as it was, and makes no new one" {
	echo precious >old
	trace_exits 3 -o old -- true <<<'{"type": 1, "config": 999, "exclude_kernel": 1}'
	trace_exits 3 -o new -- true <<<'{"type": 1, "config": 999, "exclude_kernel": 1}'
	equal "$(<old)" precious
	[[ ! -e new ]]
}

@test "the command inherits no fd, signal mask, disposition, limit or priority" {
	state='ls /proc/self/fd; cat /proc/self/limits; nice'
	ulimit -Sn 100
	for setup in : 'trap "" PIPE CHLD INT'; do
		equal "$(eval "$setup" && exec "$BUILD/perf2json" -o records -e $FAULTS -e dummy:u -- sh -c "$state")" \
			"$(eval "$setup" && exec sh -c "$state")"
		# A sanitizer's own thread changes one of the C library's signals before main().
		equal "$(eval "$setup" && exec "$ROOT/build/release/perf2json" -o records -e $FAULTS -- grep '^Sig[BI]' /proc/self/status)" \
			"$(eval "$setup" && exec grep '^Sig[BI]' /proc/self/status)"
	done
}

@test "the command does not outlive a killed perf2json" {
	start -e dummy:u -- sleep 600
	pid=$(head -n 1 out | jq .record.pid)
	kill -KILL "$tracer"
	finish 137
	wait_for sh -c "! grep -qs 'State:.[^Z]' /proc/$pid/status"
}

@test "nor does one that has changed its uid" {
	need_root
	start -e dummy:u -- setpriv --reuid=65534 --regid=65534 --clear-groups sleep 600
	pid=$(head -n 1 out | jq .record.pid)
	wait_for grep -qx sleep "/proc/$pid/comm"
	kill -KILL "$tracer"
	finish 137
	wait_for sh -c "! grep -qs 'State:.[^Z]' /proc/$pid/status"
}

@test "a glob's refused matches are skipped with a warning; a named one is an error" {
	need_root
	need_x86
	trace explain -e 'irq_vectors:irq_work_e*' -- true
	results '.[0] | [(.events | map(.name)), (.warnings | map(.event))]' \
		'[["irq_vectors:irq_work_entry"],["irq_vectors:irq_work_exit"]]'
	trace explain -- true <<<'{"event": "irq_vectors:irq_work_e*", "group": "g"}'
	results '.[0].events | length' 1
	trace_exits 3 -e irq_vectors:irq_work_exit -- true
	trace_exits 3 -- true <<<'{"event": "syscalls:sys_*_lseek", "attr": {"sample_type": "0x10000000"}}'
}

@test "--delay holds back a group's member whose leader is a dummy" {
	need_root
	trace --delay 1h -- perf2json-workload calls 5 \
		<<<"[{\"event\": \"dummy\", \"group\": \"g\"}, {\"event\": \"$LSEEK\", \"group\": \"g\"}]"
	results 'map(.event) | unique' '["dummy"]'
}

@test "a group attaches to a process that keeps making threads" {
	cc -pthread -o churn "$ROOT/tests/programs/churn.c"
	background ./churn
	target=$!
	[[ $VARIANT == valgrind ]] && attempts=3 || attempts=40
	for ((i = 0; i < attempts; i++)); do
		trace explain -p $target <<<'[{"event": "page-faults:u", "group": "g"}, {"event": "dummy:u", "group": "g"}]'
		results '.[0].events | .[0].fds > 0 and .[0].fds == .[1].fds' true
	done
}

@test "a cgroup that is named twice is watched once" {
	need_root
	need_cgroups
	trace -G /,/. -- perf2json-workload calls 5 <<<"{\"event\": \"$LSEEK\", \"filter\": \"common_pid == \$PID\"}"
	results length 5
}

@test "a cgroup that cannot be opened is named" {
	need_cgroups
	need_program strace
	top=$(awk '$3 == "cgroup" && $4 ~ /perf_event/ || $3 == "cgroup2" && !root { root = $2 } END { print root }' /proc/mounts)
	AS="failing_calls openat EACCES -P $top/" trace_exits 3 explain -e dummy -G "$top"
	contains "$(<err)" "cannot open cgroup $top/" "Permission denied"
}

@test "an -o that is stdout keeps the command's output out of the stream" {
	perf2json -e dummy:u -o /dev/stdout -- echo hello 2>err | cat >out
	equal "$(<err)" hello
	results 'first.type' '"PERF_RECORD_COMM"'
}

@test "a fallback keeps the excluded modes, and serves an event that is opened after exec" {
	need_no_counters
	trace --meta -- true <<<'{"event": "cycles:u", "attr": {"remove_on_exec": true}, "fallback": "cpu-clock"}'
	results 'meta("START")[0].events[0] | [.name, .attr.exclude_kernel, .attr.remove_on_exec]' '["cpu-clock",true,true]'
}

@test "a sample finds the workload without PATH" {
	PATH=/usr/bin:/bin "$BUILD/perf2json" -f "$ROOT/samples/page-faults.json" >out
	results 'samples | map(select(.addr | startswith("0x00002000"))) | length' 100
}
