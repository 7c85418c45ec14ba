#!/usr/bin/env bats
# A check's file: how it is found and read, its queries, its command and its setup.
# shellcheck disable=SC2016,SC2154 # jq and sh have their own variables; run sets $stderr

load ../helpers
load check

@test "comments, trailing commas and #! are read, and leave strings and positions alone" {
	cat >c.json <<-'END'
		#!/usr/bin/env -S perf2json check
		{"event": "dummy:u", // it's a "comment {
		 "command": ["true", /* é, ] */ ], "tags": {"t": "// /* ,] \" ,}",},
		 "expect": [{"jq": "first.tags.t | length", "equals": 13, /* last */ },],
		} // the end
	END
	chmod +x c.json
	run -0 ./c.json
	contains "$output" "1 passed"
	run -2 perf2json <<<'/* é */ {"event": dummy}'
	contains "$output" "line 1, column 19"
	run -2 perf2json <<<'{"events": [,]}'
	run -2 perf2json <<<'{"events": ["dummy",,]}'
	run -2 perf2json <<<'{"event": "dummy"} /* open'
	contains "$output" "a comment is never closed"
}

@test "a directory's checks are all run, or named in a warning" {
	mkdir dir other
	check_file dir/A.JSON
	check_file dir/b.jsonc
	check_file dir/c.json.txt
	echo '{"type": "PERF_RECORD_SAMPLE"}' >dir/lines.jsonl
	ln -s ../other dir/link
	run -0 --separate-stderr perf2json check dir
	contains "$output" "2 passed"
	contains "$stderr" "dir/c.json.txt looks like a check" "dir/link is a link"
	equal "$(grep -c warning <<<"$stderr")" 2
}

@test "a run and explain take a check's file, with every key of a check" {
	check_file c.json 'requires: {}, todo: "why", timeout: 5, status: 0, allow_loss: true, user: 0, setup: {},
		matrix: {"/title": ["a", "b"], "/expect/0/jq": ["true"]}'
	equal "$(jq -c 'keys - ["attr", "command", "matrix"]' c.json)" "$(jq -nc --slurpfile c <(perf2json schema check) \
		--slurpfile r <(perf2json schema request) '[$c[0], $r[0] | .anyOf[0].properties | keys] | .[0] - .[1]')"
	run -0 --separate-stderr perf2json --meta -f c.json
	equal "$(grep -c PERF2JSON_SUMMARY <<<"$output")" 2
	contains "$stderr" 'applies "user" and "setup"'
	perf2json explain -f c.json

	check_file c.json 'requires: {guest: true}'
	run -2 perf2json -f c.json
	contains "$output" "only in a guest"
	perf2json explain -f c.json
	run -2 perf2json < <(cat c.json c.json)
	contains "$output" "a run takes one check"
	run -2 perf2json <<<'{"event": "dummy:u", "timeout": 1}'
}

@test "a relative command is looked for beside the check first" {
	mkdir dir
	printf '#!/bin/sh\nexit 7\n' >dir/true
	chmod +x dir/true
	check_file dir/a.json 'status: 7'
	check_file dir/b.json 'status: 7, command: ["./true"]'
	check_file dir/c.json 'status: 1, command: ["false"]'
	perf2json check dir
	run -7 perf2json -f dir/b.json
}

@test "one jq answers the queries of every check, the module's too" {
	mkdir bin
	printf '#!/bin/sh\necho >>starts\nexec %s "$@"\n' "$(type -P jq)" >bin/jq
	chmod +x bin/jq
	check_file a.json 'matrix: {"/tags": [{a: "1"}, {a: "2"}]}, expect: [{jq: "first.tags == $variant[\"/tags\"]"},
		{jq: "def f: \"\\(\")\" | length)]\"; f # (", equals: "1]"}]'
	check_file b.json 'expect: [{jq: "include \"perf2json\"; \"ff\" | hex_to_number", equals: 255}, {jq: "false"}]'
	PATH=$PWD/bin:$PATH run -1 perf2json check a.json b.json
	contains "$output" "5 passed, 1 failed"
	equal "$(wc -l <starts)" 1
}

@test "no query's text changes the meaning of another" {
	verdict 1 'expect: [{jq: "true) or (false"}, {jq: "def g: true; g"}, {jq: "g"}, {jq: "\"open"}, {jq: "\" | true"},
		{jq: "include \"perf2json\"; true"}, {jq: "1 | as_number == 1"}, {jq: "if true then true"}, {jq: "true else true end"},
		{jq: "true"}]'
	equal "$(points | sed -n 's/^ok \([0-9]*\).*/\1/p' | xargs)" "2 6 10"
	equal "$(grep -c "at fault: the check" <<<"$output")" 7
}

@test "a query may import the module, or include one beside the check" {
	mkdir dir
	echo 'def five: 5;' >dir/own.jq
	check_file dir/c.json 'expect: [{jq: "include \"own\"; import \"perf2json\" as p; [five, (\"a\" | p::hex_to_number)]"}]'
	run -1 perf2json check dir
	contains "$output" "got: [5,10]"
	equal "$(sh -c "$(sed -n 's/^# *rerun: //p' <<<"$output")")" "[5,10]"
}

@test "setup gives the run its limits, and a sysctl only in a guest" {
	verdict 0 'setup: {rlimit: {RLIMIT_NOFILE: 99, memlock: "64K"}},
		command: ["bash", "-c", "[ $(ulimit -Hn),$(ulimit -l) = 99,64 ]"]' "1 passed"
	verdict 0 'setup: {sysctl: {"kernel.no_such_thing": 1}}' "SKIP needs a guest"
	verdict 2 'setup: {rlimit: {nofiles: 1}}' 'did you mean "nofile"?'
	verdict 2 'setup: {capabilities: ["CAP_PERFMOM"]}' 'did you mean "perfmon"?'
	verdict 2 'setup: {sysctl: {"../x": 1}}' "no sysctl's name"
}

@test "setup leaves the run exactly its capabilities, and so does the command to rerun it" {
	need_root
	local user
	for user in root nobody; do
		verdict 1 "user: \"$user\""', setup: {capabilities: ["CAP_PERFMON", "kill"], rlimit: {core: "unlimited"}},
			attr: {config: "dummy"}, command: ["grep", "CapEff", "/proc/self/status"], status: 9' "0000004000000020"
	done
	verdict 1 'setup: {capabilities: ["kill"]}, command: ["grep", "CapEff", "/proc/self/status"], status: 9'
	contains "$(sh -c "$(sed -n 's/^# *rerun: //p' <<<"$output")" 2>&1)" 0000000000000020
	run -0 as_user perf2json check c.json
	contains "$output" "SKIP needs root"
}
