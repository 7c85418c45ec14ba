#!/usr/bin/env bats
# diff, on sides that need no guest.

load ../helpers
load ../recipes

# tracepoint DIR SYSTEM:EVENT "DECLARATION;OFFSET;SIZE;SIGNED"...
tracepoint() {
	local home=$1/events/${2/://} field declaration offset size signed
	mkdir -p "$home"
	{
		printf 'name: %s\nID: %d\nformat:\n' "${2#*:}" "$((RANDOM + 1))"
		for field in "unsigned short common_type;0;2;0" "${@:3}"; do
			IFS=';' read -r declaration offset size signed <<<"$field"
			printf '\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n' "$declaration" "$offset" "$size" "$signed"
		done
		printf '\nprint fmt: "%s"\n' "$1"
	} >"$home/format"
}

two_kernels() {
	tracepoint old a:same "char comm[16];8;16;1"
	tracepoint new a:same "char comm[TASK_COMM_LEN];8;16;0"
	tracepoint old a:changed "int kept;8;4;1" "int gone;12;4;1" "int grows;16;4;1" "int sign;20;4;1" "char name[8];24;8;1"
	tracepoint new a:changed "int kept;8;4;1" "int sign;12;4;0" "long grows;16;8;1" "char name[16];24;16;1" "int fresh;40;4;1"
	tracepoint old b:gone "int x;8;4;1"
	tracepoint new b:fresh "int y;8;4;1"
}

changes() {
	jq -r '"\(.change) \(.event) \(.field)"' out | paste -sd,
}

ALL="removed a:changed gone,retyped a:changed grows,moved a:changed sign,retyped a:changed sign,retyped a:changed name"
ALL+=",added a:changed fresh,added b:fresh null,removed b:gone null"

# explained JQ: a line of explain for each of 24 variants; JQ gives a variant's errno, or null.
explained() {
	jq -nc '{"/a": (0, 1), "/b": ("x", "y", "z"), "/attr": {c: (0, 1), d: (false, true)}} | {variant: ., events: []} +
		('"$1"' | if . then {error: {stage: "open", errno: ., event: "e", message: "\(now)"}} else {} end)'
}

@test "each change of a layout is a line, and ids, print_fmt and a text's sign are none" {
	two_kernels
	trace_exits 1 diff old new
	equal "$(changes)" "$ALL"
	equal "$(sed -n 3p out)" '{"event":"a:changed","field":"sign","change":"moved","old":{"type":"int","offset":20,"size":4,"signed":true},"new":{"type":"int","offset":12,"size":4,"signed":false}}'
	equal "$(tail -n 1 out)" '{"event":"b:gone","field":null,"change":"removed","old":{"fields":["common_type","x"]},"new":null}'
	trace diff old new a:same
	equal "$(cat out err)" ""
	trace_exits 1 diff --text old new
	contains "$(<out)" "moved    a:changed sign: offset 20 -> 12" "removed  b:gone" \
		"retyped  a:changed grows: int (size 4, signed) -> long (size 8, signed)"
}

@test "saved lines stand for their kernel, however they were saved" {
	two_kernels
	perf2json describe --tracefs old '*:*' >old.jsonl
	perf2json describe --brief --tracefs new '*:*' >new.jsonl
	query new.jsonl 'all(has("print_fmt") | not)' true
	{ printf '\xef\xbb\xbf' && jq . old.jsonl | sed 's/$/\r/'; } >edited.json
	sed 's/"json":"number"/&,"names":{"TOP":18446744073709551615}/' old.jsonl >wide.jsonl
	for side in old.jsonl edited.json wide.jsonl <(cat old.jsonl) -; do
		trace_exits 1 diff "$side" new.jsonl <old.jsonl
		equal "$(changes)" "$ALL"
	done
	trace diff old.jsonl old
}

@test "events and --fields select what a program relies on, and a name that neither side has is refused" {
	two_kernels
	trace diff old new a:changed --fields kept
	trace_exits 1 diff old new a/changed 'fr*' --fields kept,raw.gone
	equal "$(changes)" "removed a:changed gone,added b:fresh null"
	trace_exits 1 diff old new --fields x
	equal "$(changes)" "removed b:gone null"
	trace_exits 2 diff old new a:chnged
	contains "$(<err)" 'neither side has a tracepoint "a:chnged"' a:changed
	trace_exits 2 diff old new a:changed --fields kpet
	contains "$(<err)" 'a field "kpet"' kept
}

@test "trouble is never the status of a difference" {
	two_kernels
	perf2json describe --tracefs old '*:*' >old.jsonl
	head -c -20 old.jsonl >cut.jsonl
	jq -c '.kernel = ("1", "2")' old.jsonl >both.jsonl
	explained null >answers.jsonl
	head -n 3 answers.jsonl >few.jsonl
	jq -c 'del(.fields[0].size)' old.jsonl >keyless.jsonl
	jq -c '., .fields[0].size = 1' old.jsonl >twice.jsonl
	echo '{"type": "PERF_RECORD_SAMPLE"}' >records.jsonl
	echo '{"event": "dummy", "user": 1}' >user.json
	echo text >notes
	: >empty
	cp -r old damaged
	echo nonsense >damaged/events/a/same/format
	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086
		trace_exits 2 diff $words
		contains "$(<err)" "$message"
		equal "$(<out)" ""
	done <<-'END'
		old|needs two sides
		old missing|missing
		old empty|empty has no lines
		old notes|a saved tracefs
		old cut.jsonl|cut.jsonl, line 3: not JSON
		old both.jsonl|more than one kernel
		old keyless.jsonl|lacks a key that describe prints
		old twice.jsonl|has a second layout
		records.jsonl records.jsonl|records, and no answers
		running running -f user.json|cannot apply a check's "user"
		old damaged|damaged: a:same
		old answers.jsonl|add -f REQUEST
		answers.jsonl old.jsonl|not a line of explain
		answers.jsonl few.jsonl|few.jsonl has no whole answer
		answers.jsonl answers.jsonl a:same|select layouts
		old running -f notes|cannot answer a request
	END
	run perf2json diff old new
	equal "$status" 1
	run sh -c 'perf2json diff old new >/dev/full'
	equal "$status" 2
}

@test "the running kernel has the layouts that describe saved" {
	need_root
	perf2json describe sched:sched_switch | jq -c '(.fields[] | select(.name == "next_pid")).offset += 4' >saved
	trace_exits 1 diff saved running sched:sched_switch
	equal "$(changes)" "moved sched:sched_switch next_pid"
}

@test "variants that differ for one reason are one line, with only the keys that matter" {
	explained 'if .["/a"] == 1 then "E2BIG" elif .["/b"] == "z" and .["/attr"].d then "EINVAL" else null end' >old
	explained null >new
	trace_exits 1 diff old new
	equal "$(jq -c '[.variant, .variants, .old.error.errno, .new.error]' out)" \
		'[{"/a":0,"/b":"z","/attr/d":true},2,"EINVAL",null]
[{"/a":1},12,"E2BIG",null]'
	trace_exits 1 diff --text old new
	contains "$(<out)" "12 variants /a=1: E2BIG at open -> opens"
	trace diff old <(tac old | jq -c 'if .error then .error.message = "other" else . end')
}

@test "a second fault in a few variants does not split a line" {
	explained 'if .["/a"] == 1 or .["/b"] == "z" then "EINVAL" else null end' >old
	explained 'if .["/b"] == "z" then "EINVAL" else null end' >new
	trace_exits 1 diff old new
	query out 'map([.variant, .variants])' '[[{"/a":1},8]]'
}

@test "on random answers, a line names only variants that differ, and the lines count every difference" {
	for seed in 1 2 3 4 5; do
		explained "(tojson | explode | reduce .[] as \$c ($seed; (. * 31 + \$c) % 1009) | [null, null, \"EPERM\", \"EINVAL\"][. % 4])" >old
		explained null >new
		trace_exits 1 diff old new
		jq -en --slurpfile old old --slurpfile lines out '
			($old | map({errno: .error.errno} + .variant + {"/attr/c": .variant["/attr"].c, "/attr/d": .variant["/attr"].d})) as $rows |
			def names($row): .variant | to_entries | all($row[.key] == .value);
			($lines | map(.variants) | add) == ($rows | map(select(.errno)) | length) and
			all($rows[]; . as $row | [$lines[] | select(names($row)) | .old.error.errno] |
				if $row.errno then index($row.errno) else . == [] end) and
			all($lines[]; . as $line | [$rows[] as $row | select(names($row)) | $row.errno == $line.old.error.errno] |
				2 * (map(select(.)) | length) > length)'
	done
}

@test "the running kernel answers a request, whatever output that asks for" {
	echo '{"attr": {"config": "page-faults", "sample_period": 1, "exclude_kernel": true}, "command": ["true"],
		"matrix": {"/attr/sample_type": ["IP", "REGS_USER"], "/attr/mmap": [false, true]}}' >request.json
	perf2json explain -q -f request.json >saved
	trace diff saved running -f request.json
	jq '.output = "made" | .text = true' request.json >text.json
	trace_exits 1 diff <(jq -c 'del(.error)' saved) running -f text.json
	equal "$(<out)" '{"variant":{"/attr/sample_type":"REGS_USER"},"variants":2,"old":{"error":null,"steps":[]},"new":{"error":{"stage":"open","errno":"EINVAL"},"steps":[]}}'
	[[ ! -e made ]]
	trace_exits 2 diff running running -f - <<<'{"attr": {"confg": 1}}'
	contains "$(<err)" confg
}

