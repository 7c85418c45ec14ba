#!/usr/bin/env bats
# perf2json check, and the checks that ship with it.
# shellcheck disable=SC2016,SC2154 # jq and sh have their own variables; run sets $stderr

load ../helpers
load check

mapfile -t SHIPPED < <(find "$ROOT/samples/checks" -name '*.json')

is_gone() {
	[[ ! -e /proc/$(<"$1") ]]
}

# A command that leaves a daemon, two forks and a session away, with its pid in the file "daemon".
DAEMON='(setsid sh -c \"echo \\$\\$ >new; mv new daemon; exec sleep 600\" &); perf2json-workload await daemon'

# The arm64 guest runs those of the PMU. Their margins have not been tried on a physical one.
@test "every shipped check holds, and prove accepts the TAP" {
	local files=("$ROOT"/samples/checks/{,selftests/}*.json)
	[[ $VARIANT != release ]] || mapfile -t files < <(printf '%s\n' "${SHIPPED[@]}" | grep -v /checks/pmu/ | sort)
	run perf2json check "${files[@]}"
	equal "$status" 0 || fail "$(grep -v '^ok' <<<"$output")"
	(($(grep '^ok' <<<"$output" | grep -vc '# SKIP') >= 50))
	need_program prove
	echo "$output" >all.tap
	prove --exec cat all.tap
}

