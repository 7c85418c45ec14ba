#!/usr/bin/env bats
# --fields, CSV and the rows of --by, on workloads whose calls are known.
# shellcheck disable=SC2154 # start sets $tracer

load ../helpers

LSEEK=(-e syscalls:sys_enter_lseek)
W=perf2json-workload

# rename NAME ARG...: traces a thread that takes NAME and then makes one call.
rename() {
	trace "${LSEEK[@]}" "${@:2}" -- $W name "$1" calls 1
}

# cell NAME: the text of that column in the only row of ./out, as Python's csv module reads it.
cell() {
	python3 -c 'import csv, json, sys
(row,) = csv.DictReader(open("out", newline="", encoding="utf-8"), strict=True)
print(json.dumps(row[sys.argv[1]]))' "$1"
}

@test "a line is cut down to the named fields, in their order" {
	need_root
	trace "${LSEEK[@]}" --tag a=b --fields 'offset, n = raw.whence,event,type,raw.offset' -- $W calls 3
	query out 'map(.offset)' '[0,1,2]'
	query out '.[2]' '{"offset":2,"n":0,"event":"syscalls:sys_enter_lseek","type":"PERF_RECORD_SAMPLE","raw.offset":2,"tags":{"a":"b"}}'
}

@test "fields have the values that whole lines have, live and in decode" {
	need_root
	need_program perf
	unshare --mount env HOME="$PWD" perf record -q -g -e syscalls:sys_enter_lseek -o data $W calls 50
	perf2json decode --symbols --int64 string --time relative data >whole
	trace decode --int64 string --time relative data \
		--fields time,tid,cpu,ip,comm,symbol.name,frames.1.dso,callchain,raw,offset
	query out length 50
	query out . "$(jq -cs 'map(select(.type == "PERF_RECORD_SAMPLE").sample | {time, tid, cpu, ip, comm,
		"symbol.name": .symbol.name, "frames.1.dso": .frames[1].dso, callchain, raw, offset: .raw.offset})' whole)"
}

@test "an event that lacks a field has null there, and naming a field turns its option on" {
	need_root
	trace -e 'syscalls:sys_*_lseek' --fields whence,names.ret,comm -- $W name bob calls 1
	query out . '[{"whence":0,"names.ret":null,"comm":"bob"},{"whence":null,"names.ret":"EBADF","comm":"bob"}]'
}

@test "wall is the time in UTC, and cgroup_path the task's cgroup" {
	need_root
	before=$(date -u +%FT%T.%NZ)
	TZ=Asia/Tokyo trace "${LSEEK[@]}" --fields wall,cgroup_path -- $W calls 1
	query out ".[0].wall | length == 30 and . > \"$before\" and . < \"$(date -u +%FT%T.%NZ)\"" true
	own=$(grep -E '^[0-9]+:[^:]*perf_event' /proc/self/cgroup || grep '^0::' /proc/self/cgroup)
	query out '.[0].cgroup_path' "\"${own##*:}\""
}

@test "a bare name that hides a payload's field gets a warning" {
	need_root
	trace -e task:task_rename --fields pid,raw.pid,newcomm -- $W name bob
	contains "$(<err)" 'hides the payload' 'write raw.pid'
	query out 'last | [.pid == .["raw.pid"], .newcomm]' '[true,"bob"]'
}

@test "a name that no event can have is refused before the command runs" {
	need_root
	while read -r name hint; do
		trace_exits 2 "${LSEEK[@]}" --fields "$name" -- touch ran
		contains "$(<err)" "\"$name\"" "$hint"
		[[ ! -e ran ]]
	done <<-'EOF'
		offest did you mean "offset"
		raw.offest did you mean "raw.offset"
		addr add PERF_SAMPLE_ADDR
		frames add PERF_SAMPLE_CALLCHAIN
		record.filenam did you mean "record.filename"
		time.x no event
		tags is taken
	EOF
}

@test "options that clash are refused" {
	while IFS='|' read -r options cause; do
		read -ra words <<<"$options"
		trace_exits 2 -e page-faults:u "${words[@]}" -- true
		contains "$(<err)" "$cause"
	done <<-'EOF'
		--format csv|needs its columns
		--format csv --fields ip --meta|--meta does not go
		--format csv --fields ip --text|--text does not go
		--fields ip,ip|"ip" is taken
		--fields ip,|not a field's name
		--fields ip --by ip|does not go with --by
		--by count=ip|"count" is taken
		--weight ip|not a number
		--pair --unordered|time order
		--pair=sideways|--pair=runq
	EOF
}

@test "only samples and counts give rows, unless a record's member is named" {
	request='{"events": ["dummy:u", {"config": "page-faults", "exclude_kernel": true}]}'
	trace --fields event,value -- $W touch 50 <<<"$request"
	query out 'map([.event, .value >= 50])' '[["page-faults",true]]'
	trace --fields type,record.comm -- $W name bob <<<"$request"
	query out 'map(select(.type == "PERF_RECORD_COMM")["record.comm"])' '["perf2json-workl","bob"]'
}

