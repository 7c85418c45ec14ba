#!/usr/bin/env bats
# A script's tasks: fork, thread, in, async, exit, kill and exec.
# shellcheck disable=SC2016,SC2154

load ../helpers
load script

FOREVER='"times": 1e15, "steps": [{"do": "sleep", "value": "1ms"}]'

is_gone() {
	[[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

@test "a task's faults and system calls are exact" {
	local kind
	for kind in fork thread; do
		play 0 "\"attr\": {$FAULTS}" "$kind"' "task": "t"' 'open "pid": "t"' 'work "in": "t", "run": "touch 100"' \
			'read "in": "runner"'
		steps '[.[2].in, last.in, last.read.value]' '["t",null,100]'
	done
	need_root
	play 0 '"attr": {"config": "raw_syscalls:sys_enter"}' 'fork "task": "t"' 'open "pid": "t"' \
		'repeat "in": "t", "times": 10, "steps": [{"do": "work", "run": "calls 10"}]' read
	steps 'last.read.value' 102
}

@test "async steps run beside the runner's, and the script's end waits for them" {
	play 0 "\"attr\": {$DUMMY}" 'fork "task": "p"' 'thread "task": "t"' \
		'work "in": "p", "async": true, "run": "await go"' \
		'repeat "times": 600, "steps": [{"do": "id", "in": "t", "async": true}, {"do": "id"}]' \
		'id "in": "p", "async": true' 'work "run": "ready go"'
	steps 'map(select(.do == "id").in) | group_by(.) | map(length)' '[600,1,600]'
}

@test "exit and kill give a process's status, and a name can be used again" {
	play 0 "\"attr\": {$DUMMY}" 'repeat "times": 3, "steps": [{"do": "fork", "task": "p"},
		{"do": "thread", "task": "t", "in": "p"}, {"do": "fork", "task": "q", "in": "t"},
		{"do": "exit", "task": "p", "value": 7}, {"do": "kill", "task": "q", "value": "USR1"}]' \
		'fork "task": "p"' "repeat \"in\": \"p\", \"async\": true, $FOREVER" 'kill "task": "p"'
	steps 'map(.status | values)' '[7,138,7,138,7,138,137]'
}

@test "a step for a task that has died fails, and does not wait" {
	local attr="\"attr\": {$DUMMY}"
	refused ESRCH "the task p has ended" "earlier exit" "$attr" 'fork "task": "p"' 'work "in": "p", "run": "exit 1"'
	refused ESRCH "the task t has ended" "exec" "$attr" 'thread "task": "t"' exec 'sleep "in": "t", "value": 0'
	refused EBUSY "running already" "exit step" "$attr" 'fork "task": "p"' 'fork "task": "p"'
	refused EINVAL "not mapped" "a fork" "$attr" 'mmap "pages": 1' 'fork "task": "p"' 'page "in": "p"'
}

@test "exec keeps the script, and only the fds without FD_CLOEXEC" {
	local events="\"events\": [{\"name\": \"kept\", \"attr\": {$FAULTS}}, {\"name\": \"lost\", \"attr\": {$DUMMY}}]"
	play 0 "$events" 'open "event": "kept", "flags": 0' 'fork "task": "p"' 'exec "in": "p"' 'id "event": "lost"' \
		'id "event": "lost", "in": "p", "expect": {"errno": "EBADF"}' exec exec 'reset "event": "kept"' \
		'repeat "until": {"read": {"value": 30}}, "times": 9, "steps": [{"do": "work", "run": "touch 10"},
			{"do": "read", "event": "kept"}], "expect": {"rounds": 3}' 'exit "task": "p"'
}

@test "a ring that only a child has mapped is drained, or its loss is told" {
	local steps=('fork "task": "p"' 'mmap "in": "p", "pages": 1' enable 'work "run": "touch 5"' disable)
	local attr="\"attr\": {$FAULTS, \"sample_period\": 1, \"disabled\": true}, \"strict\": true"
	play 0 "$attr" "${steps[@]}"
	results 'map(select(.type == "PERF_RECORD_SAMPLE")) | length' 5
	play 4 "$attr" "${steps[@]}" "repeat \"in\": \"p\", \"async\": true, $FOREVER" 'kill "task": "p"'
	contains "$(<err)" "could no longer be drained"
}

@test "no task outlives perf2json, whether that is stopped or killed" {
	local signal child
	script "\"attr\": {$DUMMY}" 'fork "task": "p"' 'exec "in": "p"' "repeat \"in\": \"p\", $FOREVER"
	for signal in TERM KILL; do
		start -f script.json
		wait_for grep -q '"do":"sleep"' out
		child=$(head -n 1 out | jq .record.ret)
		kill -"$signal" "$tracer"
		wait "$tracer" || true
		wait_for is_gone "$child"
	done
}

@test "a modify after enable_on_exec has fired is told to leave the bit out" {
	need_root
	refused EINVAL "0 afterwards" "after the exec, add" "\"attr\": {$WORD, \"disabled\": true, \"enable_on_exec\": true}" \
		'open "flags": 0' exec 'modify "attr": {"bp_len": 4}'
}
