#!/usr/bin/env bats
# --format perf.data, under perf and perf2json decode.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers
load helpers

LSEEK=syscalls:sys_enter_lseek

@test "perf report finds the workload's function" {
	need_perf
	recipe perf.data
	equal "$(awk '/^ +[0-9.]+%/ { print $NF; exit }' out)" workload_inner
	contains "$(<out)" workload_outer
}

@test "perf script and decode get every sample, from a file and from a pipe" {
	need_perf
	local run=(-g -e "$LSEEK" -e kmem:kmem_cache_alloc -e task-clock -- perf2json-workload name "a b" forks 2 calls 300)
	record "${run[@]}"
	perf2json -q --format perf.data "${run[@]}" | cat >pipe.data
	equal "$(od -An -t u8 -j 8 -N 8 perf.data | xargs) $(od -An -t u8 -j 8 -N 8 pipe.data | xargs)" "104 16"

	perf script -i perf.data >perf.data.txt
	perf script -i - <pipe.data >pipe.data.txt
	for file in perf.data pipe.data; do
		equal "$(grep -cE "^a b .* $LSEEK: fd: 0x[0-9a-f]+, offset: 0x" $file.txt)" 600
		grep -qE '^\s+[0-9a-f]+ main\b' $file.txt
		grep -qE '^\s+f[0-9a-f]{15} kmem_cache_alloc' $file.txt

		trace decode --strict --meta --symbols $file
		results 'samples | map(select(.raw.whence) | [.comm, .raw.offset]) | sort == [range(300) | ["a b", .] | ., .]' true
		results 'samples | any(.frames[0].name // "" | startswith("kmem_cache_alloc"))' true
		results 'meta("START")[0] | [.kernel, .clock.realtime > 0, (.events | map(.name))]' \
			"[\"$(uname -r)\",true,[\"$LSEEK\",\"kmem:kmem_cache_alloc\",\"task-clock\"]]"
	done
}

@test "perf unwinds its stacks, picks its CPUs, and reads a probe's arguments" {
	need_perf
	need_pmu uprobe
	record --call-graph dwarf -e 'uprobe:perf2json-workload:workload_function n=$arg1:s32' -- perf2json-workload pin 0 call 3
	perf script --no-inline --cpu 0 >out
	equal "$(grep -oE ' n=[0-9]+' out | xargs)" "n=0 n=1 n=2"
	equal "$(grep -cE ' main\+0x' out)" 3

	trace decode perf.data
	results '[(samples | map(.raw.n)), (of("EXIT") | length)]' '[[0,1,2],1]'
}

@test "counts alone keep their times, and an exact attr is told what perf will miss" {
	need_perf
	perf2json stat --format perf.data -o perf.data -e $LSEEK -- perf2json-workload calls 7
	perf script
	trace decode perf.data
	results 'of("READ") | map([.record.value, .sample.time > 0])' '[[7,true]]'

	trace --exact --format perf.data -o perf.data -- true <<<'{"config": "page-faults", "sample_period": 1, "sample_type": "IP|TID"}'
	contains "$(<err)" "no event records the mappings" "set mmap and comm"
}

@test "a pipe's reader gets the samples of an attached process while the run goes on" {
	need_root
	hold name waiter HOLD calls 5 await end
	mkfifo pipe
	background perf2json decode --symbols -o out pipe
	local decoder=$!
	background perf2json -q -g -e $LSEEK -p "$target" --format perf.data -o pipe
	wait_for grep -q PERF_RECORD_MMAP out
	touch go
	wait_for grep -q '"offset":4,"whence' out
	touch end
	wait "$decoder"
	results 'samples | map([.comm, (.frames | any(.name == "main"))]) | [length, unique]' '[5,[["waiter",true]]]'
}

@test "exact attrs of different layouts, a group and a count stay apart" {
	need_perf
	record --exact -- perf2json-workload calls 7 <<<'[
		{"name": "count", "attr": {"config": "syscalls:sys_enter_lseek"}},
		{"name": "in", "group": "g", "attr": {"config": "syscalls:sys_enter_lseek", "sample_period": 1,
			"sample_type": "TID|READ|RAW", "read_format": "ID|GROUP"}},
		{"name": "out", "attr": {"config": "syscalls:sys_exit_lseek", "sample_period": 1, "sample_type": "IP|RAW"}},
		{"name": "member", "group": "g", "attr": {"config": "page-faults", "read_format": "ID|GROUP"}}]'
	equal "$(perf evlist -g -i perf.data | grep -v '^#' | xargs)" "count {in,member} out"
	equal "$(perf script -F event | grep -E 'in:|out:' | sort | uniq -c | xargs)" "7 in: 7 out:"

	trace decode --strict perf.data
	results 'of("SAMPLE") | map([.event, (.sample | keys)]) | group_by(.) | map([length] + .[0])' \
		'[[7,"in",["identifier","pid","raw","read","tid"]],[7,"out",["identifier","ip","raw"]]]'
	results 'samples | map(.read.values | values) | last | [map(.event), .[0].value]' '[["in","member"],7]'
	results 'of("READ") | map(select(.event == "count").record.value)' '[7]'
}

@test "samples and loss add up, and a run without records is a recording too" {
	need_perf
	record -m 1 -e $LSEEK -- perf2json-workload calls 20000
	perf2json decode -q --meta perf.data | tail -n 1 >out
	results 'summary | .samples + .lost | . >= 20000 and . < 20020' true
	equal "$(perf script -F event 2>err | wc -l)" "$(jq .record.samples out)"

	record -e $LSEEK -- perf2json-workload calls 0
	trace decode --meta perf.data
	results 'summary | [.samples, .events[0].name]' "[0,\"$LSEEK\"]"
	equal "$(perf evlist | grep -v '^#')" "$LSEEK"
}

@test "decode converts a recording, and the result decodes as the original" {
	for name in arm future old-pipe new-pipe no-rounds; do
		unit perfdata_fixture $name >original
		perf2json decode -q original >expected
		[[ -s expected ]]
		perf2json decode -q --format perf.data -o converted original
		perf2json decode -q converted | diff expected -
		perf2json decode -q --format perf.data original | perf2json decode -q - | diff expected -
	done
}

@test "each recording of the corpus decodes the same once converted, and perf counts its samples" {
	need_corpus
	need_perf
	for file in "$PERF2JSON_CORPUS"/perfdata/{perf.data.*,*.data}; do
		echo "$file"
		perf2json decode -q -n 200 "$file" | grep -v '"synthetic"' >expected
		perf2json decode -q -n 200 --format perf.data -o perf.data "$file"
		perf2json decode -q perf.data | cmp expected -
	done
	equal "$(perf2json decode -q --format perf.data "$PERF2JSON_CORPUS/perfdata/linuxtracepoints.perf.data" |
		perf script -i - -F event | grep -c sched:sched_switch)" 285
}

@test "--per is refused, since a recording holds only totals" {
	trace_exits 2 stat --per thread -e page-faults:u --format perf.data -o perf.data -- touch ran
	contains "$(<err)" "--per does not go with the format perf.data" "use json, csv or trace"
	[[ ! -e ran ]]
}

@test "a sample with no room for its event's id is converted to loss, and the run fails" {
	local attr='"sample_period": 1, "exclude_kernel": true, "sample_type": ["STACK_USER"], "sample_stack_user": 65528'
	trace_exits 1 --exact --format perf.data -o perf.data -- true \
		<<<"{\"events\": [{\"config\": \"page-faults\", $attr}, {\"config\": \"minor-faults\", $attr}]}"
	contains "$(<err)" "had no room for the id" "add IDENTIFIER to each sample_type"
}
