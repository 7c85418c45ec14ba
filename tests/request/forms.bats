#!/usr/bin/env bats
# Every way to write a request, and what a wrong one is told.

load ../helpers

# attr_of REQUEST FILTER EXPECTED: about the first event's attr, whether or not it opens here.
attr_of() {
	perf2json explain -- true <<<"$1" >out 2>err || (($? == 3)) || fail "$(<err)" || return
	results ".[0].events[0].attr | $2" "$3"
}

CLEAN='{"type": "PERF_TYPE_SOFTWARE", "config": 2, "sample_period": 1000000,
 "sample_type": ["PERF_SAMPLE_IP", "PERF_SAMPLE_TID"], "exclude_kernel": true}'
PRINTED='{"type":"PERF_TYPE_SOFTWARE","size":144,"config":2,"sample_period":1000000,"sample_type":["PERF_SAMPLE_IP","PERF_SAMPLE_TID"],"exclude_kernel":true}'

@test "every form of request gives the same attr" {
	for request in "$CLEAN" "{\"attr\": $CLEAN}" "[$CLEAN]" "[{\"attr\": $CLEAN}, \"dummy:u\"]" \
		"{\"events\": [{\"attr\": $CLEAN}], \"count\": 1}" "{\"attr\": $CLEAN} {\"event\": \"dummy:u\"}"; do
		attr_of "$request" . "$PRINTED"
	done
}

@test "every spelling gives the same attr" {
	while read -r change; do
		attr_of "$(jq ". + $change" <<<"$CLEAN")" . "$PRINTED"
	done <<-'END'
		{type: "software"}
		{type: 1}
		{type: " 0x1 "}
		{type: "Type_Software"}
		{config: "PERF_COUNT_SW_PAGE_FAULTS"}
		{config: "page_faults"}
		{config: "faults"}
		{sample_period: "1000000"}
		{sample_period: "0XF4240"}
		{sample_type: "IP|TID"}
		{sample_type: " ip | Perf_Sample_Tid "}
		{sample_type: 3}
		{sample_type: ["0x1", 2]}
		{exclude_kernel: 1}
		{exclude_kernel: "1"}
	END
	attr_of "${CLEAN/1000000/1e6}" . "$PRINTED"
}

@test "requests as editors save them give the same attr" {
	printf '\xef\xbb\xbf%s' "$CLEAN" >bom
	printf '%s\r\n' "${CLEAN//$'\n'/$'\r\n'}" >crlf
	for encoding in UTF-16 UTF-16LE UTF-16BE; do iconv -t $encoding crlf >$encoding.json; done
	for file in bom crlf UTF-16*; do
		trace explain -f "$file" -- true
		results '.[0].events[0].attr' "$PRINTED"
	done
	iconv -f UTF-8 -t UTF-16 <<<'{"event": "dummy:u", "name": "é😀"}' >wide
	trace explain -- true <wide
	results '.[0].events[0].name' '"é😀"'
}

@test "a character that is invalid in its encoding is refused at its position" {
	printf '{"event":\n "a\xe9"}' >latin1
	{ printf '{"event":\n "a' | iconv -t UTF-16LE; printf '\x3d\xd8"\0}\0'; } >half-a-pair
	for file in latin1 half-a-pair; do
		trace_exits 2 -f $file -- true
		contains "$(<err)" "line 2, column 4: the text is not UTF-8"
	done
}

@test "keys imply their flags and type, unless those are written" {
	attr_of '{"config": "cpu-clock", "sample_freq": 9, "wakeup_watermark": 1, "clockid": "monotonic"}' \
		'[.type, .freq, .watermark, .use_clockid]' '["PERF_TYPE_SOFTWARE",true,true,true]'
	attr_of '{"sample_freq": 9, "freq": false}' '[.sample_period, .freq]' '[9,false]'
	attr_of '{"config": "PERF_COUNT_HW_INSTRUCTIONS"}' '[.type, .config]' '["PERF_TYPE_HARDWARE",1]'
}

@test "large numbers, registers and unknown bits are printed so that they parse again" {
	need_x86
	attr_of '{"type": 1, "config": "18446744073709551615", "sample_period": 9007199254740992,
		"sample_type": "IP|0x10000000000", "sample_regs_user": "RDI|PERF_REG_X86_AX|r8"}' \
		'[.config, .sample_period, .sample_type, .sample_regs_user]' \
		'["0xffffffffffffffff",9007199254740992,["PERF_SAMPLE_IP","0x10000000000"],["ax","di","r8"]]'
}

@test "a tracepoint by name, by path and by id" {
	need_root
	id=$(perf2json list sched:sched_switch | jq .id)
	for config in '"sched:sched_switch"' '"sched/sched_switch"' "$id"; do
		attr_of "{\"type\": \"tracepoint\", \"config\": $config}" .config "$id"
		results '.[0].events[0].name' '"sched:sched_switch"'
	done
}

