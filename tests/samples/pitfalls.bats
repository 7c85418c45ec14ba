#!/usr/bin/env bats
# The failures that cost people days with perf_event_open(), each with its sample.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

SAMPLES=$ROOT/samples
LSEEK=syscalls:sys_enter_lseek

@test "a numeric tracepoint id with no target runs on all CPUs, with its name and fields" {
	need_root
	need_cpus 2
	hold name seeker HOLD pin 0 calls 50 pin 1 calls 50
	id=$(perf2json list $LSEEK | jq .id)
	jq ".attr.config = $id | .filter += \" && common_pid == $target\" | del(.duration)" \
		"$SAMPLES/all-cpus.json" >request
	start -f request -n 100
	touch go
	finish
	results 'meta("START")[0].events[0].fds' "$(getconf _NPROCESSORS_ONLN)"
	results 'of("SAMPLE") | map([.event, (.sample | keys)]) | unique' "[[\"$LSEEK\",[\"ip\",\"raw\"]]]"
	results 'samples | map(.raw.offset) == [range(50), range(50)]' true
}

@test "two tracepoints keep their own layouts" {
	need_root
	trace -f "$SAMPLES/two-layouts.json"
	results 'map([.event[9:], (.sample | keys_unsorted)]) | [length, .[:2], (unique | length)]' \
		'[200,[["sys_enter_lseek",["ip","raw"]],["sys_exit_lseek",["pid","tid","time","cpu","raw"]]],2]'
	results 'map(.sample.raw | .offset // .ret) == [range(100) | ., -9]' true
}

@test "ids joined with a bar are refused, with the advice to list two events" {
	trace_exits 2 -- true <<<'{"type": 2, "config": "87|402"}'
	contains "$(<err)" /config "list two events"
}

@test "inherit works through per-CPU fds: 8 children give exactly 8,000 samples" {
	need_root
	trace --meta -f "$SAMPLES/inherit.json"
	results 'samples | group_by(.pid) | map(map(.raw.offset) == [range(1000)])' \
		'[true,true,true,true,true,true,true,true]'
	results 'meta("START")[0].events[0].added.per_cpu_fds' true
}

@test "inherit on an attached process covers the children that it makes later" {
	need_root
	hold HOLD forks 8 calls 1000
	jq 'del(.command)' "$SAMPLES/inherit.json" >request
	start -f request -p "$target"
	touch go
	finish
	results 'samples | length' 8000
}

@test "under --exact, inherit gets the kernel's EINVAL at mmap, explained" {
	need_root
	trace_exits 3 --exact --meta -f "$SAMPLES/inherit.json"
	results 'meta("ERROR") | map([.stage, .errno, .fields])' '[["mmap","EINVAL",["inherit"]]]'
	contains "$(<err)" "mmap gave EINVAL" "inherit and cpu -1" "one fd per CPU"
}

touched='samples | map(select(.addr | startswith("0x00002000"))) | group_by(.tid) | map(length)'

@test "attaching to 64 threads takes one fd each" {
	hold threads 64 HOLD touch 20
	start -f "$SAMPLES/attach-threads.json" -p "$target"
	touch go
	finish
	results "$touched | [length, unique]" '[64,[20]]'
	results 'meta("START")[0].events[0].fds' 65
}

# attach_as_user OPTION...: the workload and perf2json as nobody, with 64 KiB of locked memory.
attach_as_user() {
	cp "$SAMPLES/attach-threads.json" request
	as_user sh -c 'ulimit -l 64
		perf2json-workload threads 64 ready ready await go touch 20 &
		until [ -e ready ]; do sleep 0.02; done
		(until grep -q PERF2JSON_ out; do sleep 0.02; done; touch go) &
		perf2json --meta -f request -p "$(pgrep -P $$ perf2json-workl)" "$@"
		status=$?
		wait
		exit $status' sh "$@" >out 2>err
}

@test "an ordinary user with ulimit -l 64 attaches to 64 threads" {
	need_paranoid_2
	attach_as_user --strict
	results "$touched | [length, unique]" '[64,[20]]'
}

@test "pages that cannot fit get the budget, the need and perf_event_mlock_kb" {
	need_paranoid_2
	run -3 attach_as_user -m 1024
	kib=$(($(getconf PAGESIZE) / 1024))
	budget=$(($(</proc/sys/kernel/perf_event_mlock_kb) * $(getconf _NPROCESSORS_ONLN) + 64))
	contains "$(<err)" "need $((65 * 1025 * kib)) KiB" "budget is $budget KiB" perf_event_mlock_kb
	results 'meta("ERROR") | map([.stage, .errno])' '[["mmap","EPERM"]]'
}

