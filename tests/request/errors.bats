#!/usr/bin/env bats
# The message for each way in which a command line or a request can be wrong.

load ../helpers

# repeat COUNT TEXT: with commas between.
repeat() {
	yes "$2" | head -n "$1" | paste -sd,
}

# refuses MESSAGE ARG...
refuses() {
	trace_exits 2 "${@:2}"
	contains "$(<err)" "$1"
}

# refuses_flags MESSAGE FLAG...: beside one valid event.
refuses_flags() {
	refuses "$1" explain -e dummy:u "${@:2}" -- true
}

# refuses_request MESSAGE REQUEST
refuses_request() {
	refuses "$1" explain --tracefs "$ROOT/tests/fuzz/tracefs" -- true <<<"$2"
}

# refuses_keys MESSAGE KEYS: beside one valid event.
refuses_keys() {
	refuses_request "$1" "{\"event\": \"dummy:u\", $2}"
}

# refuses_steps MESSAGE STEPS
refuses_steps() {
	refuses_keys "$1" "\"steps\": [$2]"
}

@test "a wrong command line is refused" {
	refuses 'unexpected argument "stray"' doctor stray
	refuses 'unknown option --nonsense' --nonsense
	refuses '--event needs a value: EVENT' -e
	refuses '--interval needs a unit' stat -I 100 true
	refuses 'stat counts, so it has no samples for --by' stat -f - true <<<'{"event": "cs:u", "by": "pid"}'
	refuses 'no check was named' check
	refuses 'decode takes one file, not 2' decode a b
	refuses 'a breakpoint has no payload' describe mem:0x10
	refuses 'cannot read .: Is a directory' -f . -- true
	refuses 'no request on stdin' -- true </dev/null
}

@test "decode does not wait for a recording from a terminal" {
	need_program script
	run -2 script -qec 'perf2json decode -' /dev/null </dev/null
	contains "$output" 'stdin is a terminal, not a recording'
}

@test "a flag's wrong value is refused" {
	refuses_flags '--filter: the filter is empty' --filter ''
	refuses_flags '--count: expected more than 0, not "0"' -n 0
	refuses_flags '--pages: expected a power of two, not "3"' -m 3
	refuses_flags '--pages: expected at most 1048576 pages' -m 2097152
	refuses_flags '--output: expected a string that is not empty' -o ''
	refuses_flags '--pid: the list is empty' -p ''
	refuses_flags '--cpu: expected a list such as 1,2 or 0-3, not "3-1"' -C 3-1
	refuses_flags '--tag: expected KEY=VALUE, not "key"' --tag key
	refuses_flags '--tag: a tag must be UTF-8' --tag $'key=\xff'
	refuses_flags "--fields: a field's name must be UTF-8" --fields $'\xff'
	refuses_flags 'expected a stack size of 1 to 65528 bytes, not "0"' --call-graph dwarf,0
	refuses_flags 'expected fp[,DEPTH], dwarf[,SIZE] or lbr, not "stack"' --call-graph stack
	refuses_flags 'pairs need their records in time order' --pair --unordered
	refuses_flags 'a pid or tid cannot be combined with everything' -a -p $$
}

@test "flags that do not go together are refused, with the way out" {
	refuses '-i reads a recording' trace -i recording -- true
	refuses 'no use for -F, -c, -g or --call-graph' stat -f - true <<<'{"event": "cs:u", "period": 1}'
	refuses_flags 'a name that ends in .data chooses that format' -o x.data --fields pid
	refuses_flags 'write each run to a file of its own' --format trace -o x --append
	refuses_flags 'use json, csv or text' --format trace --fields pid
	refuses_flags 'use json, csv, text or folded' --format trace --weight period
	refuses_flags 'pair them in perf2json decode' --format perf.data -o x --pair
	refuses_flags 'select in perf2json decode' --format perf.data -o x --where 'pid == 1' --before 1s
	refuses_flags '--histogram does not go with the format folded' --format folded --histogram
	refuses_flags '--percentiles needs --weight' --by pid --percentiles 50
	refuses_flags '--histogram needs rows' --histogram
	refuses_flags 'drop --unordered' --where 'pid == 1' --after 1s --unordered
	refuses_keys 'one file holds one run' '"format": "trace", "matrix": {"/count": [1, 2]}'
}

