#!/usr/bin/env bats
# Scripts: the runner, its lines, and its end. What the kernel does at each step is tested by
# the checks in samples/checks/steps.
# shellcheck disable=SC2016,SC2154

load ../helpers
load script

has_ended() {
	[[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

# begin STEP...: starts a script in the background, and waits until it is at the first of these.
begin() {
	script "\"attr\": {$FAULTS}${COMMAND:+, \"command\": $COMMAND}" 'mmap "pages": 1' "$@"
	start -f script.json
	wait_for grep -q PERF2JSON_STEP out
	runner=$(pgrep -n -P "$tracer")
}

@test "a script prints a line for each step, and nothing else" {
	need_root
	play 0 "\"attr\": {$LSEEK, \"disabled\": true}" 'work "run": "calls 7"' enable \
		'work "run": "calls 100"' read 'period "value": 0, "expect": {"errno": "EINVAL"}'
	results 'map(.type) | unique' '["PERF2JSON_STEP"]'
	results '.[3] | [.event, .record]' \
		'["syscalls:sys_enter_lseek",{"step":3,"do":"read","ret":8,"read":{"value":100}}]'
	results '[(.[0] | has("event")), (.[4].record | keys_unsorted)]' \
		'[false,["step","do","ret","errno","message","hint"]]'
	equal "$(<err)" ""
}

@test "the sample script shows its signals and records before the step that caused them" {
	trace -f "$ROOT/samples/steps.json"
	results 'map(.record.do // .record.code // .sample.addr[-5:]) | join(" ")' \
		'"signal refresh POLL_IN POLL_IN POLL_HUP 09000 13000 1d000 work read period"'
	results 'map(select(.type == "PERF2JSON_SIGNAL") | [.event, .record.signal]) | unique' \
		'[["page-faults","SIGRTMIN"]]'
}

@test "--text shows a step as a call" {
	script "\"attr\": {$FAULTS, \"sample_period\": 1, \"sample_type\": \"ADDR\"}" \
		'signal "value": "SIGRTMIN+1"' 'work "run": "touch 1"' 'read "expect": {"ret": 9}' \
		'period "value": 0, "expect": {}'
	trace_exits 1 --text -f script.json
	equal "$(sed 's/tid=[0-9]*/tid=N/; s/ message=.*//' out)" \
		'# STEP 0 signal(page-faults, value=SIGRTMIN+1) = 0
# SIGNAL event=page-faults signal=SIGRTMIN+1 tid=N code=POLL_IN
page-faults  addr=0x200000000000
# STEP 1 work(run="touch 1") = 0
# STEP 2 read(page-faults) = 8 read={value=1} unmet=true expect={"ret":9}
# STEP 3 period(page-faults, value=0) = -1 errno=EINVAL'
}

@test "under strace, the runner's calls are the ones written, in order" {
	need_root
	need_program strace
	script "\"events\": [{\"name\": \"a\", \"attr\": {$LSEEK, \"sample_period\": 1}},
		{\"name\": \"b\", \"attr\": {$WORD, \"sample_period\": 1}}]" \
		'open "event": "b"' 'mmap "event": "b", "pages": 2' 'disable "event": "a", "group": true' \
		'enable "event": "a"' 'work "run": "calls 2 poke 1"' 'reset "event": "a"' \
		'refresh "event": "a", "value": 9' 'period "event": "a", "value": 3' 'id "event": "a"' \
		'filter "event": "a", "value": "offset > 1"' 'pause "event": "a"' 'resume "event": "a"' \
		'modify "event": "b", "attr": {"bp_len": 4}' 'ioctl "event": "a", "request": "0x24ff", "expect": {}' \
		'read "event": "a", "size": 8' 'page "event": "b"' 'rdpmc "event": "b"' 'poll "event": "a"' drain \
		'prctl "value": "disable"' 'signal "event": "a"' 'sleep "value": "1ms"' 'munmap "event": "b"' \
		'output "event": "b", "to": null' 'close "event": "b"'
	ASAN_OPTIONS=detect_leaks=0 strace -qq -ff -o calls perf2json -q -f script.json >out
	sed -n '/^perf_event_open.*BREAKPOINT/,/^close/p' "$(grep -l IOC_REFRESH calls.*)" |
		sed -E 's/^(ioctl|fcntl)\([0-9]+, ([^,)]*).*/\2/; s/^ppoll/poll/; s/\(.*//; s/PERF_EVENT_IOC_//' >made
	equal "$(xargs <made)" "perf_event_open mmap DISABLE ENABLE lseek lseek RESET REFRESH PERIOD ID \
SET_FILTER PAUSE_OUTPUT PAUSE_OUTPUT MODIFY_ATTRIBUTES _IOC read poll prctl F_SETOWN F_SETSIG F_SETFL \
clock_nanosleep munmap SET_OUTPUT close"
	equal "$(cat calls.* | grep -c 'ioctl.*PERF_EVENT_IOC')" 11
}

@test "the runner makes no system call or fault of its own, and does not sleep" {
	need_root
	local many=() i
	for ((i = 0; i < 30; i++)); do many+=('work "run": "loop 10 poke 1"' 'page "event": "faults"'); done
	play 0 '"events": [{"name": "faults", "attr": {"config": "page-faults", "sample_period": 1}},
		{"name": "sleeps", "filter": "prev_state & 3", "attr": {"config": "sched:sched_switch"}},
		{"name": "calls", "attr": {"config": "raw_syscalls:sys_enter"}}]' \
		'reset "event": "sleeps"' 'reset "event": "calls"' "${many[@]}" \
		'work "run": "calls 5"' drain 'read "event": "calls"' 'read "event": "sleeps"' \
		'read "event": "faults"'
	steps 'map(.read.value | values)' '[6,0,0]'
}

@test "counts are the same in every run on a loaded machine" {
	need_root
	local runs=$((${THOROUGH:+1} + 0 ? 200 : 10))
	background perf2json-workload threads "$(nproc)" spin 600000
	script "\"events\": [{\"name\": \"calls\", \"attr\": {$LSEEK, \"inherit\": true}},
		{\"name\": \"faults\", \"attr\": {$FAULTS, \"sample_period\": 7, \"disabled\": true}}]" \
		'signal "event": "faults"' 'refresh "event": "faults", "value": 3' 'work "run": "touch 50"' \
		'read "event": "faults"' 'work "run": "forks 2 threads 2 calls 10 hold calls 1"' \
		'read "event": "calls"' 'reset "event": "calls"' work 'read "event": "calls"' \
		'work "run": "threads 3 calls 100"' 'read "event": "calls"'
	jq ".matrix = {\"/tags/run\": [range($runs)]}" script.json >runs.json
	trace -f runs.json
	results 'group_by(.variant) | map(map(.record.read.value // .record.code // .record.do // "sample")) |
		[length, unique]' "[$runs,[[\"signal\",\"refresh\",\"POLL_IN\",\"POLL_IN\",\"POLL_HUP\",\
\"sample\",\"sample\",\"sample\",\"work\",21,\"work\",40,\"reset\",\"work\",4,\"work\",304]]]"
}

@test "a script adds nothing: no inherit, no enable, no closing read" {
	play 0 '"event": "page-faults:u", "meta": true' 'work "run": "forks 1 touch 50"'
	results 'meta("START")[0].events[0] | [.attr.inherit, .added]' '[null,{}]'
	results 'samples | map(select(.addr | startswith("0x00002000"))) | length' 0
	play 0 "\"attr\": {$FAULTS, \"disabled\": true}" 'work "run": "touch 5"' read
	results 'map(.record.read.value)' '[null,0]'
}

@test "each step adds its own keys" {
	play 0 "\"attr\": {$FAULTS, \"sample_period\": 1, \"wakeup_events\": 1, \"read_format\": \"ID\"}" \
		id 'work "run": "touch 2"' poll page drain rdpmc read 'sleep "value": "1ms"'
	steps 'map(keys_unsorted[3:])' '[["id"],[],["revents"],["page"],["records"],["value"],["read"],[]]'
	steps '[.[0].id == .[6].read.id, .[2].ret, .[2].revents, .[3].page.data_head, .[4].records]' \
		'[true,1,["POLLIN"],16,2]'
	results 'map(.record.do // "sample")[3:7]' '["page","sample","sample","drain"]'
	contains "$(<err)" "lacks cap_user_rdpmc"
}

@test "an event can be closed and opened again, with its members" {
	play 0 "\"events\": [{\"name\": \"a\", \"group\": \"g\", \"attr\": {$FAULTS, \"read_format\": \"GROUP\"}},
		{\"name\": \"b\", \"group\": \"g\", \"attr\": {$FAULTS}}]" \
		'work "run": "touch 2"' 'read "event": "a"' 'close "event": "b"' 'close "event": "a"' \
		'open "event": "a"' 'work "run": "touch 3"' 'read "event": "a"'
	steps 'map(.read.values | values | map([.event, .value]))' '[[["a",2],["b",2]],[["a",3],["b",3]]]'
}

@test "a step on an event with several fds gives a line for each" {
	need_cpus 2
	play 0 "\"cpu\": [0, 1], \"attr\": {$FAULTS, \"disabled\": true}" 'work "run": "pin 0"' enable \
		'work "run": "touch 3 pin 1 touch 4"' read
	steps 'map(select(.do == "read") | [.step, .cpu, .read.value])' '[[3,0,3],[3,1,4]]'

	hold threads 2 HOLD
	play 0 "\"pid\": $target, \"attr\": {$FAULTS}" read
	steps 'map(.tid) | sort' "$(cd "/proc/$target/task" && printf '%s\n' * | jq -cs sort)"
}

@test "records in a shared ring are named only by their ids" {
	need_root
	shared() {
		play 0 "\"events\": [{\"name\": \"a\", \"attr\": {$LSEEK, \"sample_period\": 1, \"sample_type\": \"$1\"}},
			{\"name\": \"b\", \"attr\": {$FAULTS, \"sample_period\": 1, \"sample_type\": \"$2\"}}]" \
			'output "event": "a", "to": "b"' 'work "run": "calls 1 touch 1"'
		results 'of("SAMPLE") | map([.event, (.sample | keys), (.record.data | type)])' "$3"
	}
	shared 'IDENTIFIER' 'IDENTIFIER|TID' '[["a",["identifier"],"null"],["b",["identifier","pid","tid"],"null"]]'
	shared TID TID '[[null,["pid","tid"],"null"],[null,["pid","tid"],"null"]]'
	shared TID IP '[[null,[],"array"],[null,[],"array"]]'
}

@test "a command is held until start, or else the end of the script" {
	need_root
	local keys="\"attr\": {$LSEEK, \"sample_period\": 1}, \"command\": [\"perf2json-workload\", \"calls\", 2, \"exit\", 4]"
	play 4 "$keys" 'sleep "value": "20ms"' read
	results 'map(.record.read.value // .record.do // "sample")' '["sleep",0,"sample","sample"]'
	play 4 "$keys" start wait read
	steps '[.[1].status, .[2].read.value]' '[4,2]'
	results 'map(.record.do // "sample")[-2:]' '["wait","read"]'
}

@test "wait can time out and be tried again, and drains the rings meanwhile" {
	need_root
	play 0 "\"attr\": {$LSEEK, \"sample_period\": 1}, \"pages\": 1, \"command\": [\"perf2json-workload\", \"calls\", 1,
		\"await\", \"go\"]" start 'wait "timeout": "1ms", "expect": {"errno": "ETIMEDOUT"}' 'work "run": "ready go"' wait
	rm go
	script "\"attr\": {$LSEEK, \"sample_period\": 1}, \"command\": [\"perf2json-workload\", \"calls\", 1, \"await\", \"go\"]" \
		start wait
	start -f script.json
	wait_for grep -q PERF_RECORD_SAMPLE out
	touch go
	finish
}

@test "expect matches objects by key, arrays whole, ranges, null and {}" {
	local expect reads=()
	for expect in '{}' '{"ret": 24, "errno": null}' '{"read": {"values": [{"value": 3}]}}' \
		'{"ret": {"min": 24, "max": 24}}' '{"ret": {"min": 1}, "read": {}}' '{"read": {"values": [{}]}}' \
		'{"ret": 8}' '{"ret": {"one_of": [8, 16]}}' '{"read": null}' '{"errno": "EINVAL"}' '{"ret": {"max": 23}}' \
		'{"read": {"values": []}}' '{"read": {"values": [{}, {}]}}' '{"do": "id"}'; do
		reads+=("read \"expect\": $expect")
	done
	play 1 "\"attr\": {$FAULTS, \"read_format\": \"GROUP|ID\"}" 'work "run": "touch 3"' "${reads[@]}"
	steps 'map(select(.unmet).step)' '[7,8,9,10,11,12,13,14]'
	contains "$(<err)" "at /steps/7/expect: read: ret is 24, but the step expects 8"
}

@test "a step that fails ends the script with status 3, unless it has expect" {
	script "\"attr\": {$FAULTS}, \"meta\": true, \"command\": [\"touch\", \"ran\"]" 'pause "expect": {}' pause read
	trace_exits 3 -f script.json
	steps 'map([.step, .errno])' '[[0,"EINVAL"],[1,"EINVAL"]]'
	results 'meta("ERROR") | map([.stage, .errno, .where])' '[["step","EINVAL","/steps/1"]]'
	[[ ! -e ran ]]
}

@test "a refused ioctl, read or mmap is explained" {
	local counts="\"attr\": {$FAULTS}" samples="\"attr\": {$FAULTS, \"sample_period\": 9}"
	refused EINVAL "only counts" sample_period "$counts" 'refresh "value": 1'
	refused EINVAL "inherited" "leave inherit out" "\"attr\": {$FAULTS, \"sample_period\": 9, \"inherit\": true}" \
		'refresh "value": 1'
	refused EINVAL "changed to 0" disable "$samples" 'period "value": 0'
	refused EINVAL "top bit" "below 2^63" "$samples" 'period "value": -1'
	refused EINVAL max_sample_rate "lower the value" "\"attr\": {$FAULTS, \"sample_freq\": 9}" 'period "value": 2147483648'
	refused EINVAL "no ring" "map it first" "$counts" resume
	refused EOPNOTSUPP breakpoint "open one with the new attr" "$counts" 'modify "attr": {}'
	refused ENOTTY "no ioctl 0x24ff" "check the number" "$counts" 'ioctl "request": "0x24ff"'
	refused EINVAL "page of zeros" "the step for that call" "$counts" 'ioctl "request": "0x40082406"'
	refused ENOSPC "needs 8" "raise the size" "$counts" 'read "size": 7'
	refused EINVAL "3 data pages" "power of two" "$counts" 'mmap "pages": 3'
	refused EINVAL "2 pages already" munmap "$counts" 'mmap "pages": 2' 'mmap "pages": 4'
	refused EINVAL "not mapped" "mmap step" "$counts" page
	refused EBADF "is not open" "open step" "$counts" close read
	refused ETIMEDOUT "still running" "raise the timeout" "$counts, \"command\": [\"sleep\", 30]" start 'wait "timeout": "1ms"'
	refused ECHILD "status 7" "must give 0" "$counts" 'work "run": "forks 2 exit 7"'
	refused EINVAL "failed at pin" "--help" "$counts" 'work "run": "pin 1000"'
}

@test "a refused open, output, filter or modify is explained" {
	need_root
	local one="\"attr\": {$DUMMY}"
	two() { echo "\"events\": [{\"name\": \"a\", $1 \"attr\": {$DUMMY $2}}, {\"name\": \"b\", \"attr\": {$DUMMY}}]"; }
	refused ESRCH "no thread 2147483647" "live thread" "$one" 'open "pid": 2147483647'
	refused EINVAL "no CPU 99999" "-1 for any" "$one" 'open "cpu": 99999'
	refused EINVAL "every task on every CPU" "give a CPU" "$one" 'open "pid": -1'
	refused EBADF "group_fd 2 is not" "-1 for no group" "$one" 'open "group_fd": 2'
	refused EINVAL "flags 0x10" FD_CLOEXEC "$one" 'open "flags": 17'
	refused E2BIG "must all be zero" "tail zeros" "$one" 'open "tail": "000000000000000000000000000000000000000000000001"'
	steps '.[0].attr_size >= 128' true
	refused EBUSY "open already" "close step" "$one" open open
	refused EINVAL remove_on_exec remove_on_exec "\"attr\": {$DUMMY, \"sigtrap\": true}" open
	refused EINVAL "one task and CPU" "where its leader is" "$(two)" 'open "event": "a", "group_fd": "b", "cpu": 0'
	refused EINVAL "on cpu 0" "one CPU" "$(two '"cpu": 0,')" 'output "event": "a", "to": "b"'
	refused EINVAL "another clock" clockid "$(two '' ', "clockid": "MONOTONIC"')" 'output "event": "a", "to": "b"'
	refused EINVAL itself "another event" "$(two)" 'output "event": "a", "to": "a"'
	refused EEXIST "filter already" "&&" "\"attr\": {$LSEEK}" 'filter "value": "fd == 1"' 'filter "value": "fd == 2"'
	refused EINVAL ofset offset "\"attr\": {$LSEEK}" 'filter "value": "ofset == 1"'
	refused EINVAL "may not change inherit" bp_addr "\"attr\": {$WORD}" 'modify "attr": {"inherit": true}'
}

@test "a bad step anywhere is status 2 before anything runs" {
	bad() {
		script "\"attr\": {$FAULTS}, \"command\": [\"touch\", \"ran\"]" 'work "run": "ready ran"' "$1"
		trace_exits 2 -f script.json
		contains "$(<err)" "at /steps/1" "${@:2}"
		[[ ! -s out && ! -e ran ]]
	}
	bad enabel 'did you mean "enable"'
	bad 'enable "grup": true' 'did you mean "group"'
	bad 'read "event": "page-fault"' 'did you mean "page-faults"'
	bad period 'needs "value"'
	bad 'period "value": 1.5' /value
	bad 'work "run": "cals 1"' 'did you mean "calls"'
	bad 'work "run": "calls"' "needs an argument"
	bad 'work "run": "exec"' "forks 1 exec"
	bad work "no step before has one"
	bad wait '{"do": "start"}'
	bad 'signal "value": "SIGKILL"' real-time
	bad 'prctl "value": "on"' enable
	bad 'open "tail": "0"' "hex digits"
	bad 'modify "attr": {"bp_adr": 1}' bp_addr
	bad 'read "size": 2000000' 1048576
	bad 'read "expect": 8' "an object"
	bad 'read "expect": {"ret": {"min": 2, "max": 1}}' "min is above max"
	bad 'read "expect": {"ret": {"min": "x"}}' /expect/ret/min
}

@test "a script refuses enable, delay, interval, and a step that needs an event or a command" {
	local key
	for key in '"enable": false' '"delay": "1s"' '"interval": "1s"'; do
		play 2 "\"attr\": {$FAULTS}, $key" read
		contains "$(<err)" "a script has no use for ${key%%:*}"
	done
	play 2 '"events": ["page-faults", "dummy"]' read
	contains "$(<err)" "which of the 2 events"
	play 2 '"event": "dummy"' start
	contains "$(<err)" "there is none"
}

@test "a result that the kernel would not repeat draws a warning, which its fix removes" {
	local shared="{\"name\": \"a\", \"attr\": {$FAULTS, \"inherit\": true}}"
	local tenth="\"attr\": {$FAULTS, \"sample_period\": 10}"
	local mixed="\"events\": [{\"name\": \"a\", \"group\": \"g\", \"attr\": {\"config\": \"task-clock\",
		\"exclude_kernel\": true, \"disabled\": true}},
		{\"name\": \"b\", \"group\": \"g\", \"attr\": {$FAULTS, \"disabled\": true}}]"
	warns() {
		play 0 "${@:2}"
		if [[ $1 ]]; then contains "$(<err)" "$1"; else equal "$(<err)" ""; fi
	}
	warns "without inherit" "\"events\": [$shared]" 'work "run": "forks 1"' reset
	warns "" "\"events\": [$shared, \"dummy:u\"]" 'work "run": "forks 1"' 'reset "event": "a"'
	warns "" "\"events\": [$shared]" reset 'work "run": "forks 1"' disable
	warns "which hits are sampled" "\"cpu\": 0, ${tenth%\}}, \"inherit\": true}" 'work "run": "threads 1"'
	warns "disable the event before" "$tenth" 'period "value": 4'
	warns "" "$tenth" disable 'period "value": 4' enable
	warns "enable the member first" "$mixed" 'enable "event": "a", "group": true'
	warns "" "$mixed" 'enable "event": "b"' 'enable "event": "a"'
}

@test "traps are caught in the runner, its threads and its children" {
	need_kernel 5.13
	need_pmu breakpoint
	need_x86
	play 0 "\"attr\": {$WORD, \"sample_period\": 1, \"sigtrap\": true, \"remove_on_exec\": true, \"inherit\": true,
		\"sig_data\": 77}" 'work "run": "poke 1 forks 1 poke 1 threads 1 poke 1"'
	results 'meta("SIGNAL") | [(map(.tid) | unique | length), (map(del(.tid)) | unique)]' \
		'[3,[{"signal":"SIGTRAP","code":"TRAP_PERF","addr":"0x0000230000000000","data":77,"type":5,"flags":0}]]'
	equal "$(<err)" ""
}

@test "a trap that raises the next one fails its step with ELOOP" {
	need_root
	need_kernel 5.13
	play 3 '"attr": {"config": "raw_syscalls:sys_enter", "sample_period": 1, "sigtrap": true, "remove_on_exec": true},
		"pages": 1' 'work "run": "calls 1"' read
	equal "$(grep -c PERF2JSON_SIGNAL out)" 100000
	contains "$(tail -n 1 out)" '"step":0' ELOOP "raise the period"
}

@test "a ring that fills within a step is reported, and fails --strict" {
	script "\"attr\": {$FAULTS, \"sample_period\": 1, \"sample_type\": \"ADDR\"}, \"pages\": 1" 'work "run": "touch 5000"'
	trace_exits 4 --strict --meta -f script.json
	results 'summary.lost_uncounted' true
	contains "$(<err)" "raise --pages"
}

@test "--symbols names the runner's own functions" {
	script '"event": "page-faults:u"' 'work "run": "touch 1"'
	trace --symbols -f script.json
	results 'samples | map(.symbol.dso | endswith("/perf2json"))' '[true]'
	equal "$(<err)" ""
}

@test "Ctrl-C ends every step that waits, and the runner with it" {
	local step
	for step in 'sleep "value": "600s"' 'poll "timeout": "600s"' 'work "run": "spin 600000"' \
		'work "run": "threads 2 sleep 600000 hold"' 'work "run": "forks 2 await never"'; do
		begin "$step"
		kill -INT "$tracer"
		finish
		results '[(meta("STEP") | length), .[-1].type]' '[1,"PERF2JSON_SUMMARY"]'
		contains "$(<err)" "stopped after 1 of its 2 steps"
		has_ended "$runner"
	done
	COMMAND='["sleep", 600]' begin start wait
	kill -INT "$tracer"
	finish
	has_ended "$runner"
}

@test "a runner that is stopped or blocked does not hold perf2json up" {
	begin 'sleep "value": "600s"'
	kill -STOP "$runner"
	kill -INT "$tracer"
	finish
	has_ended "$runner"

	script "\"attr\": {$FAULTS}, \"duration\": \"50ms\"" 'work "run": "await never"'
	trace -f script.json
	contains "$(<err)" "stopped after 0 of its 1 steps"
}

@test "a check's timeout ends a script" {
	script "\"attr\": {$FAULTS}, \"timeout\": \"1s\"" 'work "run": "forks 1 name hung'$$' await never"' \
		'read "expect": {}'
	run -1 perf2json check script.json
	contains "$output" "not ok 1"
	run -1 pgrep --runstates R,S -x "hung$$"
}

@test "the runner and its children die with perf2json" {
	local child
	begin 'work "run": "forks 1 ready forked await never"'
	wait_for test -e forked
	child=$(pgrep -P "$runner")
	kill -KILL "$tracer"
	wait_for has_ended "$runner"
	wait_for has_ended "$child"
}

@test "if the runner crashes, the lines so far are printed, with an error" {
	begin 'work "run": "ready asleep sleep 600000"'
	wait_for test -e asleep
	kill -KILL "$runner"
	finish 3
	steps 'map(.do)' '["mmap"]'
	results 'meta("ERROR") | map([.where, .message])' '[["/steps/1","the runner was killed by signal 9 (Killed)"]]'

	play 3 "\"attr\": {$FAULTS}" read 'work "run": "exit 9"' read
	steps 'map(.do)' '["read"]'
	contains "$(<err)" "the runner ended with status 9"
}

@test "a script ends when its reader has gone, or --count is reached" {
	script "\"attr\": {$FAULTS, \"sample_period\": 1}" 'work "run": "touch 5"' 'sleep "value": "600s"'
	equal "$(perf2json -f script.json | head -n 1 | jq .type)" '"PERF_RECORD_SAMPLE"'
	trace --count 2 -f script.json
	results 'samples | length' 2
}

@test "an ordinary user can run a script" {
	need_paranoid_2
	cp "$ROOT/samples/steps.json" .
	AS=as_user trace -f steps.json
	steps 'map(.read.value | values)' '[30]'
}

@test "the scripts of docs/scripts.md run as they say" {
	need_root
	awk '/^```json/ { name = "doc" ++n ".json"; next } /^```/ { name = "" } name { print >name }' "$ROOT/docs/scripts.md"
	run -0 perf2json check doc*.json
	contains "$output" "0 failed, 0 skipped"

	local name
	for name in $(perf2json schema request | jq -r '."$defs".step.anyOf[].properties.do.const'); do
		grep -q "^|.*\`$name\`" "$ROOT/docs/scripts.md" || fail "docs/scripts.md lacks $name"
	done
}

@test "loss that no LOST record tells of fails --strict" {
	local sampled="\"attr\": {$FAULTS, \"sample_period\": 1, \"sample_type\": \"ADDR\"}"
	local huge="$FAULTS, \"sample_period\": 1, \"sample_type\": \"STACK_USER\", \"sample_stack_user\": 8192"
	lossy() {
		play 4 "\"strict\": true, $2" "${@:3}"
		contains "$(<err)" "$1"
	}
	lossy "ring was full" "\"pages\": 1, \"attr\": {$huge}" 'work "run": "touch 3"'
	lossy "raise --pages" "\"pages\": 1, \"attr\": {$huge, \"write_backward\": true}" 'work "run": "touch 3"'
	lossy "was paused" "$sampled" pause 'work "run": "touch 3"'
	lossy "written over" "$sampled" 'mmap "pages": 1, "writable": false' 'work "run": "touch 1000"'
	play 0 "\"strict\": true, $sampled" pause resume 'work "run": "touch 3"'
	equal "$(<err)" ""
}

@test "a misspelt key of expect is refused, since null would always match it" {
	play 2 "\"attr\": {$FAULTS}" 'period "value": 0, "expect": {"erno": null}'
	contains "$(<err)" /steps/0/expect/erno 'did you mean "errno"?'
	play 2 "\"attr\": {$FAULTS}" 'read "expect": {"read": {"values": [{"valeu": null}]}}'
	contains "$(<err)" 'did you mean "value"?'
}

@test "a count that cannot be exact, or a probe that cannot fire, gets a warning whose advice works" {
	play 0 "\"attr\": {$FAULTS}" 'work "run": "threads 2 calls 1"' read
	contains "$(<err)" "at /steps/1" "differs from run to run"
	play 0 "\"attr\": {$FAULTS}" 'work "run": "threads 2 hold"' reset 'work "run": "touch 9"' \
		'read "expect": {"read": {"value": 9}}'
	equal "$(<err)" ""

	need_root
	need_pmu uprobe
	play 0 '"event": "uprobe:perf2json-workload:workload_function"' 'work "run": "call 2"'
	contains "$(<err)" "never fires" "name perf2json as the file"
	play 0 '"event": "uprobe:perf2json:workload_function"' 'work "run": "call 2"'
	results 'samples | length' 2
	play 0 '"event": "sched:sched_waking"' 'work "run": "calls 1"'
	contains "$(<err)" "\"filter\": \"comm ~ 'perf2json'\""
}