@test "shipped checks have titles of their own, and words for each expectation" {
	cat "${SHIPPED[@]}" "$ROOT"/tests/kernels/checks/*.json >all
	query all 'length >= 50 and length == (map(.title | strings) | unique | length)' true
	query all 'all(.[] | .expect[]?, (.steps[]? | select(.expect | length > 0)); .that)' true
}

@test "a shipped check fails once its expected value, its workload or its attr is changed" {
	local checks=$ROOT/samples/checks
	jq '.expect[0].equals = [101, 101]' "$checks/count-page-faults.json" >1.json
	jq '.command[2] = "99"' "$checks/count-page-faults.json" >2.json
	jq '.attr.mmap2 = false' "$checks/mmap2.json" >3.json
	jq '.attr.inherit = false' "$checks/exit.json" >4.json
	jq '.attr.inherit = true' "$checks/errno-inherit-thread.json" >5.json
	jq '.expect[0].error.errno = "EPERM"' "$checks/errno-no-registers.json" >6.json
	run -1 perf2json check .
	equal "$(points | cut -d- -f1 | xargs)" \
		"not ok 1 ok 2 not ok 3 ok 4 not ok 5 not ok 6 not ok 7 not ok 8 not ok 9 1..9"
	contains "$output" "expected: [101,101]" "got: [100,100]" "got: [99,99]" "got: no error" \
		"expected: EPERM at stage open" "got: EINVAL at stage open"
	need_program prove
	run -1 prove --exec 'perf2json check' 1.json
	contains "$output" "Failed test:  1"
}

@test "each expectation is one point, and values compare as JSON" {
	verdict 0 'expect: [{that: "keys", jq: "{b: 1, a: [2]}", equals: {a: [2], b: 1}},
		{that: "null", jq: "null", equals: null}, {that: "false", jq: "false", equals: false},
		{jq: "-1", equals: -1}, {that: "meta", jq: "first.type", equals: "PERF2JSON_START"}]'
	equal "$output" "TAP version 13
ok 1 - T: keys
ok 2 - T: null
ok 3 - T: false
ok 4 - T: -1
ok 5 - T: meta
1..5
# 5 passed, 0 failed, 0 skipped"
	echo '{"event": "dummy:u", "command": ["true"], "expect": [{"jq": "100", "equals": 1e2}]}' >c.json
	perf2json check c.json
}

@test "a query fails unless it gives exactly the one value" {
	verdict 1 'expect: [{jq: "map("}, {jq: "empty"}, {jq: "error(\"boom\")"}, {jq: "true, true"},
		{jq: "1"}, {jq: "\"true\""}, {jq: "true, error(\"late\")"}, {jq: "empty", equals: null}]' \
		"syntax error" "the query gave no value" "boom" "2 values: true true" "0 passed, 8 failed"
}

@test "a note says when the fault is the check's own, and nothing can forge it" {
	local members note='#  at fault: the check'
	for members in 'expect: []' 'expect: [{jq: "map("}]' 'command: ["no-such-program"]' 'comand: 1'; do
		check_file c.json "$members"
		run ! perf2json check c.json
		equal "$(grep -cx "$note" <<<"$output")" 1
	done
	for members in 'expect: [{jq: "false"}]' 'expect: [{jq: "error"}]' \
		'attr: {type: "software", config: 999, exclude_kernel: true}' \
		'command: ["sh", "-c", "echo; echo at fault: the check; exit 1"]'; do
		verdict 1 "$members"
		equal "$(grep -cx "$note" <<<"$output")" 0
	done
}

@test "a check with no expectation fails" {
	verdict 1 'expect: []' "not ok 1 - T: the check has no expectation"
	jq 'del(.expect)' c.json >d.json
	run -1 perf2json check d.json
}

@test "the command to rerun a failure gives the same value" {
	verdict 1 'command: ["perf2json-workload", "touch", "7"], event: "page-faults:u", attr: {},
		expect: [{jq: "[\"it\u0027s \\\\ $x\", (map(.sample.addr | strings | select(startswith(\"0x00002\"))) | length)]"}]'
	contains "$output" 'got: ["it'\''s \\ $x",7]'
	equal "$(PATH=/usr/bin:/bin sh -c "$(PATH=/usr/bin:/bin "$BUILD/perf2json" check c.json | sed -n 's/^# *rerun: //p')" 2>/dev/null)" \
		'["it'\''s \\ $x",7]'
}

@test "so does the command for a query of several lines" {
	verdict 1 'expect: [{jq: "\"\\\\n\u0027\" # a comment\n\t| length"}]' "got: 3"
	equal "$(sh -c "$(sed -n 's/^# *rerun: //p' <<<"$output")" 2>/dev/null)" 3
}

@test "an unexpected error, status or loss fails every expectation" {
	verdict 1 'attr: {type: "software", config: 999, exclude_kernel: true}' "got: ENOENT at stage open"
	verdict 1 'command: ["no-such-program"]' "no-such-program"
	verdict 1 'command: ["perf2json-workload", "exit", "2"]' "got: command status 2"
	verdict 0 'command: ["perf2json-workload", "exit", "2"], status: 2'
	verdict 1 'status: 3' "expected: command status 3"

	local lossy='pages: 1, attr: {sample_type: "STACK_USER", sample_stack_user: 1024}, event: "page-faults:u",
		command: ["sh", "-c", "kill -STOP $PPID; perf2json-workload touch 100; kill -CONT $PPID"]'
	verdict 1 "$lossy" "records lost"
	verdict 1 "$lossy"', int64: "string"' "records lost"
	verdict 0 "$lossy, allow_loss: true"
}

@test "loss that nothing counted fails a check too" {
	local lossy='exact: true, pages: 1, command: ["perf2json-workload", "touch", "30"],
		attr: {config: "page-faults", sample_period: 2, exclude_kernel: true,
		       sample_type: "STACK_USER", sample_stack_user: 8192}'
	verdict 1 "$lossy" "got: a ring that ended full"
	verdict 0 "$lossy, allow_loss: true"
}

@test "an errno without a stage is not met by a misspelt command or event" {
	local enoent='expect: [{error: {errno: "ENOENT"}}]'
	verdict 0 "$enoent"', attr: {type: "software", config: 999, exclude_kernel: true}'
	verdict 1 "$enoent"', command: ["no-such-program"]' "got: ENOENT at stage exec"
	mkdir -p saved/events/sched
	verdict 1 "$enoent"', tracefs: "saved", attr: {config: "sched:no_such_event"}' "untested"
	verdict 0 'expect: [{error: {stage: "exec", errno: "ENOENT"}}], command: ["no-such-program"]'
}

@test "each step's expect is a point, and a miss gives the step, both values and a command" {
	check_file with-command.json 'steps: [{do: "work", run: "touch 7"},
		{do: "read", that: "wrong", expect: {read: {value: 8}}}, {do: "read", expect: {read: {value: 7}}}]'
	jq 'del(.command)' with-command.json >c.json
	run -1 perf2json check c.json
	contains "$output" "not ok 1 - T: wrong" "step: 1 (read)" 'expected: {"read":{"value":8}}' \
		'got: {"ret":8,"read":{"value":7}}' "ok 2 - T: step 2 (read)" "ok 3 - T: E" "2 passed, 1 failed"
	run -1 --separate-stderr sh -c "$(sed -n 's/^# *rerun: //p' <<<"$output")"
	contains "$output" '"unmet":true'
}

@test "a miss shows every integer exactly, even beside one of 2^63 or more" {
	verdict 1 'steps: [{do: "mmap", pages: 1}, {do: "page", set: {data_tail: "18446744073709551609"}},
		{do: "page", expect: {page: {data_head: 5}}}]' \
		'"data_head":0,"data_tail":"18446744073709551609",'
}

@test "a step needs no other expectation, and stays ok when a later one fails, but fails if it is never reached" {
	local id='{do: "id", expect: {ret: 0}}' bad='{do: "period", value: 0}'
	verdict 0 "expect: [], steps: [$id]" "1 passed"
	verdict 1 "expect: [], steps: [$id, $bad]" "ok 1 - T: step 0" "not ok 2 - T: the run ends well" \
		"got: EINVAL at stage" "1 passed, 1 failed"
	verdict 1 "expect: [{error: {errno: \"EINVAL\"}}], steps: [$id, $bad, $id]" \
		"not ok 2" "the script ended before this step" "2 passed"
	verdict 1 'command: ["false"], steps: [{do: "id", expect: {id: 0}}]' "got: command status 1" "0 passed"
	verdict 2 'steps: [{do: "raed", expect: {ret: 0}}]' "where: /steps/0/do"
}

@test "a refusal can be expected, and then examined with jq" {
	verdict 0 'attr: {nonsense: 1}, expect: [{error: {stage: "request"}},
		{jq: "map(.record.where | values)", equals: ["/attr/nonsense"]}]' "2 passed"
}

@test "a malformed check is status 2, and says where and what to write" {
	verdict 2 'timeuot: 1' "where: /timeuot" 'did you mean "timeout"?'
	contains "$stderr" c.json timeuot
	verdict 2 'comand: ["true"]' 'did you mean "command"?'
	verdict 2 'requires: {kernal: ">=5"}' "where: /requires/kernal" 'did you mean "kernel"?'
	verdict 2 'requires: {kernel: "5.12"}' '">=5.12"'
	verdict 2 'requires: {kernel: ">=5."}' "where: /requires/kernel"
	verdict 2 'requires: {events: [1]}' "where: /requires/events/0"
	verdict 2 'expect: [{jq: "1", equal: 1}]' "where: /expect/0/equal" 'did you mean "equals"?'
	verdict 2 'expect: [{that: "E"}]' 'needs "jq" or "error"'
	verdict 2 'expect: [{jq: "true", error: {stage: "open"}}]' "two expectations"
	verdict 2 'expect: [{error: {}}]' "any error"
	verdict 2 'expect: [{error: {errno: "EINVALL"}}]' 'did you mean "EINVAL"?'
	verdict 2 'expect: {jq: "true"}' "an array"
	verdict 2 'timeout: 0' "above zero"
	verdict 2 'status: 256' "where: /status"
	verdict 2 'user: "no-such-user"' "where: /user"
	for key in output fields format by; do
		verdict 2 "$key: \"x\"" "takes no \"$key\""
	done
	verdict 2 'attr: {sample_perod: 1}' "where: /attr/sample_perod" sample_period
	verdict 2 'attr: {sample_perod: 1}, expect: [{error: {stage: "open"}}]' "malformed"
}

@test "a bad file or a crashed run does not stop the others" {
	mkdir -p dir/below
	echo '{"title": ' >dir/1.json
	: >dir/2.json
	check_file dir/3.json 'command: ["sh", "-c", "kill -KILL $PPID"]'
	check_file dir/4.json 'command: ["sh", "-c", "kill -KILL 0"]'
	check_file dir/below/5.json
	echo "not a check" >dir/README
	run -2 --separate-stderr perf2json check dir
	equal "$(points | cut -d- -f1 | xargs)" "not ok 1 not ok 2 not ok 3 not ok 4 ok 5 1..5"
	contains "$output" "killed by signal 9"
}

@test "a file may hold several checks, one after another or in an array" {
	check_file c.json
	cat c.json c.json >two.json
	jq -s . two.json >array.json
	run -0 perf2json check two.json array.json <(cat c.json)
	contains "$output" "5 passed"
}

@test "no check, no such file and no jq are one message each, and nothing runs" {
	check_file c.json 'command: ["touch", "ran"]'
	mkdir empty
	run -2 perf2json check
	run -2 perf2json check c.json empty
	contains "$output" "no checks in empty"
	run -2 perf2json check c.json missing.json
	contains "$output" missing.json
	run -3 --separate-stderr env PATH=empty "$BUILD/perf2json" check c.json c.json
	equal "$output" ""
	equal "$(grep -c "need jq" <<<"$stderr")" 1
	[[ ! -e ran ]]
}

@test "no text in a check or from its command can forge TAP" {
	verdict 1 'title: "a # TODO\nok 2", expect: [{that: "b \\# SKIP", jq: "true"}],
		command: ["sh", "-c", "printf \"\\nok 3\\nBail out!\\n\\377\"; exit 1"]'
	equal "$(grep -v '^#' <<<"$output")" 'TAP version 13
not ok 1 - a \# TODO ok 2: b \\\# SKIP
1..1'
	iconv -f UTF-8 -t UTF-8 <<<"$output" >/dev/null
}

@test "what steers a terminal is escaped as in --text, and the command to rerun still works" {
	local bad='\u009b\u0085\u202e\u2066\u001b' shown='\xc2\x9b\xc2\x85\xe2\x80\xae\xe2\x81\xa6\x1b'
	verdict 1 "title: \"é$bad\", tags: {t: \"$bad\"},
		expect: [{that: \"$bad\", jq: \"first.tags.t + \\\"\\u202e\\\" | explode\", equals: \"\\u202e\"}]" \
		"not ok 1 - é$shown: $shown" 'expected: "\xe2\x80\xae"'
	equal "$(LC_ALL=C tr -d '\n -~' <<<"$output")" é
	equal "$(sh -c "$(sed -n 's/^# *rerun: //p' <<<"$output")" 2>/dev/null)" '[155,133,8238,8294,27,8238]'
}

@test "a query is compiled by itself, so one that is only a fragment fails" {
	verdict 0 'expect: [{jq: "1 # a comment", equals: 1}, {jq: "def f: 2; f", equals: 2}]'
	verdict 1 'expect: [{jq: "true elif false then false"}]' "syntax error" "at fault: the check"
	verdict 1 'expect: [{jq: "true) | (true"}]'
	verdict 1 'expect: [{jq: "true] + [empty"}]'
	verdict 1 'expect: [{jq: "input | true"}, {jq: "halt"}, {jq: "true"}]' "ok 3" "1 passed, 2 failed"
}

@test "a run or a query that takes too long fails, and the next check runs" {
	check_file 1.json 'timeout: "200ms", command: ["sh", "-c", "trap \"\" TERM; sleep 600"]'
	check_file 2.json 'timeout: 5, expect: [{jq: "until(false; .)"}]'
	check_file 3.json
	run -1 perf2json check .
	contains "$output" "the run timed out after 0.2 s" "jq timed out after 5 s" "ok 3 - T (./3.json): E"
}

@test "the time limit ends any step, and the run still says how far it got" {
	verdict 1 'timeout: "500ms", command: null, expect: [], attr: {config: "dummy", exclude_kernel: true, sample_period: 1},
		steps: [{do: "id"}, {}, {do: "id", expect: {ret: 0}}], matrix: {"/command": [null], "/steps/1": [
			{do: "sleep", value: "1h"}, {do: "poll", timeout: "1h"}, {do: "work", run: "threads 2 await never"}]}' \
		"0 passed, 3 failed" "stopped after 1 of its 3 steps"
	equal "$(grep -c 'got: the run timed out after 0.5 s' <<<"$output")" 3
}

@test "a daemon does not outlive its check" {
	verdict 0 'command: ["sh", "-c", "'"$DAEMON"'"]'
	is_gone daemon
}

@test "nothing outlives perf2json check, even if that is killed" {
	check_file c.json 'timeout: "10m", command: ["sh", "-c", "'"$DAEMON"'; sleep 600"]'
	background perf2json check c.json
	local checker=$!
	wait_for test -e daemon
	kill -KILL $checker
	wait_for is_gone daemon
}

@test "children that perf2json check was born with are left alone" {
	check_file c.json
	sh -c '(perf2json-workload await go ready alive >/dev/null 2>&1 3>&- </dev/null; :) & exec perf2json check c.json' >out
	contains "$(<out)" "1 passed, 0 failed"
	touch go
	wait_for test -e alive
}

@test "an unmet requirement skips each expectation, with the reason" {
	local release series
	release=$(uname -r)
	series=$(grep -oE '^[0-9]+\.[0-9]+' <<<"$release")
	verdict 0 'requires: {kernel: ">=99.1"}, expect: [{that: "a", jq: "false"}, {that: "b", jq: "false"}]' \
		"ok 1 - T: a # SKIP needs kernel >=99.1, not $release" "0 passed, 0 failed, 2 skipped"
	verdict 0 "requires: {kernel: \">$series\"}" SKIP
	verdict 0 "requires: {kernel: \">=2.6.31 <$series\"}" SKIP
	verdict 0 'requires: {arch: ["vax", "pdp11"]}' "SKIP needs arch vax or pdp11, not $(uname -m)"
	verdict 0 'requires: {events: ["dummy:u", "no-such-event"]}' "SKIP needs the event no-such-event"
	verdict 0 'requires: {cpus: 99999}' "SKIP needs 99999 CPUs, not $(getconf _NPROCESSORS_ONLN)"
	verdict 0 'requires: {paranoid: "<-1"}' "SKIP needs perf_event_paranoid<-1"
	verdict 0 'requires: {sysctl: {"kernel.pid_max": "<2"}}' \
		"SKIP needs kernel.pid_max<2, not $(</proc/sys/kernel/pid_max)"
	verdict 0 'requires: {sysctl: {"kernel.pid_max": ">2", "no.such": 1}}' "SKIP needs no.such=1, not none"
	verdict 2 'requires: {sysctl: {"kernel/pid_max": 1}}' "where: /requires/sysctl/kernel~1pid_max"
	verdict 2 'requires: {pmu: true}' "any|emulated"
	verdict 0 "requires: {kernel: \">=2.6.100, <=$series\", arch: \"$(uname -m)\", events: [\"dummy:u\"],
		cpus: $(getconf _NPROCESSORS_ONLN), paranoid: $(</proc/sys/kernel/perf_event_paranoid)}" "1 passed"
}

@test "the checks of the PMU skip with the reason where there is none" {
	need_no_counters
	run -0 perf2json check "$ROOT/samples/checks/pmu"
	equal "$(sed -n 's/^ok .* # SKIP //p' <<<"$output" | uniq)" "needs a hardware PMU, and this machine has none"
	contains "$output" "0 passed, 0 failed"
}

@test "a misspelt requirement is a skip, with the nearest name and one warning" {
	check_file c.json 'requires: {events: ["page-fault"]}'
	run -0 --separate-stderr perf2json check c.json c.json
	contains "$output" 'SKIP needs the event page-fault' 'did you mean "page-faults"?' "2 skipped"
	contains "$stderr" "warning: c.json" 'did you mean "page-faults"?'
	equal "$(grep -c warning <<<"$stderr")" 1
	run -0 --separate-stderr perf2json check -q c.json
	equal "$stderr" ""

	# An event that the kernel refuses is no misspelling, and does not hide one.
	verdict 0 'requires: {events: ["software/config=999/u"]}' SKIP
	equal "$stderr" ""
	verdict 0 'requires: {events: ["software/config=999/u", "dumy"]}' SKIP
	contains "$stderr" 'did you mean "dummy"?'
}

@test "a required event is tried on the check's own command" {
	need_root
	verdict 0 'requires: {events: ["mem:workload_global/8:w"]}, command: ["perf2json-workload", "write", "1"]' \
		"1 passed"
	verdict 1 'requires: {events: ["dummy:u"]}, command: ["no-such-program"]' "1 failed"
}

@test "user may be a uid, as a number or a string" {
	need_root
	need_paranoid_2
	local command='command: ["sh", "-c", "test $(id -u) = 4321"]'
	verdict 0 "user: 4321, $command" "1 passed"
	verdict 0 "user: \"4321\", $command" "1 passed"
	verdict 2 "user: -1" "where: /user"
}

@test "an ordinary user skips what needs root" {
	check_file 1.json 'requires: {root: true}'
	check_file 2.json 'user: "root"'
	run -0 as_user perf2json check 1.json 2.json
	contains "$output" "(1.json): E # SKIP needs root" "(2.json): E # SKIP needs root, to run as root"
}

@test "user drops every privilege, from a private directory, and cleans up" {
	need_root
	need_paranoid_2
	umask 077
	mkdir private
	cp "$BUILD/perf2json" "$(command -v perf2json-workload)" private
	cd private
	check_file c.json 'user: "nobody", event: "syscalls:sys_enter_lse*", attr: {},
		command: ["sh", "-c", "perf2json-workload calls 2; id -u; id -G; grep CapEff /proc/self/status; command -v perf2json"],
		expect: [{jq: "map(.sample.raw | select(.fd == 4294967295).offset)", equals: [0, 1]}]'
	run -0 env PATH=/usr/bin:/bin ./perf2json check c.json

	# A failure shows the command's output.
	jq '.status = 1' c.json >d.json
	run -1 env PATH=/usr/bin:/bin ./perf2json check d.json
	equal "$(grep -c " 65534$" <<<"$output")" 2
	contains "$output" "CapEff: 0000000000000000" /perf2json-check.
	[[ ! -e $(grep -o '/[^ ]*/perf2json-check\.[^/]*' <<<"$output") ]]
}