@test "wrong percentiles and pairs are refused" {
	refuses_flags '101 is not from 0 to 100' --weight period --percentiles 101
	refuses_flags 'the limit is 32 percentiles' --weight period --percentiles "$(seq -s, 33)"
	refuses_flags 'p50 is named twice' --weight period --percentiles 50,p50
	refuses_flags '"median" is not a number' --weight period --percentiles median
	refuses_keys 'expected numbers from 0 to 100' '"weight": "period", "percentiles": [true]'
	refuses_flags 'a pair has two events and up to 16 fields' --pair="$(repeat 19 cs)"
	refuses_flags '--pair needs sched:' --tracefs "$ROOT/tests/fuzz/tracefs" --pair=runq
}

@test "a wrong list of events or a wrong term is refused" {
	refuses_flags 'a group cannot hold another' -e '{a,{b}}'
	refuses_flags "an event's name is empty" -e cs,
	refuses_flags 'a glob matches tracepoints, and has the form SYSTEM:EVENT' -e 'no-such*'
	refuses_flags 'a group lacks its }' -e '{a,b'
	refuses_flags 'a } closes no group' -e 'cs}'
	refuses_flags 'term "period" needs a number, not "x"' -e cs/period=x/
	refuses_flags 'term "config" needs a number, not "x"' -e software/config=x/
	refuses_flags 'term "name" needs a label' -e cs/name=/
	refuses_flags 'term "branch_type" has no value "up"' -e cs/branch_type=up/
	refuses_flags "perf2json lacks perf's term \"nr\"" -e cs/nr=1/
	refuses_flags 'there is no term "perid"' -e cs/perid=1/
	refuses_request 'the name has set "config" already' '"s:a/config=1/"'
}

@test "a key's wrong value is refused, with its place" {
	refuses_request 'at /events: expected an array of events, not 1' '{"events": 1}'
	refuses_request 'at /event: expected a string, not 1' '{"event": 1}'
	refuses_request 'column 19: a string holds \u0000' '{"event": "a\u0000"}'
	refuses_keys 'at /attr: expected an object with the fields of perf_event_attr' '"attr": 1'
	refuses_keys 'config names one event, not a glob' '"attr": {"config": "sched:*"}'
	refuses_keys 'has no register "none"' '"attr": {"sample_regs_user": "none"}'
	refuses_keys 'expected an integer, not an array' '"attr": {"sample_period": []}'
	refuses_keys 'at /args: expected an object of names and values to fetch' '"args": 1'
	refuses_keys 'at /call_graph: expected "fp", "dwarf" or "lbr"' '"call_graph": 1'
	refuses_keys 'at /tags: expected an object' '"tags": 1'
	refuses_keys 'at /cgroup: expected a path, or a list of paths' '"cgroup": 1'
	refuses_keys 'at /cpu: the list is empty' '"cpu": []'
	refuses_keys 'at /command: the list is empty' '"command": []'
	refuses_keys 'at /command/0: expected a string, not an object' '"command": [{}]'
	refuses_keys 'a fallback takes "group" from the event it replaces' '"fallback": {"event": "cs", "group": "g"}'
	refuses_keys 'a fallback is one event, not' '"fallback": "*:*"'
	refuses_keys 'at /pair: expected a kind of pair, not "io"' '"pair": "io"'
	refuses_keys 'at /pair: a pair needs "from" and "to"' '"pair": {"from": "a"}'
	refuses_keys 'at /pair/from: expected some text' '"pair": {"from": ""}'
	refuses_keys 'at /pair/by: expected an object of up to 16 fields' '"pair": {"by": 1}'
	printf '{"event": "cs"}\0' >nul
	refuses 'column 16: the text holds a NUL byte' explain -f nul -- true
}