@test "a script's answers are its steps' errno and unmet" {
	echo '{"attr": {"config": "page-faults", "exclude_kernel": true},
		"steps": [{"do": "read"}, {"do": "period", "value": 5, "expect": {"errno": null}}]}' >script.json
	run perf2json --meta -f script.json -o saved
	trace diff saved running -f script.json
	trace_exits 1 diff <(jq -c 'select(.type != "PERF2JSON_ERROR") | del(.record.errno, .record.unmet)' saved
		echo '{"type": "PERF2JSON_SUMMARY"}') running -f script.json
	equal "$(jq -c '[.old.steps, .new.steps]' out)" \
		'[[{"step":1,"do":"period","errno":null,"unmet":false}],[{"step":1,"do":"period","errno":"EINVAL","unmet":true}]]'
	trace_exits 2 diff <(perf2json explain -f script.json) running -f script.json
	contains "$(<err)" "the other those of a run"
}

# changed FILTER: the text of diff between `saved` and a copy in which jq's FILTER changed each step.
changed() {
	trace_exits 1 diff --text saved <(jq -c "if .record.do then .record |= ($1) else . end" saved)
}

@test "a step in a repeat or a handler has its own answer, which an earlier errno does not hide" {
	echo '{"attr": {"config": "page-faults", "sample_period": 1, "exclude_kernel": true, "disabled": true},
		"steps": [{"do": "repeat", "times": 3, "steps": [
				{"do": "period", "value": 0, "expect": {}},
				{"do": "repeat", "times": 1, "steps": [{"do": "disable"}]}]},
			{"do": "signal", "handler": [{"do": "period", "value": 0, "expect": {}}, {"do": "id"}]},
			{"do": "refresh", "value": 1}, {"do": "work", "run": "touch 1"}]}' >script.json
	trace --meta -f script.json -o saved
	trace diff saved running -f script.json
	changed 'if .do == "disable" then .errno = "EPERM" else . end'
	equal "$(<out)" "1 variant: step 0.1.0 (disable) works -> step 0.1.0 (disable) EPERM"
	changed 'if .do == "id" then .unmet = true else . end'
	equal "$(<out)" "1 variant: step 1.1 (id) works -> step 1.1 (id) works, unmet"
	changed 'select(.do != "id")'
	equal "$(<out)" "1 variant: step 1.1 (id) works -> not run"
	changed 'if .inner == [0] and .round == 2 then del(.errno) else . end'
	equal "$(<out)" "1 variant: step 0.0 (period) EINVAL -> step 0.0 (period) EINVAL; step 0.0 (period, round 2) works"
}