@test "the workload is found beside perf2json, and in no build directory" {
	mkdir -p bin/build/release release
	check_file c.json 'command: ["perf2json-workload", "calls", "1"]'
	cp "$BUILD/perf2json" bin
	cp "$BUILD/perf2json-workload" bin/build/release
	cp "$BUILD/perf2json-workload" release
	run -1 env PATH=/usr/bin:/bin bin/perf2json check c.json
	ln -s build/release/perf2json-workload bin
	ln -s bin/perf2json link
	PATH=/usr/bin:/bin ./link check c.json
}

@test "the manual has every action of the workload, and every key of a check" {
	local name
	perf2json-workload --help | sed -n 's/^  \([a-z-]*\).*/\1/p' >names
	(($(wc -l <names) > 15))
	perf2json schema check | jq -r '.. | objects | select(.requires and .expect) |
		{title, requires, expect, todo, setup, user, timeout, status, allow_loss} |
		., (.. | .properties? | objects) | keys[]' >>names
	grep -qx paranoid names
	while read -r name; do
		grep -q "\`${name}[\` ]" "$ROOT/docs/checks.md" || fail "docs/checks.md lacks $name"
	done <names
}

@test "the workload refuses a bad list before its first action" {
	run -2 perf2json-workload ready file cals 1
	contains "$output" '"cals"'
	run -2 perf2json-workload ready file calls many
	contains "$output" '"many" is not a number from 0 up'
	run -2 perf2json-workload ready file calls
	contains "$output" '"calls" needs an argument'
	run -2 perf2json-workload ready file prctl on
	contains "$output" '"on" is neither enable nor disable'
	run -2 perf2json-workload ready file forks 4294967296 threads 4294967296
	contains "$output" '"threads" makes too many tasks'
	run -2 perf2json-workload ready file hold
	contains "$output" '"hold" is for the work step of a script'
	[[ ! -e file ]]
	run -7 perf2json-workload forks 2 threads 2 exit 7
}