@test "a request past a limit is refused" {
	refuses_flags 'a list holds at most 65536 numbers' -C 0-70000
	refuses_flags 'there are 257 fields, and the limit is 256' --fields "$(seq -s, -f 'f%g' 257)"
	refuses_flags 'the list has more than 4096 items' -G "$(repeat 4097 a)"
	refuses_keys 'there are more than 256 pairs' "\"pair\": [$(repeat 257 true)]"
	refuses_keys 'the text has 8193 bytes, and the limit is 8192' "\"name\": \"$(printf %08193d 0)\""
	refuses_request 'more than 16384 events' "[$(repeat 16385 '"dummy:u"')]"
	refuses_request 'more than 1024 globs' "[$(repeat 1025 '"s:?"')]"
	refuses_request 'more than 256 events that are missing and fall back' \
		"[$(repeat 257 '{"event": "no:such", "fallback": "dummy:u"}')]"
	refuses_request 'the targets so far take 1105000 fds, and the limit is 1048576' \
		"[$(repeat 17 '{"event": "dummy:u", "cpu": "1-65000"}')]"
	refuses_request 'bytes of cgroup names in the targets of its events' \
		"{\"cgroup\": \"$(printf %01000000d 0)\", \"events\": [$(repeat 17 '{"event": "dummy:u", "cpu": 0}')]}"
}

@test "a wrong matrix is refused" {
	refuses_keys 'the matrix is empty' '"matrix": []'
	refuses_keys 'at /matrix/0: expected an object such as' '"matrix": [1]'
	refuses_keys "a matrix's key is a JSON Pointer" '"matrix": {"count": [1]}'
	refuses_keys 'expected an array of the values to try' '"matrix": {"/count": 1}'
	refuses_keys 'a matrix cannot change itself' '"matrix": {"/matrix": [1]}'
	refuses_keys 'a JSON Pointer has a stray ~' '"matrix": {"/a~b": [1]}'
	refuses_keys 'a JSON Pointer has more than 64 keys' "\"matrix\": {\"$(repeat 65 /a)\": [1]}"
	refuses_keys "expected an object or an array on the pointer's way" '"matrix": {"/event/name": [1]}'
	refuses_keys 'the array has 1 element, and none is "5"' '"cpu": [0], "matrix": {"/cpu/5": [1]}'
	refuses_keys 'the matrix has more than 1000000 variants' \
		"\"matrix\": {\"/a\": [$(repeat 1001 1)], \"/b\": [$(repeat 1000 1)]}"
}

@test "a wrong script is refused" {
	refuses_keys 'at /steps: expected an array of steps' '"steps": 1'
	refuses_steps 'at /steps/0: expected a step, such as' 1
	refuses_steps 'the step has no "do"' '{}'
	refuses_steps 'expected the name of a step' '{"do": 1}'
	refuses_steps 'no step is named "enabel"' '{"do": "enabel"}'
	refuses_steps 'the step period needs "value"' '{"do": "period"}'
	refuses_steps 'expected pairs of hex digits' '{"do": "open", "tail": "0"}'
	refuses_steps 'the tail has 4097 bytes' "{\"do\": \"open\", \"tail\": \"$(printf %08194d 0)\"}"
	refuses_steps 'no flag is named "NONE"' '{"do": "open", "flags": "NONE"}'
	refuses_steps 'the signal must be a real-time one, or SIGIO' '{"do": "signal", "value": "SIGINT"}'
	refuses_steps 'at /steps/0/run: there are no workload actions' '{"do": "work", "run": " "}'
	refuses_steps 'exec would replace the runner' '{"do": "work", "run": "exec"}'
	refuses_steps 'the command has been started already' '{"do": "start"}, {"do": "start"}'
	refuses_steps 'the command is still held, so it would never end' '{"do": "wait"}'
	refuses_steps 'can be started only once' '{"do": "repeat", "times": 1, "steps": [{"do": "start"}]}'
	refuses_steps 'cannot start like a number' '{"do": "fork", "task": "1st"}'
	refuses_steps 'at most 63 tasks' "$(seq -s, -f '{"do": "fork", "task": "t%g"}' 64)"
	refuses_steps 'cannot join, end or signal itself' '{"do": "join", "task": "runner"}'
	refuses_steps 'a thread has no exit status' '{"do": "thread", "task": "t"}, {"do": "exit", "task": "t", "value": 1}'
	refuses_steps 'expected a signal, such as' '{"do": "fork", "task": "t"}, {"do": "kill", "task": "t", "value": "SIGNONE"}'
	refuses_steps 'cannot read missing.o' '{"do": "bpf", "program": "missing.o"}'
	refuses_steps 'only an object has maps' '{"do": "bpf", "program": "keep", "map": "m"}'
	refuses_steps 'min is above max' '{"do": "id", "expect": {"ret": {"min": 2, "max": 1}}}'
	refuses_steps "this step gives no \"rte\" to match there" '{"do": "id", "expect": {"rte": 0}}'
	refuses_request 'the step does not say which of the 2 events it is for' \
		'{"events": ["dummy:u", "cs:u"], "steps": [{"do": "id"}]}'
	refuses_request 'several events are named "dummy:u"' \
		'{"events": ["dummy:u", "dummy:u"], "steps": [{"do": "id", "event": "dummy:u"}]}'
	refuses 'the step is about the command, and there is none' \
		explain <<<'{"event": "dummy:u", "steps": [{"do": "start"}]}'
}

