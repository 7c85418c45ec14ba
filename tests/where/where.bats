#!/usr/bin/env bats
# --where, --before and --after. The workload's Nth lseek has the offset N, and fails with EBADF.

load ../helpers
load ../probe/helpers

ENTER=(-e syscalls:sys_enter_lseek)
BOTH=(-e 'syscalls:sys_*_lseek')
W=perf2json-workload

# selects EXPR OFFSETS [OPTION...]: decode of ./calls.data keeps the calls with those offsets.
selects() {
	trace decode --where "$1" --fields offset "${@:3}" calls.data
	equal "$1: $(jq -c -s 'map(.offset)' out)" "$1: $2"
}

@test "tests of payloads, names, pairs, stacks and missing fields" {
	need_root
	trace "${BOTH[@]}" -g -o calls.data -- $W name bob calls 5
	selects 'offset >= 3 || offset == 0' '[0,3,4]'
	selects '!(offset >= 3) && raw.offset & 1' '[1]'
	selects 'offset != 0' '[1,2,3,4]'
	selects 'offset == null' '[null,null,null,null,null]'
	selects 'ret == -EBADF && offset < 2 && duration < 1m' '[0,1]'
	selects 'names.ret ~ "EB*" && entry.offset == 4 && fd == -1' '[4]'
	selects 'duration > 1000s' '[]'
	selects 'comm == "bob" && event ~ "*enter*" && offset > 3' '[4]'
	selects 'frames.*.name == "main" && offset == 1' '[1]'
	selects 'frames.*.name == "no_such_function"' '[]'
	selects 'time < 1000s && offset == 2' '[2]' --time relative
	selects 'offset > 0' '[2,3]' --where 'offset != 1' --count 2
}

@test "fields of both halves of a call turn on --pair, in a run and in decode" {
	need_root
	trace "${BOTH[@]}" -o calls.data -- $W calls 10
	for expression in 'offset > 7 && ret < 0' '!(offset <= 7 || ret >= 0) && fd != 0' 'offset > 7 && !(ret == 0)'; do
		selects "$expression" '[8,9]'
	done
	trace "${BOTH[@]}" --filter 'offset != 8' --where 'offset > 6 && ret < 0' -- $W calls 10
	results 'samples | map([.entry.raw.offset, .raw.ret])' '[[7,-9],[9,-9]]'
	selects 'ret < 0' '[0,1]' --count 2
	trace decode --by ret --weight offset calls.data
	query out 'map([.ret, .sum])' '[[-9,45]]'

	# Each of these tests has a line of its own to decide about.
	selects 'offset > 8 || ret < 0' '[null,null]' --count 2
	selects '!(offset > 0) && !(ret < 0)' '[0]'
}

@test "tests whose fields are never on one line are refused" {
	need_root
	trace_exits 2 "${ENTER[@]}" -e syscalls:sys_exit_close --where 'offset > 7 && ret < 0' -- true
	contains "$(<err)" "column 1" "offset and ret are never on one line" \
		"--pair=syscalls:sys_enter_lseek,syscalls:sys_exit_close"
	trace --pair=syscalls:sys_enter_lseek,syscalls:sys_exit_lseek,tid --where 'offset > 0 && ret < 0' -- $W calls 2
	results 'samples | length' 1
	trace_exits 2 "${BOTH[@]}" --where 'offset > 7 && entry.ret < 0' -- true
	contains "$(<err)" "column 15" "no pair of the run has entry.ret"
	trace_exits 2 "${BOTH[@]}" -e page-faults --where 'duration > 1ms && addr != 0' -- true
	contains "$(<err)" "duration and addr are never on one line"
	trace_exits 2 trace -e lseek,openat --where 'args.offset > 7 && args.mode == 0' -- true
	contains "$(<err)" "no call has both"

	# Each event has two of the three fields.
	trace_exits 2 -e syscalls:sys_enter_fadvise64,syscalls:sys_enter_splice,syscalls:sys_enter_sync_file_range \
		--where 'offset == 1 && len == 1 && flags == 1' -- true
	contains "$(<err)" "no line has offset and all the fields that it is tested with"
}

@test "frames, callchain and symbol turn on the sample fields that they need" {
	need_root
	trace "${ENTER[@]}" --where 'frames.*.name == "main"' --fields offset -- $W calls 2
	query out 'map(.offset)' '[0,1]'
	trace "${ENTER[@]}" --fields frames.0.name,callchain.1 -- $W calls 1
	query out 'map(.[] | type)' '["string","string"]'
	trace "${ENTER[@]}" --fields symbol.name -- $W calls 1
	query out 'map(.[] | type)' '["string"]'
	equal "$(<err)" ""
}

