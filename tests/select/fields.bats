#!/usr/bin/env bats
# The names that --fields takes and the values that it gives, on workloads whose calls are known.
# shellcheck disable=SC2154 # start sets $tracer

load ../helpers

LSEEK=(-e syscalls:sys_enter_lseek)
W=perf2json-workload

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

@test "a name from jq's path, or one that counts lack, is told what to write" {
	trace_exits 2 -e page-faults:u --fields .sample.pid true
	contains "$(<err)" "write pid"
	trace_exits 2 stat -e page-faults:u --per thread --fields tid,value true
	contains "$(<err)" "under --per, cpu, thread or cgroup"
	trace_exits 2 stat -e page-faults:u --by event true
	contains "$(<err)" "stat counts"
}

@test "a name that is like no field is told how to see the fields" {
	trace_exits 2 -e page-faults:u --fields zzzzzzzzzz true
	contains "$(<err)" 'no event of the run has the field "zzzzzzzzzz"' "run it without the option"
}

@test "wall is refused for a recording that has no wall clock" {
	unit perfdata_fixture old-pipe >original
	trace_exits 2 decode --fields wall original
	contains "$(<err)" "does not tie its clock to the wall clock" "perf record -k mono"
}
