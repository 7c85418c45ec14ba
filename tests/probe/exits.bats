#!/usr/bin/env bats
# Return probes, which go on a function's exits; and probes on entries, which count each call once.
# shellcheck disable=SC2016 # $retval and $arg1 are for perf2json

load ../helpers
load ../probe/helpers

setup_file() {
	mkdir "$BATS_FILE_TMPDIR/bin"
	cd "$BATS_FILE_TMPDIR/bin" || return
	cc -O2 -fcf-protection=none -fno-omit-frame-pointer -o exits "$SOURCES/exits.c" 2>/dev/null ||
		cc -O2 -o exits "$SOURCES/exits.c"
	cc -O2 -g -o copies "$SOURCES/copies.c"
	! command -v c++ >/dev/null || c++ -O2 -o unwinds "$SOURCES/unwinds.cc"
}

setup() {
	need_uprobes
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/bin/* .
}

# returns_right PROGRAM FUNCTION [PLACE]: the probe has the results that the program prints.
returns_right() {
	perf2json --strict --meta -o out -e "uretprobe:./$1:${3:-$2} r=\$retval:s64" -- "./$1" "$2" 30 >printed 2>err
	equal "$(<err)" ""
	query out 'map(.sample.raw.r // empty)' "$(jq -sc . printed)"
	query out '.[0].record.events[0].added.definition[:2]' '"p:"'
	query out '.[-1].record.events[0].count' 30
}

# counts EVENT COMMAND...: what `stat` counts, over all the events that EVENT gives.
counts() {
	perf2json stat -o counted -e "$1" -- "${@:2}" >/dev/null
	jq -s 'map(.record.value) | add' counted
}

file_offset() {
	objdump -dF "$1" | sed -n "s/^[0-9a-f]* <$2> (File Offset: \(0x[0-9a-f]*\)):/\1/p"
}

@test "returns from a .cold part, a jump table and tail calls each count once" {
	for function in has_cold_part has_table has_cold_case has_tail_calls; do
		returns_right exits $function
		equal "$(counts "uretprobe:./exits:$function" ./exits $function 30)" 30
	done
}

@test "so they do without symbols, and at a fixed address" {
	cc -O2 -fno-PIE -no-pie -o fixed "$SOURCES/exits.c"
	strip -o stripped fixed
	for function in has_cold_part has_table has_cold_case has_tail_calls; do
		returns_right stripped $function "$(file_offset fixed $function)"
	done
	strip -o stripped exits
	returns_right stripped has_cold_case "$(file_offset exits has_cold_case)"
}

@test "an exit's sample is the one that the kernel's return probe gives" {
	need_x86
	local attr='"sample_type": "IP|CALLCHAIN|RAW|REGS_USER|STACK_USER", "sample_stack_user": 16'
	local function

	for function in has_cold_part has_tail_calls; do
		# A filter on __probe_func takes the kernel's return probe.
		for filter in 'common_pid != 0' '__probe_func != 0'; do
			jq -n --arg event "uretprobe:./exits:$function r=\$retval:s64 top=\$stack0 next=+0(%sp)" \
				--arg filter "$filter" "{\$event, \$filter, attr: {$attr, sample_regs_user: \"0x181\"}}" >request.json
			setarch -R perf2json --meta -o out -f request.json -- ./exits $function 6 >/dev/null
			jq -c 'select(.event).sample | del(.raw.common_type, .raw.common_pid, .raw.common_flags, .raw.common_preempt_count) |
				.callchain |= .[:3] | .stack_user |= .hex[:16]' out >"$(jq -r '.record.events[0].added.definition[:1] // empty' out)"
		done
		equal "$(wc -l <p)" 6
		equal "$(<p)" "$(<r)"
	done
}

@test "recursion has no limit of depth" {
	trace --pair -e 'uprobe:./exits:recurses n=$arg1:s64' -e 'uretprobe:./exits:recurses r=$retval:s64' \
		-- sh -c './exits recurses 100 >/dev/null'
	results 'samples | [length, all(.raw.r == .entry.raw.n + 1)]' '[5050,true]'
}

@test "exceptions pass through probed functions, and the calls that return are paired" {
	need_program c++
	perf2json --pair -o out -e 'uprobe:./unwinds:may_throw n=$arg1:s64' -e 'uretprobe:./unwinds:may_throw r=$retval:s64' \
		-e 'uretprobe:./unwinds:catches r=$retval:s64' -e uretprobe:libc.so.6:qsort -- ./unwinds >printed
	equal "$(<printed)" 4
	query out 'map(.sample | select(.duration)) | [length, all(.raw.r == 2 * .entry.raw.n)]' '[36,true]'
	query out 'map(select(.event // "" | endswith("catches")).sample.raw.r) | [length, .[2:5]]' '[20,[5,-1,9]]'
	query out 'map(select(.event // "" | endswith("qsort"))) | length' 18
}

@test "a tail call that ends in an exception takes no later return for its own" {
	need_program c++
	trace -e 'uretprobe:./unwinds:tail_calls r=$retval:s64' -- ./unwinds in-turn
	results 'samples | map(.raw.r)' '[2,10,14]'
	run -2 perf2json stat -e uretprobe:./unwinds:tail_calls -- ./unwinds in-turn
	contains "$output" "tail call" "in a count"
}

@test "the kernel's return probe is refused in a library that unknown programs may run" {
	need_program c++
	printf '#!/bin/sh\nexec ./unwinds\n' >script
	chmod +x script
	for command in 'env ./unwinds' ./script; do
		# shellcheck disable=SC2086 # the command has several words
		run -2 perf2json -e uretprobe:libc.so.6:qsort -c 2 -- $command
		contains "$output" "can start programs"
	done
	perf2json -o out -e uretprobe:libc.so.6:qsort -c 2 -- ls >/dev/null
}

@test "a return probe leaves dlsym's caller and a signal stack alone" {
	# Some versions of dlsym end in a jump through a pointer, and are refused.
	run perf2json -o out -e uretprobe:libc.so.6:dlsym -- ./exits finds_next 1
	[[ $status/$output == 0/1 || $status/$output == 2/*RTLD_NEXT* ]] || fail "$output"
	cc -O2 -DSIGNAL_STACK -o stacks "$SOURCES/exits.c"
	perf2json -o out -e uretprobe:./stacks:takes_signal -e uretprobe:./stacks:last -- ./stacks takes_signal 3 >printed
	equal "$(xargs <printed) $(wc -l <out)" "0 1 2 6"
	refused 2 uretprobe:./stacks:jumps_through_pointer "changes stacks"
}

@test "where the exits are not known, the kernel's return probe is used if it is harmless" {
	perf2json --meta -o out -e 'uretprobe:./exits:jumps_through_pointer r=$retval:s64' -- \
		./exits jumps_through_pointer 3 >/dev/null
	query out '[.[0].record.events[0].added.definition[:2], (.[].sample.raw.r // empty)]' '["r:",5,10,15]'

	need_program c++
	refused 2 uretprobe:./unwinds:jumps_through_pointer "jumps through a pointer" "C++ or Rust" '"config": 1'
	trace explain -e 'uretprobe:./unwinds:*th*' -- true
	query out '.[0].events | map(.name[20:])' '["may_throw"]'
	contains "$(<err)" skipped jumps_through_pointer
	run -2 perf2json -e uretprobe:libc.so.6:qsort -c 2 -- ./unwinds
	contains "$output" "tail call" "unless every hit is sampled"
}

@test "an offset inside an instruction is refused, with the nearest offsets" {
	local start second
	read -r start second < <(objdump -d --disassemble=last exits |
		awk -F: '/^ +[0-9a-f]+:/ && n++ < 2 { printf "0x%s ", substr($1, match($1, /[^ ]/)) } END { print "" }')
	refused 2 uprobe:./exits:last+1 "inside an instruction" "$(printf '0x0 and 0x%x' $((second - start)))"

	local offset
	offset=$(file_offset exits last)
	strip exits
	refused 2 "uprobe:./exits:$((offset + 1))" "inside an instruction" "$offset and"
	trace -e "uprobe:./exits:$((offset + second - start))" -- sh -c './exits jumps_through_pointer 4 >/dev/null'
	results 'samples | length' 4
}

@test "a loop back to the first instruction is no call" {
	perf2json stat --exact -o out -e uprobe:./exits:loops -- ./exits loops 6 >/dev/null
	query out 'map(.record.value)' '[16]'
	perf2json --meta -o out -e 'uprobe:./exits:loops n=$arg1:s64' -- ./exits loops 6 >/dev/null
	query out '[map(.sample.raw.n // empty), .[-1].record.events[0].count]' '[[0,1,2,3,4,5],6]'
	equal "$(counts uprobe:./exits:loops ./exits loops 6)" 6
}

@test "a loop back to the first instruction is refused where its turns would count" {
	need_x86
	refused 2 uretprobe:./exits:loops_then_jumps "each jump back to the start"
	trace_exits 2 explain -e uprobe:./exits:loops -c 2 -- true
	contains "$(<err)" "unless every hit is sampled the loop's turns cannot be told from calls"
	refused 2 uprobe:./exits:loops_with_data "cannot be counted" "may jump back to its start"
	trace explain -e 'uprobe:./exits:loops_*' -- true
	query out '.[0].events | map(.name[15:])' '["loops_then_jumps"]'
	contains "$(<err)" skipped loops_with_data
}

@test "a name means a function's inlined, cloned and split copies" {
	for function in square always_inlined cloned split; do
		equal "$function $(counts "uprobe:./copies:$function" ./copies)" "$function 11"
	done
	for function in square always_inlined cloned split; do
		trace -e "uprobe:./copies:$function x=x" -- ./copies
		results 'samples | map(.raw.x) == [range(11)]' true
	done
	trace -e 'uretprobe:./copies:square r=$retval:s32' -- ./copies
	values '[{"r": 100}]'
	contains "$(<err)" "square is inlined in 1 place"
	refused 2 uretprobe:./copies:always_inlined "every call" inlined
}

@test "-g at a function's entry has every frame of a recursion, live and recorded" {
	cc -O2 -fno-omit-frame-pointer -fno-optimize-sibling-calls -o countdown "$SOURCES/countdown.c"
	local depths='samples | map([.frames[] | select(.name == "countdown")] | length)'
	perf2json -g -e uprobe:./countdown:countdown -- ./countdown >out
	results "$depths" '[1,2,3,4,5]'
	perf2json -g -e uprobe:./countdown:countdown -o saved.data -- ./countdown
	perf2json decode --symbols saved.data >out
	results "$depths" '[1,2,3,4,5]'
}

@test "a recording of -g has the caller at a function's entry, once" {
	local flags
	for flags in '-O1 -fno-omit-frame-pointer -momit-leaf-frame-pointer' '-O0 -mno-omit-leaf-frame-pointer'; do
		# shellcheck disable=SC2086
		cc $flags -fno-optimize-sibling-calls -o leaf "$ROOT/tests/symbols/leaf.c"
		perf2json -g --no-inherit -e uprobe:./leaf:leaf -o saved.data -- ./leaf
		perf2json decode --symbols saved.data >out
		results 'samples | map([.frames[:3][].name]) | [unique[], length]' '[["leaf","middle","main"],50]'
		results 'samples | all(.raw.__probe_ip == .ip)' true
	done
}

@test "-g has the caller at a function's entry, even if the caller keeps no frame pointer" {
	perf2json -g --symbols -o out -e uprobe:libc.so.6:malloc -- ls / >/dev/null 2>&1
	query out 'map(.sample.frames | length > 1) | unique' '[true]'
}

@test "a glob has one event for each address" {
	trace explain -e 'uprobe:libc.so.6:*malloc' -- true
	query out '.[0].events | map(.name[17:] | select(test("^(__|__libc_|__GI___libc_)?malloc$")))' '["malloc"]'
}

@test "a Go function's calls count once, and are paired by goroutine" {
	need_program go
	GOCACHE=${GOCACHE:-$BATS_FILE_TMPDIR/cache} CGO_ENABLED=0 go build -o program "$SOURCES/goroutines.go"
	equal "$(counts uprobe:./program:main.deep ./program)" 1000
	trace --pair -e 'uprobe:./program:main.deep id=$arg1:s64 n=$arg2:s64' \
		-e 'uretprobe:./program:main.deep r=$retval:s64' -- ./program
	results 'samples | [length, all(.raw.r == 1000 * .entry.raw.id + .entry.raw.n and .duration >= 1000000)]' '[1000,true]'
}