@test "in decode, frames turn on --unwind for a recording that needs it" {
	need_root
	trace "${ENTER[@]}" --call-graph dwarf -o calls.data -- $W calls 2
	selects 'frames.*.name == "main"' '[0,1]'
	trace "${ENTER[@]}" -o calls.data -- $W calls 2
	trace_exits 2 decode --fields frames.0.name calls.data
	contains "$(<err)" "record with -g"
}

@test "a test that only the kernel or another run could make is refused" {
	need_root
	while IFS='#' read -r expression fix; do
		trace_exits 2 -e syscalls:sys_enter_execve --where "$expression" -- true
		contains "$(<err)" "$fix"
	done <<END
comm == "$(printf %0256d 0)"#the text has more than 255 bytes
filename.ustring == "a"#only the kernel knows .ustring
filename == "a"#only the kernel can read the text there
argv == "a"#the line lacks what it points to
END
	trace "${ENTER[@]}" -o calls.data -- $W calls 1
	trace_exits 2 decode --where "pid == \$PID" calls.data
	contains "$(<err)" "needs a command, -p or -t"
	trace_exits 2 --exact --where 'pid == 1' --before 1s -- true \
		<<<'{"type": 1, "config": 2, "sample_period": 1, "sample_type": "TID"}'
	contains "$(<err)" "its samples have no time"
}

@test "a mistake is refused before the run, with its column and the fix" {
	need_root
	while IFS='#' read -r expression column fix; do
		trace_exits 2 "${BOTH[@]}" -g --where "$expression" -- touch ran
		contains "$(<err)" "--where at column $column" "$fix"
		[[ $(<err) != *kernel* ]] || fail "$(<err)"
	done <<'END'
offset = 1#8#write ==
offset == 1 and ret < 0#13#write &&
offset + 1 == 2#8#no arithmetic
ret < 0 && ofset == 1#12#did you mean "offset"
ret == EBADFF#1#did you mean
comm == bash#1#write comm == "bash"
frames[0].name == "main"#7#frames.*.name
frames == "main"#1#test frames.*.name
duration > 5parsecs#1#a time such as 5ms
offset > 1.5#1#offset is a whole number, and 1.5 is not
offset > 99999999999999999999#1#up to 64 bits
offset == +1#1#whole number
context == true#1#drop this test
comm > "a"#1#use ==, != or ~
comm ~ "[[:digit:]]"#1#list the characters
callchain == 1#1#test a member
callchain.0 == main#1#callchain.0 cannot be compared with main
record.lost > 0#1#no sample has the field "record.lost"
offset ~ "1*"#1#~ is for text
ret ~ "EB*"#1#write names.ret ~ "EB*"
offset > null#1#null cannot take >
unfinished == false#1#unfinished == null
END
	trace_exits 2 stat --where 'value > 1' touch ran
	contains "$(<err)" "selects only samples"
	trace_exits 2 "${ENTER[@]}" --before 1s -- touch ran
	contains "$(<err)" "--before needs --where"
	[[ ! -e ran ]]
}

@test "the kernel gets the tests of a payload, unless a dropped hit would change another line" {
	need_root
	local summary='[(samples | map(.raw.offset // .entry.raw.offset)), summary.samples, summary.left_out.unselected]'

	trace "${ENTER[@]}" --meta --filter 'offset < 8' --where "offset >= 6 && pid == \$PID" -- $W calls 10
	results "$summary" '[[6,7],2,0]'
	trace "${ENTER[@]}" --meta --where 'offset == 6 || tid == 0' -- $W calls 10
	results "$summary" '[[6],10,9]'
	trace "${ENTER[@]}" --meta --where 'offset == 6 || cpu == 9999' -- $W calls 10
	results "$summary" '[[6],1,0]'
	trace "${ENTER[@]}" --meta --where 'offset == 6 && cpu == 0' -- $W pin 0 calls 10
	results "$summary" '[[6],1,0]'
	trace "${ENTER[@]}" --meta -c 2 --where 'offset & 1 && offset < 4' -- $W calls 10
	results "$summary" '[[1,3],5,3]'
	trace "${BOTH[@]}" --meta --pair --where 'offset == 6' -- $W calls 10
	results "$summary" '[[6],20,18]'
}

