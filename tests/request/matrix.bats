#!/usr/bin/env bats
# "matrix": one request, many variants, in a run, in explain and in a check.

load ../helpers

FAULTS='attr: {config: "PERF_COUNT_SW_PAGE_FAULTS", sample_period: 1, exclude_kernel: true}'

# request MEMBERS: writes m.json, from the members of a jq object.
request() {
	jq -n "{$FAULTS} * {$1}" >m.json
}

# refused MEMBERS WHERE PART...: status 2, with nothing run.
refused() {
	request "command: [\"touch\", \"ran\"], $1"
	trace_exits 2 --meta -f m.json
	results '[length, .[0].record.where]' "[1,\"$2\"]"
	contains "$(<err)" "${@:3}"
	[[ ! -e ran ]]
}

@test "the last key changes fastest, and the objects of an array follow one another" {
	request 'command: ["true"], matrix: [{"/attr/sample_period": [1, 2], "/attr/wakeup_events": [3, 4, 5]},
		{"/attr/sample_period": [6]}, {}]'
	trace explain -f m.json
	query out 'map(.events[0].attr | [.sample_period, .wakeup_events // 0])' \
		'[[1,3],[1,4],[1,5],[2,3],[2,4],[2,5],[6,0],[1,0]]'
	query out 'map(.variant)[5:]' \
		'[{"/attr/sample_period":2,"/attr/wakeup_events":5},{"/attr/sample_period":6},{}]'
}

@test "a pointer makes missing objects, adds to arrays and takes escapes, and null removes" {
	request 'meta: true, command: ["sh", "-c", "echo $0 $* >>said", "a", "b"], matrix: [
		{"/tags/x~1y/~0": [1], "/command/-": ["c"], "/command/6": ["d"]},
		{"/command/3": [null], "/attr/sample_period": [null], "/tags/not/there": [null]}]'
	trace -f m.json
	equal "$(<said)" $'a b c d\nb'
	results 'map(select(.type == "PERF2JSON_START") | [.tags, .record.events[0].attr.sample_period // 0])' \
		'[[{"x/y":{"~":1}},1],[null,0]]'
}

@test "each variant is a whole run, with its own command, limit, START and SUMMARY, in one file" {
	echo stale >lines
	request 'output: "lines", meta: true, attr: {sample_type: "ADDR"},
		command: ["perf2json-workload", "touch", 0], matrix: [{"/command/2": [7, 30]}, {"/count": [2, 3]}]'
	trace -f m.json
	mv lines out
	results 'all(.variant)' true
	results 'map(.type | select(test("START|SUMMARY"))[10:]) | join(" ")' \
		'"START SUMMARY START SUMMARY START SUMMARY START SUMMARY"'
	results 'meta("START") | map(.pid) | unique | length' 4
	results 'meta("SUMMARY")[2:] | map(.samples)' '[2,3]'
	results 'map(select(.sample.addr // "" | startswith("0x00002000")).variant["/command/2"]) |
		group_by(.) | map([.[0], length])' '[[7,7],[30,30]]'
}

@test "a refused variant has its ERROR line without --meta, and the rest run with status 0" {
	request 'command: ["true"], matrix: {"/attr/sample_type": ["BRANCH_STACK", "IP"]},
		attr: {branch_sample_type: "ANY|USER"}'
	trace -f m.json
	results 'first | [.type, .record.errno, .variant]' \
		'["PERF2JSON_ERROR","EOPNOTSUPP",{"/attr/sample_type":"BRANCH_STACK"}]'
	results '.[1:] | map([.type, .variant[]]) | unique' '[["PERF_RECORD_SAMPLE","IP"]]'
	contains "$(<err)" "refused 1 of 2 variants"
	trace explain -f m.json
	query out 'map(.error.errno)' '["EOPNOTSUPP",null]'
}

@test "where the format has no ERROR line, stderr tells of the refusal" {
	request 'command: ["true"], format: "csv", fields: "event", count: 1, matrix: {"/attr/size": [1, null]}'
	trace -f m.json
	equal "$(<out)" 'event,variant
page-faults,"{""/attr/size"":null}"'
	contains "$(<err)" E2BIG 'variant {"/attr/size":1}'
}

