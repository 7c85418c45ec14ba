#!/usr/bin/env bats
# --format folded, trace and perf.data, and lines in SQL, each under a reader that others wrote.
# shellcheck disable=SC2016,SC2154 # the dollars are jq's; hold sets $target

load ../helpers
load ../recipes

export PAGE=formats.md

LSEEK=syscalls:sys_enter_lseek
SPEEDSCOPE=$ROOT/build/npm/node_modules/speedscope
PATH=$ROOT/build/conda/duckdb/bin:$PATH:/usr/share/perl5/Devel/NYTProf

# A thread's name of 15 bytes, with a byte that is not UTF-8, U+009B and U+202E at its end.
HOSTILE=$'<a b;"\n\e&\xff\xc2\x9b\xe2\x80\xae'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD
}

need_perf() {
	need_root
	need_program perf
}

# perf mounts tracefs if it finds none.
perf() {
	unshare --mount perf "$@"
}
export -f perf

need_speedscope() {
	need_program node
	[[ -d $SPEEDSCOPE ]] || skip "needs speedscope, from make readers"
}

# speedscope FILE: what the viewer would show, to ./shown.
speedscope() {
	node "$ROOT/tests/output/speedscope.js" "$SPEEDSCOPE" "$1" >shown
}

# module FILTER FILE
module() {
	jq -nr -L "$ROOT/samples" "include \"perf2json\"; $1" "$2"
}

# record ARG...: a run to ./perf.data.
record() {
	perf2json -q --format perf.data -o perf.data "$@"
}

# same_trace ARG...: decode's trace is the jq module's from the same lines. Leaves it in ./events.
same_trace() {
	# Since 1.7, jq keeps the zeros at the end of a number unless it does arithmetic on it.
	local filter='.traceEvents[] | (.ts, .dur | numbers) += 0'
	perf2json decode -q --symbols --format trace "$@" | jq -cS "$filter" >events
	perf2json decode -q --symbols --pair -o lines "$@"
	module 'chrome_trace(inputs)' lines | jq -cS "$filter" | diff - events
}

@test "folded: flamegraph.pl draws the workload's functions" {
	need_root
	need_program flamegraph.pl
	recipe "Folded stacks"
	grep -qE '^perf2json-workl;.*workload_outer;workload_inner [0-9]+$' stacks.folded
	contains "$(<flamegraph.svg)" "<title>workload_inner (" "</svg>"
}

@test "folded: the counts are exact, and a hostile name stays one name" {
	need_root
	need_speedscope
	need_program flamegraph.pl
	perf2json -g -e $LSEEK --format folded -- perf2json-workload calls 3 name "$HOSTILE" calls 40 >stacks
	equal "$(sed 's/;.* / /' stacks)" $'<a_b:"__&�__ 40\nperf2json-workl 3'

	speedscope stacks
	query shown '.[0].slices | map(select(.stack | length == 1) | [.stack[0], .end - .start])' \
		'[["<a_b:\"__&�__",40],["perf2json-workl",3]]'
	flamegraph.pl stacks | grep -F '<title>' >titles
	contains "$(<titles)" 'a_b:&quot;__&amp;�__ (40 samples'
}

@test "folded: counts and weights are the jq module's, with or without callchains" {
	need_root
	record -- perf2json-workload name "$HOSTILE" threads 2 spin 20 calls 5 <<<'[
		{"event": "cpu-clock", "attr": {"sample_type": "IP|TID|PERIOD|CALLCHAIN"}},
		{"event": "page-faults", "attr": {"sample_type": "IP|TID|PERIOD"}},
		{"event": "syscalls:sys_enter_lseek", "attr": {"sample_type": "PERIOD|RAW"}}]'
	perf2json decode -q --symbols -o lines perf.data
	perf2json decode -q --format folded perf.data >stacks
	module 'folded(inputs)' lines | diff - stacks
	grep -q ';workload_outer;workload_inner ' stacks
	grep -qx '\[unknown\] 10' stacks
	perf2json decode -q --format folded --weight period perf.data |
		diff - <(module 'folded(inputs; .sample.period)' lines)

	# The other events have no such field, and are left out.
	equal "$(perf2json decode -q --format folded --weight offset perf.data)" '[unknown] 20'
}

