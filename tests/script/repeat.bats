#!/usr/bin/env bats
# Steps inside steps: repeat and signal handlers. Also the steps on mappings and pointers.
# shellcheck disable=SC2016,SC2154

load ../helpers
load script

TOUCH='{"do": "work", "run": "touch 3"}'

@test "a repeat's lines have their place and round, and its own line comes last" {
	play 0 "\"attr\": {$DUMMY}" id 'repeat "times": 2, "steps": [{"do": "id"},
		{"do": "repeat", "times": 2, "steps": [{"do": "reset"}]}]'
	steps 'map([.step, .inner[]?, .round, .rounds] | map(values) | join(" "))' \
		'["0","1 0 0","1 1 0 0","1 1 0 1","1 1 0 2","1 0 1","1 1 0 0","1 1 0 1","1 1 1 2","1 2"]'
	contains "$(perf2json --text -f script.json)" "# STEP 1.1.0 reset(dummy) = 0 round=1"
}

@test "counts stay exact across rounds, with until too" {
	play 0 "\"attr\": {$FAULTS}" 'repeat "times": 5000, "steps": ['"$TOUCH"']' read
	steps 'last.read.value' 15000
	play 0 "\"attr\": {$FAULTS}" 'repeat "until": {"read": {"value": {"min": 299}}}, "steps": ['"$TOUCH"', {"do": "read"}]'
	steps 'last | [.rounds, .matched]' '[100,true]'
	need_root
	play 0 '"attr": {"config": "raw_syscalls:sys_enter"}' \
		'repeat "times": 100, "until": {"ret": -1}, "steps": [{"do": "work", "run": "calls 2"}, {"do": "id"}]' read
	steps '[.[-2].matched, last.read.value]' '[false,301]'
}

@test "until sees what a drain found, and excuses only the failure that it matches" {
	play 0 "\"attr\": {$FAULTS, \"sample_period\": 1}" 'repeat "until": {"records": 3}, "steps": [{"do": "drain"},
		'"$TOUCH"', {"do": "drain"}]'
	steps 'last | [.rounds, .matched]' '[1,true]'
	play 0 "\"attr\": {$DUMMY}" 'repeat "until": {"errno": "EINVAL"}, "steps": [{"do": "period", "value": 1}]' id
	play 3 "\"attr\": {$DUMMY}" 'repeat "until": {"errno": "EBADF"}, "steps": [{"do": "period", "value": 1}]' id
	steps length 1
	contains "$(<err)" "at /steps/0/steps/0: "
}

@test "an open in a repeat adds an fd, with its group, and a close makes room again" {
	local events="\"events\": [{\"name\": \"a\", \"group\": \"g\", \"attr\": {$DUMMY, \"read_format\": \"GROUP\"}},
		{\"name\": \"b\", \"group\": \"g\", \"attr\": {$DUMMY}}]"
	play 0 "$events" 'repeat "times": 3, "steps": [{"do": "open", "event": "a"}]' 'read "event": "a"'
	steps 'map(select(.read) | [.copy, .read.values[].event] | join(""))' '["0ab","1ab","2ab"]'
	play 0 "\"attr\": {$FAULTS, \"sample_period\": 1, \"disabled\": true}, \"pages\": 1" 'repeat "times": 300, "steps": [
		{"do": "open"}, {"do": "enable"}, '"$TOUCH"', {"do": "disable"}, {"do": "close"}]'
	steps 'map(select(.do == "open").ret) | unique | length' 1
	results 'map(select(.type == "PERF_RECORD_SAMPLE")) | length' 900
}

@test "a repeat without end is stopped by --duration, and its expectation is then untested" {
	script "\"attr\": {$DUMMY}" 'repeat "times": 1e15, "steps": [{"do": "sleep", "value": "1ms", "expect": {"ret": 0}}]'
	trace_exits 1 -f script.json --duration 300ms
	contains "$(<err)" "/steps/0/steps/0/expect" "was not tested"
}

@test "a handler's steps are taken at each signal, and one that never runs is no pass" {
	local attr="\"attr\": {$FAULTS, \"sample_period\": 10}"
	play 0 "$attr" 'signal "handler": [{"do": "read"}]' 'work "run": "touch 35"'
	steps 'map(select(.read) | [.round, .read.value])' '[[0,10],[1,20],[2,30]]'
	play 1 "$attr" 'signal "handler": [{"do": "read", "expect": {"ret": 8}}]'
	contains "$(<err)" "/steps/0/handler/0/expect" "never made"
}

@test "a handler whose own call raises its next signal ends with ELOOP" {
	need_root
	script '"attr": {"config": "syscalls:sys_enter_ioctl", "sample_period": 1, "sample_type": 0}' \
		'signal "handler": [{"do": "id"}]' id
	perf2json -f script.json 2>err | tail -n 1 >out
	contains "$(<out)" ELOOP
}

@test "a misplaced or endless step is refused, with its place" {
	local line
	while read -r line; do
		play 2 "\"attr\": {$DUMMY}" 'fork "task": "p"' 'thread "task": "t"' "${line%% => *}"
		contains "$(<err)" "/steps/2" "${line#* => }"
	done <<-'END'
		repeat "steps": [{"do": "id"}] => would never end
		repeat "times": 1, "steps": [] => one step or more
		repeat "times": 1, "steps": [{"do": "di"}] => /steps/2/steps/0/do
		repeat "until": {"hint": "x"}, "steps": [{"do": "id"}] => /until/hint
		repeat "until": {"ret": 0}, "steps": [{"do": "id", "in": "t", "async": true}] => is async
		repeat "times": 1, "steps": [{"do": "exec"}] => exec would end the repeat
		repeat "times": 1, "in": "t", "steps": [{"do": "id", "in": "p"}] => already says which task
		signal "handler": [{"do": "work", "run": "calls 1"}] => a handler cannot
		id "in": "q" => no task is named "q"
		id "async": true => needs another task
		join "task": "p", "in": "t" => only the runner
		exec "in": "t" => exec in a thread
		kill "task": "t" => whole process
		kill "task": "p", "value": "SIGSTOP" => wait for ever
		thread "task": "p" => another kind of task
		page "set": {"data_tial": 0} => did you mean "data_tail"?
		page "set": {"lock": 1e10} => only 32 bits
		ioctl "request": "PERF_EVENT_IOC_RESTE" => PERF_EVENT_IOC_RESET
		open "pid": "p", "cgroup": "/" => takes the place of the pid
		bpf "program": "script.json" => is not a BPF object
	END
}

@test "a part outside the mapping and a read-only page are refused, and a written head is not believed" {
	local attr="\"attr\": {$FAULTS, \"sample_period\": 1}"
	refused ERANGE "does not lie within" "lower" "$attr" 'mmap "pages": 1' 'munmap "offset": 1, "pages": 2'
	refused ERANGE "does not lie within" "lower" "$attr" 'mmap "pages": 1' 'mremap "shrink_to": 3'
	refused EACCES "read-only" "writable" "$attr" 'mmap "pages": 1, "writable": false' 'page "set": {"data_tail": 0}'
	refused EFAULT "bad pointer" "fault" "$attr" 'poll "fault": true'
	play 0 "\"attr\": {$DUMMY}" 'mmap "pages": 1' 'page "set": {"data_head": 800}' drain
	steps '[.[1].page.data_head, last.records]' '[800,0]'
	equal "$(<err)" ""
}
