#!/usr/bin/env bats
# The schemas, under a real validator. tests/run-passes puts this suite last, so that it
# also gets the lines that the other suites have kept.

load ../helpers

setup_file() {
	need_program jsonschema
	for name in request output check; do
		perf2json schema $name >"$BATS_FILE_TMPDIR/$name.json"
	done
}

# validate SCHEMA FILE...
validate() {
	local file instances=()
	for file in "${@:2}"; do instances+=(-i "$file"); done
	PYTHONWARNINGS=ignore jsonschema --validator Draft202012Validator "${instances[@]}" \
		--error-format $'breaks the schema: {error.message}: {error.instance}\n' "$BATS_FILE_TMPDIR/$1.json"
}

# invalid SCHEMA FILE: the validator has the same status for a file that is missing or is not JSON.
invalid() {
	run -1 validate "$@"
	contains "$output" "breaks the schema"
}

# validate_lines SCHEMA <LINES
validate_lines() {
	split -l 1 -a 5 - line.
	validate "$1" line.*
}

@test "every sample request and every check is valid" {
	validate request "$ROOT"/samples/*.json
	mapfile -t checks < <(find "$ROOT"/samples/checks "$ROOT"/tests/kernels/checks -name '*.json')
	((${#checks[@]} > 250))
	jq -c . "${checks[@]}" | validate_lines check
}

@test "the other forms and spellings are valid" {
	validate_lines request <<-'END'
		"page-faults"
		["dummy", {"event": "cs", "pid": "1,2", "cpu": [0, "2-3"]}, {"type": 1}]
		{"type": "msr", "config": "0x1", "sample_type": " ip | Perf_Sample_Tid", "clockid": "monotonic-raw", "inherit": 1}
		{"events": ["dummy"], "duration": "500ms", "buffer": "1M", "raw": "BOTH", "tags": {"a": 1}}
	END
}

@test "requests that the parser refuses are invalid too" {
	for name in unknown-field unknown-constant unknown-key union flags-and-bit out-of-range not-a-bit \
		negative fraction above-2-53 run-key-in-bare-attr run-key-in-list event-key-beside-list command-as-string; do
		invalid request "$ROOT/tests/request/invalid/$name.json"
	done
}

@test "the lines of live runs are valid, and a wrong one is not" {
	trace --meta --symbols --int64 string -- perf2json-workload forks 1 touch 1 <<<'["dummy:u", "page-faults:u",
		{"config": "cpu-clock", "exclude_kernel": true, "sample_type": "IP"}]'
	validate_lines output <"$BATS_SUITE_TMPDIR/lines"
	grep -m 1 '"PERF_RECORD_SAMPLE"' out | jq -c '.sample.ip = 5' >wrong
	invalid output wrong
}

@test "the lines of trace are valid, and a wrong one is not" {
	need_root
	# shellcheck disable=SC2016
	trace_exits 143 trace --meta -g --tag a=1 -e 'execve,*stat*,brk,exit_group' sh -c \
		'trap : USR1; kill -USR1 $$; stat "$0" "$1"; kill $$' $'a.\xff' "$(printf %099d 1)"
	query out 'map(keys[]) | unique | contains(["syscall", "signal", "killed_by", "frames", "tags", "unpaired"])' true
	validate_lines output < <(jq -sc 'unique_by([keys, .syscall])[]' out)
	jq -sc 'map(select(.syscall))[0] | .ret = "many"' out >wrong
	invalid output wrong
}

@test "the lines of diff are valid, and a wrong one is not" {
	jq -nc '{event: "a:b", fields: [{name: ("x", "y"), type: "int", offset: 8, size: 4, signed: true, json: "number"}]}' >old
	jq -c '(.fields[0] |= (.offset = 16 | .size = 8) | .fields[1].name = "z"), .event = "a:c"' old >new
	trace_exits 1 diff old new
	query out 'map(.change) | unique' '["added","moved","removed","retyped"]'
	mv out lines
	run perf2json --meta -o new <<<'{"attr": {"config": "page-faults", "exclude_kernel": true},
		"matrix": {"/attr/sample_type": ["IP", "REGS_USER"]}, "steps": [{"do": "period", "value": 5}]}'
	jq -c 'if .type == "PERF2JSON_ERROR" then .record.errno = "EPERM" else del(.record.errno) end' new >old
	trace_exits 1 diff old new
	query out 'map([.old.error.errno, .new.steps[].errno]) | sort' '[["EPERM"],["EPERM","EINVAL"]]'
	validate_lines output < <(cat lines out)
	head -n 1 lines | jq -c '.change = "bent"' >wrong
	invalid output wrong
}

@test "the lines of every file in the corpus are valid" {
	need_corpus
	for file in "$PERF2JSON_CORPUS"/perfdata/{perf.data.*,*.data}; do
		perf2json decode -q --meta --names --symbols -o out "$file"
		awk -F '"' 'seen[$4]++ < 1' out
	done >lines
	(($(grep -c '"PERF_RECORD_SAMPLE"' lines) > 10))
	validate_lines output <lines
}