@test "folded: a pair has the stack of its entry, and can weigh its duration" {
	need_root
	record -g -e 'syscalls:sys_*_clock_nanosleep' -- perf2json-workload sleep 30
	perf2json decode -q --format folded --weight duration perf.data >stacks
	equal "$(awk '{ print ($NF >= 30e6 && $NF < 30e9) }' stacks)" 1
	perf2json decode -q --symbols --pair -o lines perf.data
	module 'folded(inputs; .sample.duration)' lines | diff - stacks
}

@test "folded: time off the CPU, live, is where the workload slept" {
	need_root
	perf2json -q --pair=offcpu --format folded --weight duration -- perf2json-workload sleep 50 >stacks
	equal "$(awk '/;main;.*nanosleep.*schedule/ { ns += $NF } END { print (ns >= 49e6 && ns < 30e9) }' stacks)" 1
}

@test "folded: unwound stacks, with their inlined functions, are the jq module's" {
	need_root
	record --call-graph dwarf -e $LSEEK -- perf2json-workload calls 6
	perf2json decode -q --unwind --lines --format folded perf.data >stacks
	grep -qE '^perf2json-workl;_start;.*;main;.*;step_calls;.* 6$' stacks
	perf2json decode -q --unwind --lines -o lines perf.data
	module 'folded(inputs)' lines | diff - stacks
}

@test "folded: each variant of a matrix is a tower of its own" {
	need_root
	echo '{"event": "syscalls:sys_enter_lseek", "attr": {"sample_type": "TID|RAW"}, "symbols": true,
		"matrix": {"/attr/sample_period": [1, 5]}, "command": ["perf2json-workload", "calls", "10"]}' >matrix.json
	perf2json -q matrix.json --format folded >stacks
	diff - stacks <<-'END'
		{"/attr/sample_period":1};perf2json-workl;[unknown] 10
		{"/attr/sample_period":5};perf2json-workl;[unknown] 2
	END
	perf2json -q matrix.json -o lines
	module 'folded(inputs)' lines | diff - stacks
}

@test "folded: what it cannot show is said on stderr" {
	trace --format folded -e page-faults:u --weight pid --tag host=a -- true
	contains "$(<err)" "no place for tags"
	trace stat --format folded -e page-faults:u -- true
	contains "$(<err)" "no stacks" -g
	trace_exits 2 --format folded -e page-faults:u --weight event -- touch ran
	contains "$(<err)" --weight "not a number"
	[[ ! -e ran ]]

	unit perfdata_fixture both-losses >loss.data
	trace decode --format folded loss.data
	contains "$(<err)" "lost 9 records"
}

@test "Ctrl-C leaves each format whole" {
	need_perf
	for format in folded trace perf.data; do
		background perf2json -q -e $LSEEK --format $format -o $format -- perf2json-workload calls 9 ready $format.ready await never
		wait_for test -e $format.ready
		kill -INT $!
		wait $! || equal $? 130
	done
	equal "$(<folded)" "perf2json-workl;[unknown] 9"
	query trace '.[0].traceEvents | map(select(.ph == "i")) | length' 9
	equal "$(perf script -F event | grep -c $LSEEK)" 9
}

