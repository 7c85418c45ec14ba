#!/usr/bin/env bats
# samples/perf2json.jq, on real runs.
# shellcheck disable=SC2016 # the dollars are jq's

load ../helpers

LSEEK=(-e syscalls:sys_enter_lseek -e syscalls:sys_exit_lseek)

# lib FILTER [FILE...]: the filter reads the files as inputs. JQ may name another program than jq.
lib() {
	command "${JQ:-jq}" -ncr -L "$ROOT/samples" "include \"perf2json\"; $1" "${@:2}"
}

# call SIDE TID TIME [NR]: a line like that of a syscall tracepoint.
call() {
	jq -nc --arg side "$1" --argjson tid "$2" --argjson time "$3" --argjson nr "${4:-0}" \
		'{type: "PERF_RECORD_SAMPLE", event: "syscalls:sys_\($side)_read", sample: {pid: 1, $tid,
		  $time, raw: ({__syscall_nr: $nr} + if $side == "exit" then {ret: 0} else {fd: 3} end)}}'
}

@test "samples selects by type and by event" {
	need_root
	perf2json --meta "${LSEEK[@]}" -e dummy -o out -- perf2json-workload calls 5
	equal "$(lib '[inputs] | [map(samples), map(samples("syscalls:sys_exit_lseek")),
		map(samples("*:sys_e*_lseek")), map(samples("*enter*")), map(samples("syscalls")),
		map(samples("*lseek*lseek")), map(samples("dummy"))] | map(length)' out)" '[10,5,10,5,0,0,0]'
}

@test "addresses become numbers" {
	need_root
	perf2json -e page-faults -o out -- perf2json-workload touch 3
	equal "$(lib '[inputs | samples.sample.addr | hex_to_number - 35184372088832
		| select(. >= 0 and . < 1e6) / '"$(getconf PAGESIZE)]" out)" '[0,1,2]'
	equal "$(lib '["0xFF", "ff", "0x0"] | map(hex_to_number)')" '[255,255,0]'
	equal "$(lib '[12, "12", "0x12", "-1"] | map(as_number)')" '[12,12,18,-1]'
	for bad in '"0x"' '"0xfg"' 12 null; do
		run -5 lib "$bad | hex_to_number"
		contains "$output" "not a hex number: $bad"
	done
}

@test "minus is exact above 2^53" {
	equal "$(lib '[("0xffffffff00000011" | minus("0xfffffffeffffffff")),
		("1800000000000000001" | minus("1799999999999999998")),
		("5" | minus("7"), minus("-7"), minus(2), minus("0x10"))]')" '[18,3,-2,12,3,-11]'
}

@test "syscalls pairs each thread's entries with its exits" {
	need_root
	for int64 in number string; do
		perf2json --int64 $int64 --names "${LSEEK[@]}" -o out -- perf2json-workload threads 3 calls 50
		lib 'syscalls(inputs)' out >calls
		query calls 'group_by(.tid) | map(map(.args.offset | tonumber) == [range(50)])' '[true,true,true]'
		query calls 'map([.name, (.ret | tonumber), .error, .duration >= 0, (.args | keys)]) | unique' \
			'[["lseek",-9,"EBADF",true,["fd","offset","whence"]]]'
		equal "$(jq -s 'map(.duration) | add' calls)" \
			"$(lib '[inputs.sample] | .[0].time as $zero
				| map((.time | minus($zero)) * if .raw.ret then 1 else -1 end) | add' out)"
	done
}

@test "syscalls knows raw_syscalls, under any label and beside the other family" {
	need_root
	echo '[{"event": "raw_syscalls:sys_enter", "name": "in"}, {"event": "raw_syscalls:sys_exit", "name": "out"},
		"syscalls:sys_*_clock_nanosleep"]' >request
	for int64 in number string; do
		perf2json --int64 $int64 --names -f request -o out -- perf2json-workload calls 4 sleep 30
		lib 'syscalls(inputs)' out >calls
		query calls 'map(select(.name == "lseek") | .args.args[1] | tonumber)' '[0,1,2,3]'
		query calls 'map(select(.name == "clock_nanosleep") | .duration >= 30e6)' '[true,true]'
	done
}

@test "syscalls never pairs across loss, a thread's end or another call" {
	{
		call exit 1 5
		call enter 1 10
		call enter 65 11
		call exit 1 13
		echo '{"type":"PERF_RECORD_LOST","record":{"lost":2},"sample":{}}'
		call exit 65 20
		call enter 2 30
		echo '{"type":"PERF_RECORD_EXIT","record":{"tid":2},"sample":{}}'
		call exit 2 40
		call enter 3 50
		call exit 3 60 1
		call enter 4 70
		call enter 4 80
		call exit 4 87
	} >in
	equal "$(lib '[syscalls(inputs) | [.tid, .time, .duration]]' in)" '[[1,10,3],[4,80,7]]'

	# A trace still shows the eight samples that are left over.
	equal "$(lib '[trace_events(inputs).ph] | group_by(.) | map([.[0], length])' in)" '[["X",2],["i",8]]'
}

