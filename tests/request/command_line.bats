#!/usr/bin/env bats
# What a user of perf or strace types: it works, or is refused with what to type instead.

load ../helpers

# refuses_each: reads lines of WORDS|PART OF THE MESSAGE.
refuses_each() {
	local words expected args
	while IFS='|' read -r words expected; do
		read -ra args <<<"$words"
		trace_exits 2 "${args[@]}" </dev/null || fail "for: $words" || return
		contains "$(<err)" "$expected" || return
	done
}

# takes_each: reads lines of words, and explains each with a command after it.
takes_each() {
	local args
	while read -ra args; do
		trace explain "${args[@]}" true </dev/null || fail "for: ${args[*]}" || return
	done
}

# record_faults FILE COUNT
record_faults() {
	perf2json -q -e page-faults:u -n "$2" -o "$1" perf2json-workload touch 100
}

@test "decode reads -i, or else what is piped in, or else perf.data" {
	record_faults perf.data 3
	record_faults other.data 5
	count=(decode --by event)
	trace "${count[@]}" </dev/null
	results '.[0].count' 3
	trace "${count[@]}" <&-
	results '.[0].count' 3
	trace "${count[@]}" -i other.data <perf.data
	results '.[0].count' 5
	trace "${count[@]}" <other.data
	results '.[0].count' 5
	for file in "" - "-i -" --input=-; do
		# shellcheck disable=SC2086
		trace "${count[@]}" $file < <(cat other.data)
		results '.[0].count' 5
	done
	trace_exits 2 decode -i perf.data other.data
	trace_exits 2 decode -o perf.data </dev/null
	contains "$(<err)" "the output is the recording itself"
}

@test "at a terminal, a bare decode reads perf.data" {
	need_program script
	record_faults perf.data 3
	script -qec 'perf2json decode --by event -o out' /dev/null </dev/null
	results '.[0].count' 3
}

@test "a run says once that it watches the whole machine, unless the user chose that" {
	need_root
	# No other task passes this filter.
	own='"event": "syscalls:sys_enter_lseek", "filter": "common_pid == '$$'", "duration": "1ms"'
	trace <<<"{$own}"
	equal "$(<err)" "perf2json: there is no command or target, so the whole machine is watched"
	trace <<<"{$own, \"matrix\": {\"/pages\": [1, 2]}}"
	equal "$(grep -c 'whole machine' err)" 1
	for flags in -q -a "-C 0" "-p -1" "-p $$" "-- true" explain; do
		# shellcheck disable=SC2086
		trace $flags <<<"{$own}"
		equal "$flags: $(grep 'whole machine' err)" "$flags: "
	done
}

@test "missing counters are mentioned only to a user who asked for one" {
	need_root
	need_no_counters
	for subcommand in record stat; do
		trace $subcommand perf2json-workload spin 5
		equal "$(<err)" ""
	done
	trace -- true <<<'{"event": "cycles", "fallback": "cpu-clock"}'
	contains "$(<err)" "no hardware counters"
}

@test "flags that contradict each other are refused" {
	refuses_each <<-'END'
		-e cs:u --text --format json true|--text does not go with the format json
		decode --format json --text x|--text does not go with the format json
		-e cs:u --inherit --no-inherit true|--inherit does not go with --no-inherit
		-e cs:u -d 1 --delay 1s true|would end before --delay
	END
	takes_each <<-'END'
		-e cs:u --text --format text
		-e cs:u -d 2 --delay 1s
	END
}

