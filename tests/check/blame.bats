#!/usr/bin/env bats
# Whose fault a failure is, and how TAP, KTAP and the exit status say so.
# shellcheck disable=SC2016,SC2154 # jq has its own variables; run sets $stderr

load ../helpers
load check

# bisects STATUS MEMBERS
bisects() {
	check_file c.json "$2"
	run perf2json check --bisect c.json
	equal "$status" "$1" || fail "$2" "$output"
}

@test "an expectation that no kernel could meet is malformed" {
	local step
	for step in 'id", expect: {errno: "EINVL"}' 'id", expect: {errno: 22}' 'id", expect: {ret: {mni: 1}}' \
		'id", expect: {ret: {min: 1, mxa: 2}}' 'id", expect: {ret: "0"}' 'id", expect: {ret: 0.5}' \
		'id", expect: {ret: true}' 'id", expect: {read: {value: 1}}' 'id", expect: {unmet: true}' \
		'id", expect: {errno: {one_of: []}}' 'id", expect: {one_of: [{errno: "einval"}]}' \
		'read", expect: {read: 5}' 'read", expect: {read: {values: {value: 1}}}' \
		'poll", expect: {revents: ["IN"]}' 'page", expect: {page: {data_haed: null}}' \
		'page", expect: {page: {cap_user_time: 1}}'; do
		verdict 2 "steps: [{do: \"$step}]" "where: /steps/0/expect/" "at fault: the check"
	done
	verdict 2 'expect: [{error: {stage: "OPEN"}}]' 'did you mean "open"?'
}

@test "one_of matches any of its choices, and nothing else" {
	verdict 1 'expect: [], steps: [{do: "id", expect: {errno: {one_of: ["EINVAL", null]}}},
		{do: "period", value: 0, expect: {one_of: [{ret: 0}, {errno: "EINVAL"}]}},
		{do: "id", expect: {ret: {one_of: [-1, {min: 1}]}}}]' "not ok 3" "2 passed, 1 failed"
}

@test "an expect that matches anything is no point" {
	verdict 1 'expect: [], steps: [{do: "id", expect: {}}, {do: "id", expect: {ret: {}}},
		{do: "id", expect: {one_of: [{ret: 1}, {}]}}]' "the check has no expectation"
	verdict 0 'steps: [{do: "period", value: 0, expect: {}}]' "1..1"
}

@test "a wait that gets the status it expects holds" {
	local steps='command: ["false"], steps: [{do: "start"}, {do: "wait", expect: {status: 1}}]'
	verdict 0 "$steps" "2 passed"
	verdict 1 "$steps, status: 0" "got: command status 1"
}

@test "--bisect tells good, bad, untested and the check's own fault apart" {
	mkdir -p saved/events/sched
	bisects 0 ''
	bisects 1 'expect: [{jq: "false"}]'
	bisects 125 'requires: {kernel: "<2"}'
	bisects 125 'tracefs: "saved", attr: {config: "sched:sched_switch"}'
	contains "$output" "untested: " "not ok 1 - T: E"
	bisects 125 'attr: {type: "no_such_pmu"}'
	bisects 128 'attr: {config: "page-fault"}'
	bisects 128 'expect: [{jq: "false"}, {jq: "map("}]'
	bisects 128 'expect: []'
	bisects 128 'command: ["no-such-program"]'
	bisects 128 'command: ["./c.json"]'
	run -128 perf2json check --bisect missing.json
}

@test "a program that a shell cannot find, or a misspelt action, is the check's fault" {
	local missing='command: ["sh", "-c", "no-such-program"]'
	bisects 128 "$missing"
	bisects 128 "$missing"', steps: [{do: "start"}, {do: "wait", expect: {status: 0}}]'
	bisects 1 "$missing"', status: 127, expect: [{jq: "false"}]'
	bisects 128 'command: ["perf2json-workload", "cals", "1"]'
	bisects 1 'command: ["perf2json-workload", "exit", "2"]'
}

@test "a todo marks a known failure, on the kernels that it names" {
	verdict 0 'todo: "why", expect: [{that: "a", jq: "false"}, {that: "b", jq: "true"}]' \
		"not ok 1 - T: a # TODO why" "ok 2 - T: b # TODO why" "1 passed, 0 failed, 0 skipped, 1 known to fail"
	verdict 1 'expect: [{jq: "false", todo: {kernel: ">2", why: "new"}}, {jq: "null", todo: {kernel: "<2", why: "old"}}],
		steps: [{do: "id", expect: {ret: 1}, todo: "step"}]' "(id) # TODO step" "false # TODO new" "1 failed"
	verdict 1 'todo: "why", expect: [{jq: "map("}]' "at fault: the check"
	verdict 2 'todo: {kernel: ">2"}' 'a todo needs "why"'
	need_program prove
	check_file c.json 'todo: "why", expect: [{jq: "false"}]'
	prove --exec 'perf2json check' c.json
}

@test "--ktap prints each plan first, and exits with 4 if all was skipped" {
	check_file a.json 'expect: [{that: "# SKIP", jq: "true"}, {that: "known", jq: "false", todo: "why"}]'
	check_file b.json 'title: "U", requires: {guest: true}'
	check_file c.json 'title: "V", expect: [{jq: "false"}]'
	run -1 perf2json check --ktap a.json b.json c.json
	equal "$(grep -v '^ *#' <<<"$output")" "KTAP version 1
1..3
  KTAP version 1
  1..2
  ok 1 T: _ SKIP
  ok 2 T: known # XFAIL why
ok 1 a.json
  KTAP version 1
  1..1
  ok 1 U: E # SKIP needs a guest; add --kernel IMAGE
ok 2 b.json # SKIP
  KTAP version 1
  1..1
  not ok 1 V: false
not ok 3 c.json"
	run -4 perf2json check --ktap b.json
	run -0 perf2json check --ktap a.json b.json
}

@test "points have names of their own, whatever the order of the arguments" {
	check_file a.json 'expect: [{that: "E", jq: "true"}, {that: "E", jq: "1 == 1"}]'
	check_file b.json 'requires: {kernel: "<2"}'
	perf2json check a.json b.json | sed -n 's/^ok . - //p' | sort >one
	perf2json check b.json a.json | sed -n 's/^ok . - //p' | sort >other
	cmp one other
	equal "$(cut -d'#' -f1 one | xargs)" "T (a.json): E T (a.json): E (2) T (b.json): E"
}