@test "named events bring their defaults" {
	need_root
	short='[.sample_period // "\(.sample_freq) Hz", (.sample_type | map(.[12:]) | join("|")), .inherit]'
	attr_of '"sched:sched_switch"' "$short" '[1,"TID|TIME|CPU|PERIOD|RAW",true]'
	attr_of '"page-faults"' "$short" '[1,"IP|TID|TIME|ADDR|CPU",true]'
	attr_of '"cs"' "$short" '[1,"IP|TID|TIME|CPU",true]'
	attr_of '"cpu-clock"' "$short" '["999 Hz","IP|TID|TIME|CPU|PERIOD",true]'
	attr_of '{"event": "cpu-clock", "attr": {"sample_period": 50000}}' '[.sample_period, .freq]' '[50000,null]'
	attr_of '"dummy"' '[to_entries[] | select(.value == true).key] | join(" ")' \
		'"inherit mmap comm task sample_id_all mmap2 comm_exec"'
	attr_of '"mem:0x1000/8:w"' '[.bp_addr, .bp_len, .bp_type]' '["0x1000",8,["HW_BREAKPOINT_W"]]'
	attr_of '"cycles:upp"' '[.config, .exclude_kernel, .exclude_hv, .precise_ip]' '[0,true,true,2]'
	attr_of '"L1-dcache-load-misses"' '[.type, .config]' '["PERF_TYPE_HW_CACHE",65536]'
	attr_of '"r01c2"' '[.type, .config]' '["PERF_TYPE_RAW",450]'
}

@test "a sysfs PMU's terms are spread over its format" {
	mkdir -p pmus/cpu/{format,events} outside
	echo 4 | tee pmus/cpu/type >outside/type
	echo config:0-7,32-35 >pmus/cpu/format/event
	echo config:8-15 >pmus/cpu/format/umask
	echo config:23 >pmus/cpu/format/inv
	echo config1:0-15 >pmus/cpu/format/ldlat
	echo event=0xcd,umask=1,ldlat=3 >pmus/cpu/events/mem-loads
	run -0 unit pmu pmus cpu/event=0x3c,umask=0/ cpu/event=0x1a2,inv,period=7/u cpu/mem-loads,ldlat=30/ \
		cpu/umask=256/ cpu/evnt=1/ cpu/../../outside/type/ ../outside/config=1/
	equal "$(head -n 5 <<<"$output")" 'type 4 config 3c config1 0 period 999 flags 400
type 4 config 1008000a2 config1 0 period 7 flags 60
type 4 config 1cd config1 1e period 999 flags 400
"umask" has 8 bits, too few for 0x100
PMU cpu has no event or term "evnt"'
	equal "${lines[5]}" 'PMU cpu has no event or term ".."'
	equal "${lines[6]}" 'this machine has no PMU named ".."'
}

@test "names cannot reach outside the tracefs root" {
	mkdir -p copy/events/s/e secret
	echo 1 | tee secret/id copy/id >copy/events/id
	for name in '..:../secret' 's:..' '..:.' 's/../../..:secret' '.:.' '*:..' '..:*'; do
		trace_exits 2 --tracefs copy -e "$name" -- true
		trace_exits 2 --tracefs copy -- true <<<"{\"config\": \"$name\"}"
	done
}

@test "the command line wins over the request" {
	trace -n 2 --tag a=cli -- true <<<'{"event": "page-faults:u", "count": 5, "command": ["false"],
		"tags": {"a": "request", "b": 1}, "int64": "string"}'
	results 'map([.tags, (.sample.time | type)]) | [length, unique]' '[2,[[{"a":"cli","b":1},"string"]]]'
	trace -qn1 --event=page-faults:u -- true
	results length 1
}

