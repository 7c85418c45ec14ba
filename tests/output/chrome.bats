#!/usr/bin/env bats
# --format trace, under speedscope and against the jq module.

load ../helpers
load helpers

LSEEK=syscalls:sys_enter_lseek

# same_trace ARG...: decode's trace is the jq module's from the same lines. Leaves it in ./events.
same_trace() {
	# Since 1.7, jq keeps the zeros at the end of a number unless it does arithmetic on it.
	local filter='.traceEvents[] | (.ts, .dur | numbers) += 0'
	perf2json decode -q --symbols --format trace "$@" | command jq -cS "$filter" >events
	perf2json decode -q --symbols --pair -o lines "$@"
	module 'chrome_trace(inputs)' lines | command jq -cS "$filter" | diff - events
}

@test "speedscope shows each call as a slice" {
	need_root
	need_speedscope
	recipe "Chrome traces"
	speedscope trace.json
	query shown 'map([.unit, (.name | startswith("perf2json-workl "))])' '[["microseconds",true]]'
	query shown '.[0].slices | map(.stack[0] | select(startswith("lseek "))[6:] | fromjson | [.args[1], .error])' \
		'[[0,"EBADF"],[1,"EBADF"],[2,"EBADF"]]'
	query shown '.[0].slices | map(select(.stack[0] | startswith("clock_nanosleep")) | .end - .start
		| . >= 20e3 and . < 20e6)' '[true]'
}

@test "a probe's calls are slices too, and a hostile name stays a name" {
	need_root
	need_pmu uprobe
	need_speedscope
	perf2json -q --format trace -e 'uprobe:perf2json-workload:workload_function n=$arg1:s32' \
		-e uretprobe:perf2json-workload:workload_function -- perf2json-workload name "$HOSTILE" call 4 >trace.json
	query trace.json '.[0].traceEvents | map(select(.ph == "X").args.entry.n)' '[0,1,2,3]'
	speedscope trace.json
	query shown 'map([(.name[:12] | explode), (.slices | length)])' '[[[60,97,32,98,59,34,10,27,38,65533,155,8238],4]]'
}

@test "slices, instants, counters, loss and names are the jq module's" {
	need_root
	record -- perf2json-workload name napper threads 2 calls 3 naps 2 <<<'["syscalls:sys_*_lseek",
		"raw_syscalls:*", "sched:sched_switch", "page-faults", {"config": "task-clock"}]'
	same_trace --names perf.data
	query events 'map(select(.ph == "X" and .name == "lseek")) | length' 12
	query events 'map(.ph) | unique' '["C","M","X","i"]'
	same_trace --int64 string --time relative perf.data

	unit perfdata_fixture both-losses >loss.data
	same_trace loss.data
	query events 'map([.name, .s, .args.lost])' '[["lost","g",7],["lost","g",2]]'
}

@test "a wait for a CPU nests in the time off it, on the track of a thread with its parent's name" {
	need_root
	need_speedscope
	perf2json -q --pair=offcpu --pair=runq --format trace --tag host=a -- \
		perf2json-workload name napper threads 2 sleep 20 >trace.json
	query trace.json '.[0].otherData' '{"host":"a"}'
	speedscope trace.json
	query shown 'map(select(.slices | any(.stack | map(split(" ")[0]) == ["offcpu", "runq"])).name
		| select(contains("napper"))) | length' 3
}

@test "each CPU's count is a counter of its own, as in the jq module" {
	need_root
	need_cpus 2
	local run=(stat --per cpu --cpu "0,1" -e "$LSEEK" -- perf2json-workload pin 1 calls 4)
	local counters='map([.name, .args.value])' expected="[[\"$LSEEK cpu 0\",0],[\"$LSEEK cpu 1\",4]]"
	perf2json "${run[0]}" --format trace "${run[@]:1}" | jq -c '.traceEvents[]' >events
	query events "$counters" "$expected"
	perf2json "${run[@]}" >lines
	module 'trace_events(inputs)' lines >events
	query events "$counters" "$expected"
}

@test "samples without a time are not left out in silence" {
	local request='{"config": "page-faults", "sample_period": 1, "exclude_kernel": 1}'
	trace -q --exact --format trace -- true <<<"$request"
	contains "$(<err)" "have no time"
	trace --exact --format trace -- true <<<"$request"
	query out '.[0].traceEvents' '[]'
	contains "$(<err)" "have no time" TIME
}

@test "calls stay slices beside waits, and an unfinished one is a slice too, as in the jq module" {
	need_root
	local run=(-q -e 'syscalls:sys_*_clock_nanosleep' --pair=offcpu -d 500ms)
	local slices='map(select(.ph == "X" and (.cat == "syscall" or .args.unfinished))
		| [.name, .args.unfinished, (.args | keys)]) | sort'
	perf2json "${run[@]}" --format trace -- perf2json-workload sleep 1 sleep 60000 | jq -c '.traceEvents[]' >events
	query events "$slices | map(.[:2])" '[["clock_nanosleep",null],["clock_nanosleep",true],["offcpu",true]]'
	perf2json "${run[@]}" --pair -- perf2json-workload sleep 1 sleep 60000 >lines
	module 'trace_events(inputs)' lines >twin
	query twin "$slices" "$(jq -cs "$slices" events)"
}