@test "trace: speedscope shows each call as a slice" {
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

@test "trace: a probe's calls are slices too, and a hostile name stays a name" {
	need_root
	need_pmu uprobe
	need_speedscope
	perf2json -q --format trace -e 'uprobe:perf2json-workload:workload_function n=$arg1:s32' \
		-e uretprobe:perf2json-workload:workload_function -- perf2json-workload name "$HOSTILE" call 4 >trace.json
	query trace.json '.[0].traceEvents | map(select(.ph == "X").args.entry.n)' '[0,1,2,3]'
	speedscope trace.json
	query shown 'map([(.name[:12] | explode), (.slices | length)])' '[[[60,97,32,98,59,34,10,27,38,65533,155,8238],4]]'
}

@test "trace: slices, instants, counters, loss and names are the jq module's" {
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

@test "trace: a wait for a CPU nests in the time off it, on the track of a thread with its parent's name" {
	need_root
	need_speedscope
	perf2json -q --pair=offcpu --pair=runq --format trace --tag host=a -- \
		perf2json-workload name napper threads 2 sleep 20 >trace.json
	query trace.json '.[0].otherData' '{"host":"a"}'
	speedscope trace.json
	query shown 'map(select(.slices | any(.stack | map(split(" ")[0]) == ["offcpu", "runq"])).name
		| select(contains("napper"))) | length' 3
}

@test "trace: each CPU's count is a counter of its own, as in the jq module" {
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

@test "trace: samples without a time are not left out in silence" {
	trace --exact --format trace -- true <<<'{"config": "page-faults", "sample_period": 1, "exclude_kernel": 1}'
	query out '.[0].traceEvents' '[]'
	contains "$(<err)" "have no time" TIME
}

@test "perf.data: perf report finds the workload's function" {
	need_perf
	recipe perf.data
	equal "$(awk '/^ +[0-9.]+%/ { print $NF; exit }' out)" workload_inner
	contains "$(<out)" workload_outer
}

@test "perf.data: perf script and decode get every sample, from a file and from a pipe" {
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

@test "perf.data: perf unwinds its stacks, picks its CPUs, and reads a probe's arguments" {
	need_perf
	need_pmu uprobe
	record --call-graph dwarf -e 'uprobe:perf2json-workload:workload_function n=$arg1:s32' -- perf2json-workload pin 0 call 3
	perf script --no-inline --cpu 0 >out
	equal "$(grep -oE ' n=[0-9]+' out | xargs)" "n=0 n=1 n=2"
	equal "$(grep -cE ' main\+0x' out)" 3

	trace decode perf.data
	results '[(samples | map(.raw.n)), (of("EXIT") | length)]' '[[0,1,2],1]'
}

@test "perf.data: counts alone keep their times, and an exact attr is told what perf will miss" {
	need_perf
	perf2json stat --format perf.data -o perf.data -e $LSEEK -- perf2json-workload calls 7
	perf script
	trace decode perf.data
	results 'of("READ") | map([.record.value, .sample.time > 0])' '[[7,true]]'

	trace --exact --format perf.data -o perf.data -- true <<<'{"config": "page-faults", "sample_period": 1, "sample_type": "IP|TID"}'
	contains "$(<err)" "no event records the mappings" "set mmap and comm"
}

@test "perf.data: a pipe's reader gets the samples of an attached process while the run goes on" {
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

@test "perf.data: exact attrs of different layouts, a group and a count stay apart" {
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

@test "perf.data: samples and loss add up, and a run without records is a recording too" {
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

@test "perf.data: decode converts a recording, and the result decodes as the original" {
	for name in arm future old-pipe new-pipe no-rounds; do
		unit perfdata_fixture $name >original
		perf2json decode -q original >expected
		[[ -s expected ]]
		perf2json decode -q --format perf.data -o converted original
		perf2json decode -q converted | diff expected -
		perf2json decode -q --format perf.data original | perf2json decode -q - | diff expected -
	done
}

@test "perf.data: so does each recording of the corpus, and perf counts its samples" {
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

@test "perf.data: the writer's limits, on records that no run here gives" {
	unit perfdata_writer
}

@test "a terminal gets no recording, and a file with contents no second document" {
	need_program script
	run -2 script -qec 'perf2json -e page-faults:u --format perf.data -- touch ran' /dev/null </dev/null
	contains "$output" terminal "-o perf.data"
	for format in trace perf.data; do
		echo before >file
		run -2 sh -c "perf2json -e page-faults:u --format $format -- touch ran >>file"
		contains "$output" "has contents"
		run -2 perf2json -e page-faults:u --format $format --append -o file -- touch ran
		equal "$(<file)" before
		run -2 perf2json --format $format -- touch ran <<<'{"event": "page-faults:u", "matrix": {"/count": [1, 2]}}'
		contains "$output" "a matrix"
	done
	[[ ! -e ran ]]
}

@test "DuckDB reads CSV with its types, its empty cells and a hostile name" {
	need_root
	need_program duckdb
	perf2json -q -e $LSEEK -e syscalls:sys_exit_lseek --fields comm,offset,ret,wall --format csv -o calls.csv -- \
		perf2json-workload calls 2 name $'=a,"b"\n;\e' calls 4
	duckdb -json -c "SELECT comm, count(*) AS lines, sum(\"offset\")::INT AS offsets, sum(ret)::INT AS results,
		count_if(abs(epoch(wall) - epoch(now())) < 600)::INT AS recent FROM 'calls.csv' GROUP BY comm ORDER BY lines" >out
	query out '.[0] | map([.[]]) == [["perf2json-workl",4,1,-18,4], ["\u0027=a,\"b\"\n;\u001b",8,6,-36,8]]' true
}