# Each tests/request/invalid/NAME.json lies beside NAME.error, which is all that stderr gets.
@test "each invalid request gets its exact error, and exit status 2" {
	for file in "$BATS_TEST_DIRNAME"/invalid/*.json; do
		trace_exits 2 --tracefs "$ROOT/tests/fuzz/tracefs" -- touch ran <"$file"
		equal "$(<err)" "$(<"${file%.json}.error")"
		[[ ! -s out && ! -e ran ]]
	done
}

@test "an editor's \$schema key is ignored" {
	trace explain -- true <<<'{"$schema": "schemas/request.json", "event": "dummy:u"}'
	results '.[0].events | map(.name)' '["dummy:u"]'
}

@test "the output may not be the request's own file" {
	echo '{"event": "dummy:u", "output": "saved", "meta": true}' | tee saved >before
	run -2 perf2json -f saved -- true
	contains "$output" "the output is the request itself"
	run -2 perf2json -- true <saved
	cmp saved before
	echo '{"evnt": "dummy:u"}' | tee saved >before
	run -2 perf2json --meta -f saved -o ./saved -- true
	cmp saved before
}

@test "under --meta a bad request is an ERROR line with its JSON Pointer" {
	trace_exits 2 <<<'{"events": ["dummy", {"attr": {"sample_type": ["IP", "TDI"]}}], "meta": true}'
	results 'meta("ERROR") | map([.stage, .where, .fields, .hint])' \
		'[["request","/events/1/attr/sample_type/1",["sample_type"],"did you mean \"PERF_SAMPLE_TID\"?"]]'
}

@test "bad usage names the fix" {
	while IFS='|' read -r words expected; do
		read -ra args <<<"$words"
		trace_exits 2 "${args[@]}" </dev/null
		contains "$(<err)" "$expected"
	done <<-'END'
		--durtion 1|did you mean --duration?
		-a ls|a command goes after --
		explian|did you mean "explain"?
		-m 3|try 2 or 4
		-d soon|a time such as 500ms
		-n|--count needs a value
		-p 1 -a -e dummy|cannot be combined
		list -p 1|has no use for -p
		--tag x|KEY=VALUE
		--append -e dummy|add -o FILE
		-f missing|cannot open missing
		schema|perf2json schema request
		-- true|for example:
	END
}

@test "a terminal on stdin gets short usage with an example" {
	need_program script
	run -2 script -qec perf2json /dev/null
	contains "$output" usage: "for example:"
}

@test "--help and --version go to stdout" {
	trace --help
	contains "$(<out)" "perf2json explain" "--include-self"
	trace --version
	[[ $(<out) =~ ^perf2json\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

# limited COMMAND...: in 256 MiB of address space, where that does not rule a sanitizer out.
limited() {
	([[ $VARIANT != release ]] || ulimit -v 262144 && "$@")
}

@test "past each limit comes a clear refusal, in little memory" {
	AS=limited trace_exits 2 -- true </dev/zero
	contains "$(<err)" "4 MiB"
	printf '[%.0s' {1..100000} >request
	AS=limited trace_exits 2 -f request -- true
	contains "$(<err)" "limit of 64 levels"
	jq -nc '[range(16385) | "dummy:u"]' >request
	AS=limited trace_exits 2 -q -f request -- true
	contains "$(<err)" "more than 16384 events"
	jq -nc '{cpu: "0-60000", events: [range(20) | "dummy:u"]}' >request
	AS=limited trace_exits 2 -f request -- true
	contains "$(<err)" "1200020 fds" 1048576
	jq -nc '[range(2000) | {event: "dummy:u", cpu: "0-65535"}]' >request
	AS=limited trace_exits 2 -f request -- true
	contains "$(<err)" "at /16:" 1048576
	for key in name filter group; do
		jq -nc --arg key $key '{event: "*:*", ($key): ("x" * 200000)}' >request
		AS=limited trace_exits 2 -f request -- true
		contains "$(<err)" "at /$key:" "limit is 8192"
	done
	jq -nc '["cs/" + "period=1," * 1000 + "/"]' >request
	trace_exits 2 -f request -- true
	contains "$(<err)" "at /0:" "limit is 8192"
	AS=limited trace_exits 2 -e dummy:u -C 0-2000000000 -- true
	contains "$(<err)" "at most 65536"
}

@test "lists of cgroups, globs and missing events have limits" {
	jq -nc '{event: "cs", cgroup: [range(4097) | "g\(.)"]}' >request
	trace_exits 2 -f request
	contains "$(<err)" "at /cgroup:" "more than 4096 items"
	jq -nc '{cgroup: [range(4000) | "g" * 100], events: [range(50) | {event: "cs", cpu: 0}]}' >request
	trace_exits 2 -f request
	contains "$(<err)" "bytes of cgroup names"
	mkdir -p saved/events/demo/one
	echo 1 | tee saved/events/demo/one/{id,format}
	jq -nc '[range(20000) | {event: "demo:x*", fallback: "cs"}]' >request
	trace_exits 2 --tracefs saved -f request -- true
	contains "$(<err)" "at /256:" "more than 256 events that are missing"
	jq -nc '[range(20000) | {event: "demo:o*", fallback: "cs"}]' >request
	trace_exits 2 --tracefs saved -f request -- true
	contains "$(<err)" "at /1024:" "more than 1024 globs"
}

@test "a refusal quotes only the two ends of a long text" {
	while read -r request; do
		jq -nc '("a" + "é" * 700000 + "z") as $long | '"$request" >long.json
		trace_exits 2 --meta -f long.json -- true
		(($(wc -c <out) + $(wc -c <err) < 8192)) || fail "$request"
		results 'meta("ERROR")[0] | .message + .hint | test("éé\\[... [0-9]+ bytes ...]éé")' true
	done <<-'END'
		{($long): 1}
		{event: "cs", ($long): 1}
		{attr: {sample_type: $long}}
		{attr: {config: $long}}
	END
}

@test "the most wasteful requests within the size limit are refused in little memory too" {
	jq -nc '[range(1300000) | {}]' >request
	AS=limited trace_exits 2 -f request -- true
	contains "$(<err)" "more than 500000 values"
	jq -nc '[range(249000) | {}]' >request
	AS=limited trace_exits 2 -f request -- true
	contains "$(<err)" "more than 16384 events"
}