# fails_from KEY N LINES [MEMBERS]: a repeat whose step has LINES lines, and fails once KEY is N.
fails_from() {
	jq -nc "(range($3) | {step: 0, inner: [0], do: \"open\", $1: ., errno: (if . >= $2 then \"ENOSPC\" else null end)}),
		{step: 0, do: \"repeat\", ${4-}} | {type: \"PERF2JSON_STEP\", record: .}"
	echo '{"type": "PERF2JSON_SUMMARY"}'
}

@test "the round, copy or CPU in which a step first fails is compared, but not a round under until" {
	local key
	for key in round copy cpu; do
		trace diff <(fails_from $key 4 8) <(fails_from $key 4 9)
		trace_exits 1 diff <(fails_from $key 4 8) <(fails_from $key 6 8)
		equal "$(jq -c "[.old, .new | .steps[1] | .inner, .$key, .errno]" out)" '[[0],4,"ENOSPC",[0],6,"ENOSPC"]'
	done
	trace diff <(fails_from round 4 5 "matched: true") <(fails_from round 6 7 "matched: true")
	trace_exits 1 diff <(fails_from round 4 5 "matched: true") <(fails_from round 9 7 "matched: false")
}

@test "the manual's CI job fails when a field that it names has moved, and only then" {
	need_root
	export PAGE=diff.md KERNEL=running
	recipe "A CI job" 1
	recipe "A CI job" 2
	cp layouts.jsonl saved
	jq -c '(.fields[] | select(.name == "next_prio")).offset += 4' saved >layouts.jsonl
	recipe "A CI job" 2
	jq -c '(.fields[] | select(.name == "next_pid")).offset += 4' saved >layouts.jsonl
	run recipe "A CI job" 2
	equal "$status" 1
	contains "$(<out)" "moved    sched:sched_switch next_pid"
}