@test "lines that --pair has joined give the same calls and the same trace" {
	need_root
	perf2json -q --format perf.data -o perf.data "${LSEEK[@]}" -e 'raw_syscalls:*' -- perf2json-workload threads 2 calls 5
	for int64 in number string; do
		perf2json decode --int64 $int64 --names -o plain perf.data
		perf2json decode --int64 $int64 --names --pair -o paired perf.data
		query paired 'map(select(.sample.entry.raw.whence)) | length' 10
		for filter in 'syscalls(inputs)' 'trace_events(inputs)'; do
			diff <(lib "$filter" plain | sort) <(lib "$filter" paired | sort)
		done
		equal "$(lib '[syscalls(inputs) | select(.name == "lseek")] | length' paired)" 20
	done
}

@test "another kind of pair is a slice with its entry's stack, and is no system call" {
	echo '{"type": "PERF_RECORD_SAMPLE", "event": "done", "sample": {"pid": 1, "tid": 2, "time": 5000, "duration": 3000,
		"raw": {"ret": 0}, "symbol": {"name": "late"},
		"entry": {"time": 2000, "raw": {"id": 7}, "frames": [{"name": "early"}]}}}' >in
	equal "$(lib '[syscalls(inputs)]' in)" '[]'
	equal "$(lib 'folded(inputs; .sample.duration)' in)" 'early 3000'
	equal "$(lib 'trace_events(inputs) | [.ph, .name, .tid, .ts, .dur, .args]' in)" \
		'["X","done",2,2,3,{"entry":{"id":7},"exit":{"symbol":"late","ret":0}}]'
}

@test "histograms" {
	need_root
	perf2json --int64 string -e syscalls:sys_enter_lseek -o out -- perf2json-workload calls 20
	diff - <(lib 'histogram(inputs.sample.raw.offset)' out) <<-'END'
		  [0, 1)  1 #####
		  [1, 2)  1 #####
		  [2, 4)  2 ##########
		  [4, 8)  4 ####################
		 [8, 16)  8 ########################################
		[16, 32)  4 ####################
	END
	diff - <(lib 'histogram(inputs.sample.raw.offset; 16)' out) <<-'END'
		 [0, 16)  16 ########################################
		[16, 32)   4 ##########
	END
}

@test "histograms of negative, missing and far-apart values" {
	diff - <(lib 'histogram(-3, null, 1, 1, 1048576)') <<-'END'
		[-inf, 0)  1 ####################
		   [0, 1)  0
		   [1, 2)  2 ########################################
		      ...
		 [1M, 2M)  1 ####################
	END
	equal "$(lib 'histogram(-1, 1e15; 10)' | wc -l)" 3
	equal "$(lib '[histogram(empty)]')" '[]'
	run -5 lib 'histogram(1; 0)'
	equal "$(lib 'histogram(0.25, 0.3; 0.1)' | tr -d '#' | xargs)" "[0.2, 0.3) 1 [0.3, 0.4) 1"
}

@test "folded stacks survive any thread name" {
	need_root
	echo '{"event": "cpu-clock", "attr": {"sample_type": "IP|TID|TIME|PERIOD|CALLCHAIN"}}' >request
	perf2json --symbols --int64 string -f request -o out -- perf2json-workload name $'a b;c\nd' spin 100
	lib 'folded(inputs)' out >stacks
	grep -Eq '^a_b:c_d;(.*;)?workload_outer;workload_inner [0-9]+$' stacks
	run -1 grep -Ev '^[^ ;]+(;[^;]+)+ [0-9]+$' stacks
	equal "$(awk '{ total += $NF } END { print total }' stacks)" "$(grep -c PERF_RECORD_SAMPLE out)"
	equal "$(lib 'folded(inputs; .sample.period)' out | awk '{ total += $NF } END { print total }')" \
		"$(lib '[inputs | samples.sample.period | tonumber] | add' out)"

	perf2json -f request -o out -- perf2json-workload spin 30
	lib 'folded(inputs)' out >stacks
	[[ -s stacks ]]
	run -1 grep -Ev '^0x[0-9a-f]{16}(;0x[0-9a-f]{16})* [0-9]+$' stacks
}

