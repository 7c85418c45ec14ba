#!/usr/bin/env bats
# Events by symbol: uprobes, USDT probes, kprobes and breakpoints.

load ../helpers
load ../probe/helpers

DEVICES=/sys/bus/event_source/devices
SAMPLES='map(select(.type == "PERF_RECORD_SAMPLE") | .sample)'

# jq: a register as a number, and the registers of the first two arguments and the result.
# shellcheck disable=SC2016
REGS='def number: ltrimstr("0x") | explode | reduce .[] as $c (0; . * 16 + $c % 32 + if $c > 57 then 9 else -16 end);
	def first_argument: .regs_user.regs | .di // .x0 | number;
	def second_argument: .regs_user.regs | .si // .x1 | number;
	def result: .regs_user.regs | .ax // .x0 | number;'

setup_file() {
	local sources=$ROOT/tests/symbols
	mkdir "$BATS_FILE_TMPDIR/bin"
	cd "$BATS_FILE_TMPDIR/bin" || return
	cc -O0 -fPIE -pie -o marks "$sources/marks.c"
	cc -O0 -fno-PIE -no-pie -o fixed "$sources/marks.c"
	cc -O0 -o mangled "$sources/mangled.c"
	cc -shared -fPIC -Wl,--version-script="$sources/versions.map" -o libversions.so "$sources/versions.c"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/bin/* .
}

# samples COUNT: the file out has that many.
samples() {
	query out "$SAMPLES | length" "$1"
}

# file_offset FILE FUNCTION, according to objdump.
file_offset() {
	objdump -dF "$1" | sed -n "s/^[0-9a-f]* <$2\(@@.*\)\?> (File Offset: \(0x[0-9a-f]*\)):/\2/p"
}

# probed EVENT: the file offset that it resolves to.
probed() {
	printf '0x%x' "$(perf2json explain -e "$1" -- true | jq -r '.events[].attr | .probe_offset // .config2')"
}

# attach PID EVENT: traces it from when it has made the file ready, and lets it go on.
attach() {
	wait_for test -e ready
	background perf2json --meta -p "$1" -e "$2" >out
	local tracer=$!
	wait_for grep -q PERF2JSON_START out
	touch go
	wait "$tracer"
}

@test "1,000 calls give 1,000 samples, with their arguments and results" {
	need_uprobes
	perf2json --symbols -e "uprobe:$FUNCTION" -e "uretprobe:$FUNCTION" -- perf2json-workload call 1000 >out
	query out "$REGS"'map(select(.event | startswith("uprobe")) | .sample |
		[first_argument, second_argument, .symbol.name, .symbol.offset]) ==
		[range(1000) | [., 2 * ., "workload_function", 0]]' true
	query out "$REGS"'map(select(.event | startswith("uretprobe")) | .sample | result) ==
		[range(1000) | 3 * .]' true
}

@test "a uprobe by symbol+offset, and by file offset" {
	need_uprobes
	local start second offset
	read -r start second < <(objdump -d --disassemble=main marks |
		awk -F: '/^ +[0-9a-f]+:/ && n++ < 2 { printf "0x%s ", substr($1, match($1, /[^ ]/)) } END { print "" }')
	offset=$(($(file_offset marks main) + second - start))
	for place in "main+$((second - start))" "$(printf 'main+0x%x' $((second - start)))" \
		"$(printf '0x%x' $offset)"; do
		perf2json --symbols -e "uprobe:./marks:$place" -- ./marks 1 >out
		query out 'map(.sample.symbol | [.name, .offset])' "[[\"main\",$((second - start))]]"
	done
}

@test "a uprobe in a non-PIE program, by mangled or demangled name" {
	need_uprobes
	for name in _ZN5marks7Counter3addEl marks::Counter::add; do
		perf2json -e "uprobe:./fixed:$name" -- ./fixed 20 >out
		query out "$REGS"'map(.sample | first_argument) == [range(20)]' true
	done
}

@test "a C++ name gives one sample per call, with or without its template arguments" {
	need_uprobes
	perf2json --event=uprobe:./mangled:{Box::Box,Box::open,Jar::label,'Jar<int>::label','*.cold'} -- ./mangled >out
	query out 'map(select(.type == "PERF_RECORD_SAMPLE").event[17:]) | sort' \
		'["Box::Box","Box::open","Jar::label","Jar::label","Jar<int>::label","_ZN3Box4openEv.cold"]'
	refused 2 uprobe:./mangled:Jar "no function"
}

@test "a uprobe in libc.so.6" {
	need_uprobes
	perf2json -e uprobe:libc.so.6:clock_nanosleep -- perf2json-workload naps 25 >out
	samples 25
}

@test "a uprobe in an attached process covers the threads that it has" {
	need_uprobes
	background perf2json-workload threads 3 ready ready await go call 100
	attach $! "uprobe:$FUNCTION"
	query out "$SAMPLES | group_by(.tid) | map(length)" '[100,100,100]'
}

@test "the default version of a symbol is probed, with or without .symtab" {
	need_uprobes
	local expected
	expected=$(printf '0x%x' "0x$(nm libversions.so | awk '$3 == "answer_new" { print $1 }')")
	equal "$(probed uprobe:./libversions.so:answer)" "$expected"
	strip libversions.so
	equal "$(LD_LIBRARY_PATH=$PWD probed uprobe:libversions.so:answer)" "$expected"
}

@test "a function's exact name, with its version, reaches it alone" {
	need_uprobes
	local old
	old=$(printf '0x%x' "0x$(nm libversions.so | awk '$3 == "answer_old" { print $1 }')")
	strip libversions.so
	equal "$(probed uprobe:./libversions.so:answer@V1)" "$old"
	equal "$(probed uprobe:./libversions.so:answer@@V2)" "$(probed uprobe:./libversions.so:answer)"
	refused 2 uprobe:./libversions.so:answer@V3 '"answer@V1"' '"answer@V2"'
}

@test "uprobe_path in a raw attr takes a string" {
	need_uprobes
	perf2json -- ./marks 12 >out <<-EOF
		{"type": "uprobe", "uprobe_path": "$PWD/marks", "sample_period": 1, "sample_type": "IP",
		 "probe_offset": "$(file_offset marks _ZN5marks7Counter3addEl)"}
	EOF
	samples 12
}

@test "inherit in a probe's raw attr is refused, except under --exact" {
	need_uprobes
	local request='{"type": "uprobe", "uprobe_path": "marks", "sample_period": 1, "inherit": true}'
	run -2 perf2json -- touch ran <<<"$request"
	contains "$output" inherit fork
	[[ ! -e ran ]]
	perf2json explain --exact -C 0 -- true <<<"$request" >out
	query out 'map(.events[].attr.inherit)' '[true]'
}

@test "a probe follows a command's threads, unless --no-inherit says otherwise" {
	need_uprobes
	local command=(-- perf2json-workload call 5 threads 2 call 100)
	perf2json -e "uprobe:$FUNCTION" "${command[@]}" >out
	samples 205
	perf2json --no-inherit -e "uprobe:$FUNCTION" "${command[@]}" >out
	samples 5
}

@test "a place that cannot be probed is refused, with the way forward" {
	need_uprobes
	refused 2 uprobe:./marks:mian 'no function "mian"' 'did you mean "main"?'
	refused 2 uprobe:./marks:printf 'shared library'
	refused 2 uprobe:./marks:marks_word 'mem:marks_word'
	refused 2 uprobe:./marks:main+100000 'outside main'
	refused 2 uprobe:./marks:0x10000000 'no code at file offset'
	refused 2 "uprobe:./fixed:0x$(nm fixed | awk '$3 == "main" { print $1 }')" \
		"its offset is $(file_offset fixed main)"
	refused 2 uprobe:./libversions.so:chosen IFUNC resolver
	refused 2 uprobe:libnowhere.so.1:main 'no program or library'
	refused 2 uprobe:./nowhere:main 'No such file'

	mkfifo fifo
	refused 2 uprobe:./fifo:main 'not a regular file'
	echo '#!/bin/sh' >script
	refused 2 uprobe:./script:main 'not an ELF file' interpreter
	head -c 2000 marks >short
	refused 2 uprobe:./short:main damaged
}

@test "a return probe is put only where there is a return address" {
	need_uprobes
	local start
	start=$(file_offset mangled main)
	refused 2 uretprobe:./mangled:_start "corrupt the stack"
	refused 2 uretprobe:./mangled:_ZN3Box4openEv.cold "corrupt the stack"
	refused 2 "uretprobe:./mangled:$((start + 1))" "corrupt the stack"
	equal "$(probed "uretprobe:./mangled:$start")" "$start"
	perf2json explain -e 'uretprobe:./mangled:*[nt]' -- true >out
	query out '.[0].events | map(.name[20:] | select(. == "main" or . == "_start"))' '["main"]'
}

@test "a USDT probe raises its semaphore" {
	need_uprobes
	equal "$(./marks 30)" 0
	for program in marks fixed; do
		run -0 --separate-stderr perf2json -o out -e "usdt:./$program:marks:guarded" -- "./$program" 30
		equal "$output" 30
		samples 30
	done
}

@test "a USDT probe fires at each of its sites" {
	need_uprobes
	perf2json -e usdt:./marks:marks:twice -- ./marks 30 >out
	query out 'group_by(.sample.ip) | map(length)' '[30,30]'
}

@test "an unknown USDT probe is refused" {
	need_uprobes
	refused 2 usdt:./marks:marks:twise 'did you mean "marks:twice"?'
	refused 2 usdt:./libversions.so:a:b 'no USDT probes'
}

@test "list shows a file's probes and functions, as events that can be run" {
	perf2json list 'usdt:./marks:*' >out
	query out 'map(.event | split(":")[2:] | join(":")) | unique' '["marks:guarded","marks:twice"]'
	perf2json list 'uprobe:./libversions.so:answer*' >out
	query out 'map(.event | split(":")[2])' '["answer","answer_new","answer_old"]'

	need_uprobes
	perf2json list 'usdt:./marks:*' | jq '{event}' | perf2json -- ./marks 10 >out
	samples 30
}

@test "a kernel without kprobes says so" {
	[[ ! -d $DEVICES/kprobe ]] || skip "needs a kernel without kprobes"
	refused 3 kprobe:do_sys_openat2 kprobe CONFIG_KPROBE
	refused 3 kretprobe:do_sys_openat2 kprobe CONFIG_KPROBE
}

@test "a breakpoint on a global of the command, PIE or not" {
	need_breakpoints
	for program in marks fixed; do
		perf2json --symbols -e mem:marks_word/8:w:u -- "./$program" 40 >out
		query out 'map(.sample.symbol.name) | [length, unique]' '[40,["marks::Counter::add"]]'
	done
}

@test "a breakpoint's length defaults to its variable's" {
	need_breakpoints
	perf2json -e mem:marks_short:w -- ./marks 40 >out
	query out 'map(select(.misc == "PERF_RECORD_MISC_USER")) | length' 40
}

@test "a breakpoint on a function" {
	need_breakpoints
	perf2json -e mem:workload_function:x -- perf2json-workload call 40 >out
	samples 40
}

@test "a breakpoint sees every thread and child of the command" {
	need_breakpoints
	perf2json -e mem:workload_global/8:w -- perf2json-workload forks 2 threads 2 write 250 >out
	query out 'map(select(.misc == "PERF_RECORD_MISC_USER") | .sample) |
		[(group_by(.tid) | map(length)), (map(.addr) | unique | length)]' '[[250,250,250,250],1]'
}

@test "a breakpoint in an attached process sees its old threads and its new ones" {
	need_breakpoints
	background perf2json-workload threads 2 ready ready await go write 100 threads 1 write 50
	attach $! mem:workload_global/8:w
	query out "$SAMPLES | group_by(.tid) | map(length) | sort" '[50,50,100,100]'
}

@test "a variable is found once the main thread has exited" {
	need_breakpoints
	cc -pthread -o widow "$ROOT/tests/probe/widow.c"
	background ./widow
	local pid=$!
	wait_for grep -q zombie "/proc/$pid/status"
	attach $pid mem:word:w
	samples 3
}

@test "a symbol that cannot be watched is refused" {
	need_breakpoints
	run -2 perf2json -e mem:marks_wrod/8:w -- ./marks 1
	contains "$output" 'did you mean "marks_word"?'
	run -2 perf2json -e mem:marks_local/4:w -- ./marks 1
	contains "$output" thread-local
	run -2 perf2json --all -e mem:marks_word/8:w
	contains "$output" "a command or a pid"
}

@test "the samples give what they promise" {
	perf2json -f "$ROOT/samples/profile.json" >out
	query out 'any(.sample.frames[:2] | map(.name) == ["workload_inner", "workload_outer"])' true

	need_breakpoints
	perf2json -f "$ROOT/samples/breakpoint.json" >out
	query out 'map(select(.sample.symbol.name == "step_write")) | length' 6

	need_uprobes
	perf2json -f "$ROOT/samples/uprobe.json" >out
	query out 'map(.event)' '["call","return","call","return","call","return"]'
}