@test "the variants of a CSV must all have its columns" {
	local change
	for change in '"/fields": ["event", "type"]' '"/tags/a": [1, null]' '"/tags": [{a: 1}, {b: 1}]'; do
		request "command: [\"true\"], format: \"csv\", fields: \"event\", matrix: {$change}"
		trace_exits 2 -f m.json
		contains "$(<err)" "CSV has one header"
		[[ ! -s out ]]
	done
}

@test "stderr has a warning once, with its first variant, and the lines have it each time" {
	request 'command: ["true"], meta: true, matrix: {"/interval": [null, "1s", "2s", "3s"]}'
	trace -f m.json
	results 'map(select(.type == "PERF2JSON_WARNING").variant[])' '["1s","2s","3s"]'
	equal "$(grep -c warning: err)" 1
	contains "$(<err)" 'warning: variant {"/interval":"1s"}: ' "2 warnings of later variants"
	trace explain -f m.json
	query out 'map(.warnings | length)' '[0,1,1,1]'
	equal "$(grep -c warning: err)" 1
}

@test "a tracepoint stays open from one variant to the next, in a run and in a check" {
	need_root
	# The process that holds it is the command's parent, or for a check the one above its keeper.
	cat >held <<-'EOF'
		pid=$PPID
		while [ "$pid" != "$1" ]; do last=$pid; pid=$(ps -o ppid= -p "$pid" | xargs); done
		ls -l "/proc/$last/fd" | grep -c perf_event >>counts
	EOF
	request 'attr: {config: "syscalls:sys_enter_lseek"}, command: ["sh", "held", "'$BASHPID'"],
		matrix: [{}, {"/attr/config": ["syscalls:sys_exit_lseek"]}, {}]'
	perf2json -f m.json >out
	equal "$(xargs <counts | awk '{ print $2 - $1, $3 - $1 }')" "1 2"
	rm counts
	jq '.expect = [{jq: "true"}]' m.json >c.json
	perf2json check c.json
	equal "$(xargs <counts)" "1 2 2"
}

@test "explain answers for each variant as it would for that request alone" {
	request 'command: ["true"], matrix: [{"/attr/inherit": [false, true], "/pages": [null, 4, null]},
		{"/command/0": ["no-such-program", "false", "false"]}, {"/exact": [true], "/attr/inherit": [true]}]'
	trace_exits 127 explain -f m.json
	query out 'map(.error.stage)[6:]' '["exec",null,null,"mmap"]'
	jq -c '.variant' out | while read -r variant; do
		jq --argjson variant "$variant" '.matrix = ($variant | map_values([.]))' m.json >alone.json
		perf2json explain -q -f alone.json 2>/dev/null || true
	done >alone
	equal "$(<alone)" "$(<out)"
}

@test "a script's variants each have a runner, and pointers reach its steps" {
	request 'attr: {sample_period: 0}, steps: [{do: "work", run: "touch 1"}, {do: "reset"}, {do: "work"}, {do: "read"}],
		matrix: {"/steps/2/run": ["touch 3", "touch 4"], "/steps/3/expect/read/value": [3, 4]}'
	trace_exits 1 -f m.json
	results 'map(select(.record.do == "read").record | [.read.value, .unmet])' '[[3,null],[3,true],[4,true],[4,null]]'
	run -1 perf2json check m.json
	contains "$output" 'ok 1 - m.json [/steps/2/run="touch 3"]: step 3 (read)' "2 passed, 2 failed"
}

@test "otherwise the status is the first that is not 0" {
	request 'meta: true, matrix: {"/command": [["true"], ["sh", "-c", "exit 7"], ["no-such-program"], ["false"]]}'
	trace_exits 7 -f m.json
	results 'meta("SUMMARY") | map(.status)' '[0,7,1]'
	contains "$(<err)" 'variant {"/command":["no-such-program"]}'
	request 'matrix: {"/command": [["no-such-program"], ["false"]]}'
	trace_exits 127 -f m.json
}

@test "a bad variant anywhere is status 2 before anything runs" {
	refused 'matrix: {"/attr/sample_type": ["IP", "IPP"]}' /attr/sample_type '{"/attr/sample_type":"IPP"}'
	trace_exits 2 -f m.json
	[[ ! -s out ]]
	trace_exits 2 explain -f m.json
	query out 'map([.variant[], .error.stage])' '[["IPP","request"]]'
	refused 'matrix: {"/attr/inherti": [true]}' /attr/inherti 'did you mean "inherit"?'
	request 'command: ["true"], matrix: [{}, {"/attr": [null], "/event": ["mem:no_such_variable/8:w"]}]'
	trace_exits 2 -f m.json
	[[ ! -s out ]]
}