@test "folded stacks hold nothing that steers a terminal" {
	equal "$(lib 'folded({type: "PERF_RECORD_SAMPLE", sample: {comm: "a\u009b2J\u0085é",
		frames: [{name: "\u202eb\u2028\u2066\u007f\u001b"}]}})')" 'a_2J_é;_b____ 1'
}

@test "folding by a field that the samples lack says to add it" {
	run -5 lib 'folded({type: "PERF_RECORD_SAMPLE", sample: {}}; .sample.period)'
	contains "$output" PERIOD
}

@test "a weight that gives no value leaves its sample out" {
	equal "$(lib 'folded({type: "PERF_RECORD_SAMPLE", sample: {period: (null, 5)}}; .sample.period | values)')" \
		'[unknown] 5'
}

@test "folded stacks name what has no symbol by its file, and merge what looks alike" {
	equal "$(lib 'folded({type: "PERF_RECORD_SAMPLE", sample: {comm: ("a b", "a_b"),
		frames: [{name: "f(int; char)"}, {dso: "/lib/libc.so"}, {dso: "[vdso]"}, {}]}})')" \
		'a_b;[unknown];[vdso];[libc.so];f(int: char) 2'
}

@test "a Chrome trace has a slice for each call, an instant for each other sample, and names" {
	need_root
	for int64 in number string; do
		perf2json --meta --int64 $int64 -e 'syscalls:sys_*_clock_nanosleep' -e syscalls:sys_enter_lseek \
			-e dummy -o out -- perf2json-workload name napper sleep 20 calls 3
		lib 'chrome_trace(inputs)' out | jq -c '.traceEvents[]' >events
		query events 'map(select(.ph == "X") | [.name, .dur >= 20e3 and .dur < 20e6])' '[["clock_nanosleep",true]]'
		query events 'map(select(.ph == "i") | .args.offset | tonumber)' '[0,1,2]'
		query events 'map(select(.name == "thread_name")) | last.args.name' '"napper"'
		query events 'map(select(.ph != "M") | .ts, .pid, .tid | type) | unique' '["number"]'
		query events 'map(select(.ph == "X").ts)' "$(lib '[first(inputs | samples).sample.time | tonumber / 1000]' out)"
	done
	equal "$(lib 'chrome_trace(empty)' | jq -c .traceEvents)" '[]'
}

@test "the streaming functions do not grow with the stream" {
	# Each call is by a new thread.
	awk 'BEGIN { for (i = 0; i < 20000; i++)
		printf "{\"type\":\"PERF_RECORD_SAMPLE\",\"event\":\"e\",\"sample\":{\"tid\":%d,\"time\":%d,\"raw\":{\"__syscall_nr\":0,\"%s\":1}}}\n",
			i / 2, i, i % 2 ? "ret" : "fd" }' >in
	limited() (
		ulimit -d 8000
		lib "$1" in
	)
	run ! limited '[inputs] | length'
	contains "$output" "cannot allocate memory"
	equal "$(limited 'histogram(syscalls(inputs).duration)' | tr -d '#')" '[1, 2)  10000 '
	equal "$(limited 'folded(inputs)')" '[unknown] 20000'
	equal "$(limited 'chrome_trace(inputs)' | wc -l)" 10002
}

@test "jq 1.8 and gojq give the same results as this machine's jq" {
	local newest=$ROOT/build/conda/jq/bin/jq
	need_root
	need_program gojq
	[[ -x $newest ]] || skip "needs jq 1.8, which make readers installs"
	perf2json -q --format perf.data -o perf.data -g "${LSEEK[@]}" -e 'raw_syscalls:*' -e page-faults \
		-- perf2json-workload name 'a b;é' threads 2 calls 5
	perf2json decode --symbols --names --time relative -o plain perf.data
	perf2json decode --symbols --int64 string --time relative --pair -o paired perf.data

	# gojq sorts an object's keys, and each program has its own way to write a float.
	every_function() {
		lib '[inputs] | {
			samples: [.[] | samples("*:sys_e*_lseek").event], calls: [syscalls(.[])],
			addresses: [.[].sample.addr | values | hex_to_number, as_number, minus("0x10")],
			powers: [histogram(syscalls(.[]).duration)], steps: [histogram(-3, 0.25, 0.3, 70; 0.1)],
			stacks: [folded(.[]), folded(.[]; .sample.duration | values)], events: [trace_events(.[])],
			trace: ([chrome_trace(.[])] | add | fromjson)}' "$1" | command jq -S .
	}
	for lines in plain paired; do
		every_function $lines >expected
		query expected '.[0] | [(.samples | length >= 10), all(length > 0)]' '[true,true]'
		for program in "$newest" gojq; do
			JQ=$program every_function $lines | diff expected -
		done
	done
}