@test "a flag for the format overrides the request's, however each is spelt" {
	request='"event": "page-faults:u", "count": 1, "fields": "event"'
	trace --format json -- true <<<"{$request, \"text\": true}"
	equal "$(<out)" '{"event":"page-faults:u"}'
	trace --text -- true <<<"{$request, \"format\": \"csv\"}"
	cp out text
	trace -- true <<<"{$request, \"format\": \"json\", \"text\": true}"
	cmp out text
	[[ $(<out) == *page-faults* && $(<out) != *[\{,]* ]]
}

@test "a flag that would do nothing is refused" {
	echo '{"config": "cs", "sample_period": 1, "exclude_kernel": true}' >raw.json
	refuses_each <<-'END'
		stat -n 1 true|no use for -n
		stat --symbols true|use `perf2json record`
		stat --format folded true|folded stacks need samples
		trace --per cpu true|no use for --per
		-e cs:u --int64 string --text true|--int64 does nothing
		-e cs:u --int64 string --format csv --fields pid true|--int64 does nothing
		-e cs:u --int64 string -o x.data true|give it to `perf2json decode`
		-e cs:u --time relative -o x.data true|--time does nothing
		-e cs:u --raw both -o x.data true|--raw does nothing
		-e cs:u --names -o x.data true|--names does nothing
		-e cs:u --lines -o x.data true|--lines does nothing
		-e cs:u --raw both --format folded true|--raw does nothing
		-e cs:u --names --format folded true|--names does nothing
		-e cs:u --time relative --format folded true|add --interval
		-e cs:u --by pid --histogram true|add --text
		-e cs:u -I 1s true|--interval does nothing
		-e cs:u --per cpu true|--per does nothing
		-e cs/period=0/u -n 1 true|--count does nothing
		-e cs:u --include-self true|--include-self does nothing
		explain -e cs:u -a --inherit|--inherit does nothing
		explain -e cs:u -a --no-inherit|--no-inherit does nothing
		raw.json -F 9 true|--freq does nothing
		raw.json -c 9 true|--period does nothing
		raw.json -g true|--callchain does nothing
		raw.json --call-graph fp true|--call-graph does nothing
		decode -I 1s x|--interval does nothing
		decode --buffer 1M x|--buffer does nothing
		decode --append x|--append needs a file
		decode --int64 string --text x|--int64 does nothing
		diff running running --boot quiet|neither side is a kernel
	END
	[[ ! -e x.data ]]
	takes_each <<-'END'
		-e cs:u --int64 string --format trace
		-e cs:u --time relative --format folded -I 1s
		-e cs:u --by pid --histogram --text -I 1s
		-e cs:u,faults/period=0/u --per cpu -I 1s -n 1
		raw.json -e cs:u -F 9 -g
	END
}

@test "a stored request still opens with keys that do nothing" {
	trace -- true <<<'{"event": "page-faults:u", "format": "folded", "int64": "string", "raw": "both",
		"names": true, "time": "relative", "include_self": true, "per": "cpu"}'
	[[ -s out ]]
	trace stat -f - true <<<'{"event": "page-faults:u", "count": 1, "symbols": true, "pages": 4}'
	results 'map(.type)' '["PERF_RECORD_READ"]'
}

@test "beside a matrix, a flag may be of use to only some variants" {
	trace explain -I 1s -- true <<<'{"attr": {"config": "faults", "exclude_kernel": true},
		"matrix": {"/attr/sample_period": [0, 1]}}'
	results 'map(.warnings | length)' '[0,1]'
}

@test "a bare number that likely means another unit is refused, with the unit to write" {
	refuses_each <<-'END'
		-e cs:u --min-duration 50 true|write 50ms, or 50s
		decode --min-duration=0.2 x|write 0.2ms, or 0.2s
		-e cs:u --buffer 256 true|write 256M, or 256B
		-e cs:u --latency 10 true|write 10ms
		-e cs:u --before 5 true|write 5ms
		-e cs:u --after 5 true|write 5ms
		-e cs:u --delay 500 true|write 500ms
		decode -I1000 x|write 1000ms
		stat -I 1 true|write 1ms, as perf would take it, or 1s
		trace --duration 5 true|--min-duration 5ms
	END
	takes_each <<-'END'
		-e cs:u --buffer 1048576 --latency 0.5 --delay 1 -d 3600
		-e cs:u --buffer 256B --delay 0 -I 60 --by pid
	END
}

@test "in a request such a number keeps its meaning, with a warning" {
	trace explain -- true <<<'{"event": "faults:u", "latency": 10, "buffer": "256", "duration": 500}'
	results '.[0].warnings | map(.message)' \
		'["\"latency\" has no unit, so it is 10s","\"buffer\" has no unit, so it is 256B"]'
}

@test "a slip of the hand, or a habit from another tool, is told what to type" {
	refuses_each <<-'END'
		record --sym|did you mean --symbols?
		record --sym|--by symbol.name
		record --call|did you mean --callchain or --call-graph?
		list --kernal x|did you mean --kernel?
		list --pdi|--help lists the options
		record --csv|use --format csv
		list --json|JSON already
		record -output x true|write --output
		trace -text true|write --text
		record -o --text true|--output needs a value
		trace -o -- true|--output needs a value
		trace -o !cat true|pipe stdout
		record -g dwarf true|write --call-graph dwarf
		record -p sshd|pgrep NAME
		record -i perf.data|perf2json decode
		perf.data|perf2json decode
		decode --sort sym|use --by
		record -e faults:u --by sym true|write symbol.name
		record -e faults:u --fields dso true|write symbol.dso
		decode -F comm|use --fields
		-f /dev/null true|/dev/null is empty
		explain decode x|opens no events
	END
	[[ ! -e utput && ! -e --text ]]
}

@test "YAML is named as YAML" {
	for text in 'event: cs' $'# A request.\n\nevents:\n  - cs' $'---\nevent: cs' '- cs' $'\xef\xbb\xbfevent: cs\r'; do
		echo "$text" | tee request.yaml >request.json
		for words in request.yaml request.json '-f request.yaml' '-- true' 'check request.yaml'; do
			read -ra args <<<"$words"
			trace_exits 2 "${args[@]}" <<<"$text"
			contains "$(cat out err)" "this is YAML"
		done
	done
	trace_exits 2 -- true <<<$'# A request.\n{"event": "cs"}'
	contains "$(<err)" "a comment cannot start with #"
}