@test "a bad matrix says where, and what to write" {
	refused 'matrix: {"attr.inherit": [true]}' /matrix/attr.inherit '"/attr/inherit"'
	refused 'matrix: {"/attr/inherit": true}' /matrix/~1attr~1inherit brackets
	refused 'matrix: [{}, {"/pages": []}]' /matrix/1/~1pages "no value to try"
	refused 'matrix: []' /matrix empty
	refused 'matrix: 1' /matrix "an object"
	refused 'matrix: {"/a~b": [1]}' /matrix/~1a~0b "stray ~"
	refused 'matrix: {"/matrix/x": [1]}' /matrix/~1matrix~1x itself
	refused 'matrix: {"/command/3": ["x"]}' /matrix/~1command~13 "has 2 elements"
	refused 'matrix: {"/attr/config/x": [1]}' /matrix/~1attr~1config~1x "not "
	refused 'matrix: {"/output": ["a", "b"]}' /matrix/~1output "one output"
	refused 'matrix: {("/a" * 65): [1]}' "/matrix/$(printf '~1a%.0s' {1..65})" "more than 64 keys"
	refused 'matrix: {"/meta": [true, false]}' /matrix/~1meta "command line"
}

@test "the limit is 1,000,000 variants, even if their number would overflow" {
	refused 'matrix: [{"/tags/a": [range(1000)], "/tags/b": [range(1000)]}, {}]' /matrix/1 "more than 1000000"
	refused 'matrix: ([range(64) | {"/tags/\(.)": [0, 1]}] | add)' /matrix "more than 1000000"
}

@test "a signal ends the matrix, and not just one variant" {
	request 'command: ["sleep", "600"], matrix: {"/tags/n": [1, 2, 3]}'
	start -f m.json
	# shellcheck disable=SC2154 # start sets it
	kill -TERM "$tracer"
	finish
	results '[(map(.variant[]) | unique), last.type]' '[[1],"PERF2JSON_SUMMARY"]'
	contains "$(<err)" "stopped after 1 of 3 variants"
}

@test "so does a reader that leaves" {
	request 'command: ["sh", "-c", "echo >>ran; perf2json-workload await left"], meta: true,
		matrix: {"/tags/n": [range(50)]}'
	perf2json -f m.json | { head -n 1 >out; exec <&-; touch left; }
	results 'map(.type)' '["PERF2JSON_START"]'
	[[ ! -e ran ]] || (($(wc -l <ran) <= 2))
}

@test "a check gives each variant its own points, requirements and \$variant" {
	request 'title: "T", attr: {sample_type: "ADDR"}, command: ["perf2json-workload", "touch", 0],
		expect: [{that: "E", jq: "map(.sample.addr | strings | select(startswith(\"0x00002000\"))) |
			length == $variant[\"/command/2\"]"}],
		matrix: [{"/command/2": [3, 5]},
			{"/title": ["U"], "/requires/kernel": ["<2"]},
			{"/attr/size": [1], "/expect/0": [{error: {errno: "E2BIG"}}]},
			{"/attr/size": [1]}]'
	run -1 perf2json check m.json
	equal "$(grep -v '^#' <<<"$output" | sed 's/, not .*//')" 'TAP version 13
ok 1 - T [/command/2=3]: E
ok 2 - T [/command/2=5]: E
ok 3 - U: E # SKIP needs kernel <2
ok 4 - T [/attr/size=1]: it is refused
not ok 5 - T [/attr/size=1]: E
1..5' || fail "$output"
	contains "$output" 'variant: {"/attr/size":1}' "got: E2BIG at stage open"
}

@test "the command to rerun a variant has its values" {
	request 'command: ["true"], expect: [{jq: "[$variant[], first.record.events[0].attr.sample_period]"}],
		matrix: {"/attr/sample_period": [9]}'
	run -1 perf2json check m.json
	equal "$(sh -c "$(sed -n 's/^# *rerun: //p' <<<"$output")" 2>/dev/null)" '[9,9]'
}

@test "a check with a malformed variant is one failed point, and none of it runs" {
	request 'command: ["touch", "ran"], expect: [{jq: "true"}], matrix: {"/timeout": [1, 0, 0]}'
	run -2 perf2json check m.json
	contains "$output" "where: /timeout" "0 passed, 1 failed"
	[[ ! -e ran ]]
}