@test "loss stays whole in JSON, goes to stderr in CSV, and fails --strict in both" {
	need_root
	# shellcheck disable=SC2016
	stall=(--strict -m 1 --fields offset -- sh -c 'kill -STOP $PPID; $0 calls 5000; kill -CONT $PPID' "$W")
	trace_exits 4 "${LSEEK[@]}" "${stall[@]}"
	results 'lost + (map(select(has("offset"))) | length)' 5000
	trace_exits 4 "${LSEEK[@]}" --format csv "${stall[@]}"
	contains "$(<err)" "lost $((5001 - $(wc -l <out))) records"
}

@test "a text that is not UTF-8 keeps its bytes" {
	need_root
	rename $'a\xff' --fields name=comm
	query out '.[0].name_hex' '"61ff"'
}

@test "a program's text stays one cell of text in CSV" {
	need_root
	need_program python3
	rename $'a,"b"\n;\e[2J\\' --format csv --fields comm,raw,offset --tag 'x,y=1,2'
	equal "$(cell comm)" '"a,\"b\"\n;\u001b[2J\\"'
	equal "$(cell raw | jq 'fromjson.whence')" 0
	equal "$(cell tags.x,y)" '"1,2"'
	for start in = + - @ $'\t' $'\r'; do
		rename "${start}1" --format csv --fields comm
		equal "$(cell comm)" "$(jq -n --arg text "'${start}1" '$text')"
	done
}

@test "in CSV a negative number stays a number, null is empty, and a header is written once" {
	need_root
	for _ in 1 2; do
		trace -e 'syscalls:sys_*_lseek' --format csv --fields offset,ret -o log --append -- $W calls 1
	done
	equal "$(<log)" $'offset,ret\n0,\n,-9\n0,\n,-9'
}

@test "text has columns under a header, with no control byte" {
	need_root
	rename $'a b\e' --text --fields comm,offset,whence
	equal "$(<out)" $'comm       offset  whence\n"a b\\x1b"       0       0'
}

@test "--by counts each value, the largest first" {
	need_root
	trace "${LSEEK[@]}" --by comm,whence -- $W name few calls 2 name many calls 5
	query out . '[{"comm":"many","whence":0,"count":5},{"comm":"few","whence":0,"count":2}]'
	trace "${LSEEK[@]}" --by comm --text -- $W name few calls 2 name many calls 40
	equal "$(tail -n 1 out)" 'few       2  ##'
}

@test "--weight adds up, sorts by the sum, and alone gives one row" {
	need_root
	trace "${LSEEK[@]}" --by comm --weight offset -- $W name a calls 3 calls 3 calls 3 name b calls 6
	query out 'map([.comm, .count, .sum, .min, .max])' '[["b",6,15,0,5],["a",9,9,0,2]]'
	query out '.[0].histogram | map([.[]])' '[[0,1,1],[1,2,1],[2,4,2],[4,8,2]]'
	trace -e 'syscalls:sys_*_lseek' --weight ret --format csv -- $W calls 4
	equal "$(<out)" $'count,sum,min,max,histogram\n4,-36,-9,-9,"[{""from"":-16,""to"":-8,""count"":4}]"'
	trace "${LSEEK[@]}" --weight offset --text -- $W calls 4
	contains "$(<out)" '[2, 4)          2  ########################################'
	trace "${LSEEK[@]}" --filter 'offset == 1 || offset == 4 || offset == 200' --weight offset --text -- $W calls 201
	equal "$(tail -n +3 out | tr -d '#' | xargs)" '[1, 2) 1 [2, 4) 0 [4, 8) 1 ... [128, 256) 1'
}

@test "rows come afresh at each interval, even when nothing follows, and at Ctrl-C" {
	need_root
	start "${LSEEK[@]}" --by whence -I 50ms -- $W calls 7 await go calls 3 ready ready await never
	wait_for grep -q '"count":7}' out
	touch go
	wait_for test -e ready
	kill -INT "$tracer"
	finish
	query out 'map(select(.count)) | [map(.count), .[0].time < .[1].time]' '[[7,3],true]'
}

@test "past its limit of rows, --by says how many samples it left out" {
	need_root
	trace "${LSEEK[@]}" --strict --by offset --format csv -- $W calls 1000020
	equal "$(wc -l <out)" 1000001
	contains "$(<err)" '20 samples are in no row'
}

@test "a number's kept text is never stale, at any width or place" {
	unit number_step
}

@test "decode's rows stand alone, without the records of mappings and tasks" {
	trace -e page-faults:u --format perf.data -o perf.data -- perf2json-workload touch 100
	trace decode --by event perf.data
	query out 'map([.event, .count > 100])' '[["page-faults:u",true]]'
}

@test "a name from jq's path, or one that counts lack, is told what to write" {
	trace_exits 2 -e page-faults:u --fields .sample.pid true
	contains "$(<err)" "write pid"
	trace_exits 2 stat -e page-faults:u --per thread --fields tid,value true
	contains "$(<err)" "under --per, cpu, thread or cgroup"
	trace_exits 2 stat -e page-faults:u --by event true
	contains "$(<err)" "stat counts"
}