@test "threads that exit during the attach are no error" {
	hold threads 4 HOLD calls 0
	AS=preloaded PRELOAD_GONE=$(find "/proc/$target/task" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -n | tail -n 1) \
		trace explain -f "$SAMPLES/attach-threads.json" -p "$target"
	results '.[0].events[0].fds' 4
}

@test "the soft fd limit is raised when the threads need it" {
	hold threads 100 HOLD calls 0
	(ulimit -Sn 40 && exec "$BUILD/perf2json" explain -f "$SAMPLES/attach-threads.json" -p "$target") >out
	results '.[0].events[0].fds' 101
}

@test "numbered calls come through a one-page ring intact" {
	need_root
	trace -f "$SAMPLES/wraparound.json"
	results '(samples | length) + lost' 5000
	results 'samples | map(.raw) | (map(.offset) | . == unique) and all(.whence == 0 and .offset < 5000)' true

	# Slow enough for the reader to keep up, so that the ring surely wraps many times.
	read -ra steps <<<"$(printf 'calls 7 naps 1 %.0s' {1..200})"
	trace -f "$SAMPLES/wraparound.json" -- perf2json-workload "${steps[@]}"
	results '(samples | length) as $n | [$n + lost, $n > 200]' '[1400,true]'
	results 'samples | map(.raw | [.fd, .whence]) | unique' '[[4294967295,0]]'
}

@test "records of tens of KiB come across the ring's end intact" {
	need_root
	trace -f "$SAMPLES/large-records.json"
	results '(samples | length) as $n | [$n + lost, $n > 4]' '[100,true]'
	results 'samples | map([.stack_user.size, .regs_intr.abi, .raw.flags]) | unique' \
		'[[40000,"PERF_SAMPLE_REGS_ABI_64",0]]'
	results 'samples | all(.stack_user | (.hex | length) == 2 * .dyn_size)' true
}

@test "a dummy event of size 112 yields COMM, MMAP2 and EXIT" {
	trace <<<"$(jq '.attr.exclude_kernel = true' "$SAMPLES/mappings.json")"
	results 'map(.type[12:]) | [first, last, unique]' '["COMM","EXIT",["COMM","EXIT","MMAP2"]]'
	results 'of("MMAP2") | map(select(.record.addr | startswith("0x000021"))) | length' 3
	results 'map(.sample | keys) | unique' '[["id"]]'
}

@test "with --delay, samples start late and the mappings are still there" {
	need_root
	jq "{events: [{attr}, \"$LSEEK\"]}" "$SAMPLES/mappings.json" >request
	trace -f request --delay 1s --time relative -- perf2json-workload map 3 calls 7 sleep 2000 calls 5
	results 'of("MMAP2") | map(select(.record.addr | startswith("0x000021"))) | length' 3
	results 'samples | [length, all(.time > 1e9)]' '[5,true]'
}

@test "three runs into one file are told apart by their tags" {
	need_root
	trace -f "$SAMPLES/append.json"
	trace -f "$SAMPLES/append.json" --tag run=2
	perf2json -e $LSEEK --tag run=3 -- perf2json-workload calls 10 >>runs.jsonl
	query runs.jsonl 'group_by(.tags.run) | map([.[0].tags.run, length])' '[["1",10],["2",10],["3",10]]'
}

@test "appending after a killed run does not glue a line to the torn one" {
	need_root
	printf '{"type":"PERF_RECORD_SAM' | tee runs.jsonl >shell.jsonl
	trace -f "$SAMPLES/append.json"
	contains "$(<err)" "torn line"
	perf2json -q -e $LSEEK -- perf2json-workload calls 10 >>shell.jsonl
	for file in runs.jsonl shell.jsonl; do
		equal "$(head -n 1 $file)" '{"type":"PERF_RECORD_SAM'
		equal "$(tail -n +2 $file | jq -s length)" 10
	done
}

@test "cycles without counters suggests cpu-clock, and only fallback swaps it" {
	need_no_counters
	trace_exits 3 -e cycles -- touch ran
	contains "$(<err)" ENOENT "no hardware counters" cpu-clock
	[[ ! -s out && ! -e ran ]]
	trace -f "$SAMPLES/fallback.json"
	contains "$(<err)" "warning: cycles" "using the fallback cpu-clock"
	results 'of("SAMPLE") | map(.event) | unique' '["cpu-clock"]'
}
