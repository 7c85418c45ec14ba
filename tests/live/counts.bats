#!/usr/bin/env bats
# Counts: their rise, their parts, their scaling, and the targets that perf users name.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

LSEEK=syscalls:sys_enter_lseek
COUNT='{"attr": {"config": "syscalls:sys_enter_lseek", "inherit": true}}'

@test "delta is the rise since the last line, and scaled is the value of what ran all the time" {
	need_root
	trace --meta -I 20ms -- perf2json-workload calls 100 sleep 100 calls 23 <<<"$COUNT"
	results 'of("READ") | map(.record) | [(map(.delta) | add), last.value, any(.delta == 0),
		all(.value == 0 or .scaled == .value)]' '[123,123,true,true]'
	results '(of("READ") | last.record | [.time_enabled, .time_running]) ==
		(summary.events[0] | [.time_enabled, .time_running])' true
	equal "$(<err)" ""
}

@test "an event that counts because of period=0 has the time on its lines, as under stat" {
	trace -I 20ms -e faults/period=0/u,faults/time=0,period=0/u -- perf2json-workload sleep 50
	results 'map([.event, (.sample | keys)]) | unique' \
		'[["faults/period=0/u",["time"]],["faults/time=0,period=0/u",[]]]'
}

@test "SUMMARY has the times of a sampling event, and its samples do not" {
	trace --meta -- perf2json-workload spin 20 \
		<<<'{"event": "page-faults:u", "attr": {"sample_type": "TID|READ", "inherit": false}}'
	results 'summary.events[0] | [.time_enabled >= 20e6, .time_running == .time_enabled]' '[true,true]'
	results 'samples | map(.read | keys) | unique' '[["value"]]'
}

@test "an event that never ran has no scaled value, and a warning says why" {
	need_root
	need_cpus 2
	AS='taskset -c 0' trace -C 1 -- perf2json-workload calls 10 <<<"$COUNT"
	results 'map(.record | [.value, .scaled, has("scaled")])' '[[0,null,true]]'
	contains "$(<err)" "never ran" "CPUs where it is not open"
	AS='taskset -c 0' trace -C 1 --text -- perf2json-workload calls 10 <<<"$COUNT"
	contains "$(<out)" "never ran"
	trace stat -e faults --delay 60s --text true
	contains "$(<out)" "<not counted>"
	trace -C 1 -- perf2json-workload pin 0 spin 10 pin 1 calls 1000 <<<"$COUNT"
	results '.[0].record | [.value, .scaled == (.value * .time_enabled / .time_running | floor)]' '[1000,true]'
	contains "$(<err)" "it ran for only"
}

@test "--per cpu gives each CPU's count" {
	need_root
	need_cpus 2
	trace --meta --per cpu -- perf2json-workload pin 0 calls 10 pin 1 calls 32 <<<"$COUNT"
	results 'of("READ")[:2] | map(.record | [.cpu, .value, .delta, .scaled])' '[[0,10,10,10],[1,32,32,32]]'
	results 'summary.events[0].count' 42
	equal "$(<err)" ""
}

@test "--pid takes what pgrep and pidof print, and --per thread gives each thread's count" {
	need_root
	for quoted in true false; do
		hold HOLD calls 5
		first=$target
		hold threads 2 HOLD calls 7
		if $quoted; then pids=("$first"$'\n'"$target"); else pids=("$first" "$target"); fi
		start -p "${pids[@]}" --per thread <<<"$COUNT"
		touch go
		finish
		results "of(\"READ\") | map(.record) | [(map(.value) | sort), (.[] | select(.thread == $first).value)]" \
			'[[0,5,7,7],5]'
	done
}

@test "--per says when it cannot do what it seems to" {
	need_root
	trace_exits 2 explain --per thread -a <<<"$COUNT"
	contains "$(<err)" "--pid"
	trace_exits 2 explain --per cgroup -- true <<<"$COUNT"
	contains "$(<err)" "--cgroup"
	trace_exits 2 explain --per cpu -e $LSEEK -- true
	contains "$(<err)" "no event counts"
	trace explain --per thread -- true <<<"$COUNT"
	contains "$(<err)" "first thread"
}

@test "\$PID is the process of --pid, also for an event that watches everything" {
	need_root
	hold HOLD calls 9
	echo "{\"event\": \"$LSEEK\", \"all\": true, \"filter\": \"common_pid == \$PID\"}" >request
	start -p "$target" -f request
	perf2json-workload calls 100
	touch go
	wait "$target"
	kill "$tracer"
	finish
	results 'samples | map(.pid) | [length, unique]' "[9,[$target]]"
	sed -i 's/common_pid/offset/' request
	trace explain -p "$$,$PPID" -f request
	query out '.[0].events[0].added.filter | [scan("[0-9]+") | tonumber] | sort' "$(jq -nc "[$$, $PPID] | sort")"
	sed -i 's/==/>/' request
	trace_exits 2 explain -p "$$,$PPID" -f request
	contains "$(<err)" "2 tasks"
}

# with_pmus COMMAND...: with ./pmus in the place of the machine's PMUs.
with_pmus() {
	unshare -m sh -c 'mount --bind pmus /sys/bus/event_source/devices && exec "$@"' sh "$@"
}

# Tracepoints stand in for the counters, so that the right answer is known.
@test "a name on several PMUs has one total, with its unit and scale" {
	need_root
	need_cpus 2
	id=$(perf2json describe $LSEEK | jq .id)
	for cpu in 0 1; do
		mkdir -p pmus/cpu_kind$cpu/{events,format}
		echo 2 >pmus/cpu_kind$cpu/type
		echo $cpu >pmus/cpu_kind$cpu/cpus
		echo config:0-63 >pmus/cpu_kind$cpu/format/event
		echo "event=$id" >pmus/cpu_kind$cpu/events/seeks
		echo Seeks >pmus/cpu_kind$cpu/events/seeks.unit
		echo 0.25 >pmus/cpu_kind$cpu/events/seeks.scale
	done
	AS=with_pmus trace stat --meta -e seeks -- perf2json-workload pin 0 calls 10 pin 1 calls 32
	results 'of("READ") | map(.record | [.value, .scaled, .unit, .scale])' '[[42,42,"Seeks",0.25]]'
	results 'meta("START")[0].events | map([.fds, .added.pmus])' '[[2,["cpu_kind0","cpu_kind1"]]]'
}