@test "a request that cannot be planned is refused" {
	refuses '--per cgroup needs cgroups to watch' explain stat -e cs:u --per cgroup true
	refuses '--per thread needs threads to watch' explain stat -e cs:u --per thread -a
	refuses_request 'so their records cannot be ordered' \
		'[{"event": "cs:u", "attr": {"clockid": "realtime"}}, {"event": "cs:u", "attr": {"clockid": "boottime"}}]'
	trace_exits 3 explain -e dummy:u -G no/such/cgroup
	contains "$(<err)" 'there is no cgroup "no/such/cgroup"'
}

@test "explain refuses the fields and tests that a run refuses" {
	refuses 'pdi' explain -e page-faults:u --fields pdi -- true
	contains "$(<out)" '"error":' 'did you mean \"pid\"?'
	refuses 'comm is text' explain -e page-faults:u --where 'comm == bash' -- true
	refuses_request 'pdi' '{"event": "page-faults:u", "fields": ["pdi"], "steps": [{"do": "id"}]}'
	trace explain -e page-faults:u --fields pid --where 'comm == "bash"' -- true
	equal "$(<err)" ""
}

@test "a saved tracepoint without an id is refused" {
	mkdir -p saved/events/my/event
	echo 'name: event' >saved/events/my/event/format
	refuses_flags 'my:event has neither an id file nor an ID line' --tracefs saved -e my:event
}

@test "a saved format with a nameless field, or too many, is refused" {
	mkdir -p saved/events/my/event
	printf 'name: event\nID: 1\nformat:\n\tfield:;\toffset:0;\tsize:4;\n' >saved/events/my/event/format
	run ! perf2json describe --tracefs saved my:event
	contains "$output" 'a field has no name'
	printf 'name: event\nID: 1\nformat:\n%s\n' "$(seq -f $'\tfield:int f%g;\toffset:0;\tsize:4;' 1025)" >saved/events/my/event/format
	run ! perf2json describe --tracefs saved my:event
	contains "$output" 'more than 1024 fields'
}

@test "a key that will do nothing draws a warning" {
	trace explain -- true <<<'{"event": "cs:u", "interval": "1s"}'
	contains "$(<err)" '--interval does nothing, since no event counts'
	trace explain -- true <<<'{"attr": {"config": "cs", "exclude_kernel": true}, "freq": 99}'
	contains "$(<err)" '-F, -c and -g shape only named events'
	trace -e dummy:u --symbols --unordered -- true
	contains "$(<err)" 'a sample may come before its mapping'
	trace explain -e cs:ub -- true
	contains "$(<err)" 'the modifier b does nothing'
}