@test "the kernel gets the tests of a probe's numbers" {
	need_uprobes
	local summary='[(samples | map(.raw | .at // .result)), summary.samples]'

	# shellcheck disable=SC2016 # $arg3 and $retval are for perf2json
	local entry='uprobe:libc.so.6:syscall at=$arg3:s64' exit='uretprobe:libc.so.6:syscall result=$retval:s64'

	trace -e "$entry" --meta --where 'at >= 8 && at < 10' -- $W calls 10
	results "$summary" '[[8,9],2]'
	trace -e "$exit" --meta --strict --where 'result == 12345678' -- $W calls 100
	results "$summary" '[[],0]'
	equal "$(<err)" ""
}

@test "--before counts back from the entry of a pair, not from its exit" {
	need_root
	local options=(--where 'duration > 150ms' --before 50ms --fields 'event,offset')
	trace -e 'syscalls:sys_*_clock_nanosleep' "${ENTER[@]}" -o calls.data -- $W calls 1 sleep 100 calls 2 sleep 200 calls 1
	trace decode --fields time calls.data
	jq -es '.[5].time - .[3].time < 5e7 and .[2].time - .[1].time < 15e7' out || skip "the machine is too busy"
	trace decode "${options[@]}" calls.data
	query out 'map(.offset) | .[-3:]' '[0,1,null]'
	query out 'map(.offset | values)' '[0,1]'
}

@test "under trace, --before counts from a call's entry and --after from its exit" {
	need_root
	trace trace -e lseek,clock_nanosleep --where 'duration > 500ms' --before 400ms --after 400ms --fields args.offset \
		-- $W calls 1 sleep 600 calls 2
	query out 'map(.[])' '[0,null,0,1]'
}

@test "--before and --after print the samples around a selected one, once and in order" {
	need_root
	trace "${ENTER[@]}" -o calls.data -- $W calls 2 sleep 300 calls 5 sleep 300 calls 2
	local window
	window=$(perf2json decode --fields time calls.data | jq -s 'map(.time) | .[6] - .[2]')
	((window < 300000000)) || skip "the machine is too busy"
	trace decode --where 'offset == 2 || offset == 3' --before "${window}ns" --after "${window}ns" --meta calls.data
	results 'samples | map([.raw.offset, .context])' '[[0,true],[1,true],[2,null],[3,null],[4,true]]'
	results '[summary.samples, summary.left_out.unselected]' '[9,4]'
}

@test "a selected line waits for an earlier call that is still open, but not for ever" {
	need_root
	local options=("${ENTER[@]}" -e 'syscalls:sys_*_clock_nanosleep' --before 1ms --meta
		--where 'offset == 1 || duration > 400ms' -- sh -c)
	local offsets='samples | map(.raw.offset | values)'

	# The first lseek is too early for the selected lseek, but is within the long sleep.
	trace "${options[@]}" "$W ready open sleep 600 & $W await open sleep 50 calls 1 sleep 50 calls 2; wait"
	results "[($offsets), summary.left_out.limit]" '[[0,0,1],0]'
	[[ ${THOROUGH:-} ]] || return 0
	trace "${options[@]}" "$W ready long sleep 7000 & $W await long sleep 50 calls 1 sleep 50 calls 2; wait"
	results "[($offsets), summary.left_out.limit > 0]" '[[0,1],true]'
	contains "$(<err)" "raise --latency"
}

@test "--count counts the selected samples, and waits for the last one's --after" {
	need_root
	trace "${ENTER[@]}" --where 'offset >= 2' --count 1 --after 1s --fields offset,context -- $W calls 4 await never
	query out 'map([.[]])' '[[2,null],[3,true]]'
}

@test "context that --buffer has no room for is counted, and fails --strict only if it was wanted" {
	need_root
	trace "${ENTER[@]}" -o calls.data -- $W calls 3000
	trace_exits 4 decode --where 'offset == 2000' --before 1h --buffer 64K --meta --strict calls.data
	results '(samples | length) as $n | summary.left_out | [$n > 50, $n + .limit, .unselected]' '[true,2001,999]'
	contains "$(<err)" "raise --buffer"
	trace decode -q --where 'offset == 2000' --before 1h --buffer 64K calls.data
	contains "$(<err)" "a limit left no room for $((2001 - $(grep -c PERF_RECORD_SAMPLE out))) samples"
	trace decode --where 'offset == 1' --before 1h --buffer 64K --meta --strict calls.data
	results 'summary.left_out | [.limit, .unselected]' '[0,2998]'
}
