#!/usr/bin/env bats
# What the real kernel writes: sample bits, record types, counts, groups and filters.
# shellcheck disable=SC2154 # start and hold set $tracer and $target

load ../helpers

SAMPLES=$ROOT/samples
LSEEK=syscalls:sys_enter_lseek

@test "the main job: an attr on stdin, payloads on stdout, the command's output on stderr" {
	need_root
	echo content >file
	trace -- cat file <<<'{"attr":{"type":"PERF_TYPE_TRACEPOINT","config":"syscalls:sys_enter_openat",
		"sample_period":1,"sample_type":["PERF_SAMPLE_TID","PERF_SAMPLE_TIME","PERF_SAMPLE_RAW"]}}'
	equal "$(<err)" content
	results 'last | [keys_unsorted, .type, .misc, .event]' \
		'[["type","misc","event","sample"],"PERF_RECORD_SAMPLE","PERF_RECORD_MISC_USER","syscalls:sys_enter_openat"]'
	results 'last.sample | [keys_unsorted, .raw.dfd, .raw.flags, .raw.common_pid == .tid]' \
		'[["pid","tid","time","raw"],-100,0,true]'
}

@test "every sample that has a command runs and prints records" {
	need_root
	for sample in "$SAMPLES"/*.json; do
		jq -e 'has("command") and (has("output") | not)' "$sample" >/dev/null || continue
		trace -n 3 -f "$sample"
		results 'length > 0' true
		echo "$sample" >>ran
	done
	(($(wc -l <ran) >= 8))
}

@test "every sample bit that a software event takes, together, in the kernel's order" {
	need_root
	need_x86
	trace --meta -- perf2json-workload pin 0 touch 1 poke 2 <<<'{"attr": {"type": "breakpoint",
		"bp_type": "W", "bp_addr": "0x230000000000", "bp_len": 8, "sample_period": 1,
		"sample_type": "0xfff7ff", "read_format": "ID", "sample_regs_user": "ip|sp",
		"sample_regs_intr": ["IP"], "sample_stack_user": 64}}'
	results 'samples | [length, (last | keys_unsorted | join(" "))]' \
		'[2,"identifier ip pid tid time addr id stream_id cpu period read callchain data regs_user stack_user weight data_src transaction transaction_flags regs_intr phys_addr cgroup data_page_size code_page_size aux"]'
	results 'samples | last | [.addr, .cpu, .period, .read.value, .data_page_size, .aux, .stack_user.size]' \
		'["0x0000230000000000",0,1,2,4096,{"size":0,"hex":""},64]'
	results 'samples | last | [.regs_user.regs.ip, .regs_intr.regs.ip, .callchain[1]] - [.ip]' '[]'
	results 'samples | last | [.id, .stream_id, .read.id] - [.identifier]' '[]'
	results 'samples | last | [.callchain[0], .data_src.mem_op, (.phys_addr | test("^0x0*[1-9a-f].*000$"))]' \
		'["PERF_CONTEXT_USER",["NA"],true]'
	results 'samples | last | .code_page_size >= 4096 and .cgroup > 0' true
}

@test "WEIGHT_STRUCT is split into its parts" {
	trace -n 1 -- true <<<'{"config": "page-faults", "sample_period": 1, "exclude_kernel": 1,
		"sample_type": "WEIGHT_STRUCT"}'
	results 'samples' '[{"weight_struct":{"var1_dw":0,"var2_w":0,"var3_w":0}}]'
}

@test "every read_format shows just what was asked for" {
	jq -n '[range(32) | {name: tostring, attr: {config: "page-faults", sample_period: 1,
		exclude_kernel: true, sample_type: "READ", read_format: .}}]' >request
	trace -f request -n 32 -- true
	results 'map((.event | tonumber) as $format | def has(n): ($format / n | floor) % 2 == 1;
		[if has(4) then "id" else empty end, if has(16) then "lost" else empty end] as $each
		| [if has(1) then "time_enabled" else empty end, if has(2) then "time_running" else empty end] as $times
		| .sample.read
		| if has(8) then keys == $times + ["values"] and (.values[0] | keys == ["event"] + $each + ["value"] and .value == 1)
		  else keys == $each + $times + ["value"] and .value == 1 end) | [length, all]' '[32,true]'
}

@test "a group is read with each sample, and its members are named" {
	need_root
	trace -f "$SAMPLES/group.json"
	results 'samples | map(.read.values | map(.event)) | unique' "[[\"$LSEEK\",\"faults\"]]"
	results 'samples | map(.read.values[0].value)' '[1,2,3]'
	results 'of("READ")[0].record.value >= (samples | last.read.values[1].value)' true
}

@test "a counting event needs no ring, and gives its total with its times" {
	need_root
	request="{\"event\": \"$LSEEK\", \"attr\": {\"sample_period\": 0}}"
	trace -- perf2json-workload forks 3 calls 1000 <<<"$request"
	results 'map([.type, .synthetic, .record.value, (.record | keys), (.sample | keys)])' \
		'[["PERF_RECORD_READ",true,3000,["delta","scaled","time_enabled","time_running","value"],["time"]]]'
	trace explain -- true <<<"$request"
	results '.[0].rings' 0
}

@test "--interval prints the total so far" {
	need_root
	hold HOLD calls 100 await end
	start -p "$target" -I 20ms <<<"{\"config\": \"$LSEEK\"}"
	wait_for grep -q '"value":0,' out
	touch go
	wait_for grep -q '"value":100,' out
	touch end
	finish
	results 'of("READ") | map(.record.value) | [first, last, ascending]' '[0,100,true]'
}

@test "a sysfs PMU that cannot sample counts" {
	need_root
	need_pmu msr
	trace -e msr/tsc/ -e msr/event=0/ -- perf2json-workload spin 10
	results 'map([.event, .record.value > 1e6])' '[["msr/tsc/",true],["msr/event=0/",true]]'
}

@test "a longer period drops PERIOD from a tracepoint's defaults, and so holds" {
	need_root
	trace -- perf2json-workload calls 1000 \
		<<<"{\"event\": \"$LSEEK\", \"attr\": {\"sample_period\": 100, \"inherit\": false}}"
	results 'samples | map(.raw.offset) == [range(99; 1000; 100)]' true
}

@test "a filter selects in the kernel, and \$PID is the command" {
	need_root
	trace --meta -- perf2json-workload calls 100 forks 2 calls 100 \
		<<<"{\"event\": \"$LSEEK\", \"pid\": -1, \"filter\": \"common_pid == \$PID && offset >= 97\"}"
	results 'samples | map(.raw.offset)' '[97,98,99]'
	results 'meta("START")[0].pid == samples[0].pid' true
}

@test "\$PID in a pid namespace is refused" {
	need_root
	AS='unshare --pid --fork --mount-proc' trace_exits 3 -- touch ran \
		<<<"{\"event\": \"$LSEEK\", \"filter\": \"common_pid == \$PID\"}"
	contains "$(<err)" "pid namespace"
	[[ ! -e ran ]]
}

@test "COMM, FORK, EXIT, MMAP and SWITCH, with time on every record" {
	trace -- perf2json-workload map-data 2 name renamed forks 1 naps 1 <<<'{"config": "dummy",
		"comm": 1, "task": 1, "mmap_data": 1, "context_switch": 1, "inherit": 1,
		"exclude_kernel": 1, "sample_type": "TIME"}'
	results 'of("COMM") | map([.record.comm, .misc_flags])' \
		'[["perf2json-workl",["PERF_RECORD_MISC_COMM_EXEC"]],["renamed",null]]'
	results 'of("FORK")[0].record as $fork | of("EXIT") | map(.record.pid) == [$fork.pid, $fork.ppid]' true
	results 'of("MMAP") | map(select(.record.addr | startswith("0x000022")) | .misc_flags[])' \
		'["PERF_RECORD_MISC_MMAP_DATA","PERF_RECORD_MISC_MMAP_DATA"]'
	results 'of("SWITCH") | any(.misc_flags[0] == "PERF_RECORD_MISC_SWITCH_OUT")' true
	results 'map(.sample.time) | all(. > 0) and ascending' true
}

@test "MMAP2 has a build id or an inode, as each event asked" {
	trace -- perf2json-workload map 1 <<<'[{"name": "id", "event": "dummy:u", "attr": {"build_id": true}},
		{"name": "inode", "event": "dummy:u"}, {"name": "id", "event": "dummy:u", "attr": {"build_id": true}}]'
	program=$(command -v perf2json-workload)
	id=$(readelf -n "$program" | awk '/Build ID/ { print $3 }')
	results 'of("MMAP2") | map(select(.record.addr == "0x0000210000000000") | [.event, .record.build_id, .record.ino]) | unique' \
		"[[\"id\",\"$id\",null],[\"inode\",null,$(stat -c %i "$program")]]"
}

@test "NAMESPACES names each namespace" {
	need_root
	trace -- perf2json-workload unshare <<<'{"config": "dummy", "namespaces": true}'
	results 'of("NAMESPACES") | last.record.namespaces[] | select(.name == "net").inode' \
		"$(stat -Lc %i /proc/self/ns/net)"
}

@test "inherit_stat gives the kernel's own READ records" {
	need_root
	trace -- perf2json-workload forks 1 calls 40 <<<"{\"config\": \"$LSEEK\", \"inherit\": 1, \"inherit_stat\": 1}"
	results 'of("READ") | map(select(.synthetic).record.value)' '[40]'
	results 'of("READ") | map(select(.synthetic | not).record | keys) | unique' '[["pid","tid","value"]]'
}

@test "a deferred callchain follows its sample in record 22" {
	need_root
	need_kernel 6.19
	trace -- perf2json-workload calls 1 <<<"{\"event\": \"$LSEEK\", \"attr\": {\"sample_type\": \"CALLCHAIN\",
		\"defer_callchain\": true, \"defer_output\": true}}"
	results '[.[0].sample.callchain[-2:] == ["PERF_CONTEXT_USER_DEFERRED", .[1].record.cookie], .[1].type,
		(.[1].record | .nr == (.ips | length))]' '[true,"PERF_RECORD_CALLCHAIN_DEFERRED",true]'
}

@test "throttling is reported and counted" {
	need_root
	trace -q --meta -- perf2json-workload spin 100 <<<'{"config": "sched:sched_stat_runtime", "sample_period": 1}'
	results '(of("THROTTLE") | length) as $n | [$n > 0, $n == summary.throttled]' '[true,true]'
	results 'of("THROTTLE")[0].record | keys' '["id","stream_id","time"]'
}

@test "a thread name that is not UTF-8 can be recovered" {
	trace -e dummy:u -- perf2json-workload name $'a\xff"\e\n'
	results 'of("COMM") | last.record | [(.comm | explode), .comm_hex]' '[[97,65533,34,27,10],"61ff221b0a"]'
}

@test "a write_backward ring gives its newest records, oldest first" {
	need_root
	trace --meta -f "$SAMPLES/flight-recorder.json"
	results 'samples | map(.raw.offset) | [length > 20, length < 100, . == [range(100000 - length; 100000)]]' \
		'[true,true,true]'
	results 'summary | [.lost, .late]' '[0,0]'
}

@test "SIGUSR2 dumps what a write_backward ring has gained" {
	need_root
	start -f "$SAMPLES/flight-recorder.json" -- perf2json-workload calls 5 ready ready await go calls 3
	wait_for test -e ready
	results 'samples | length' 0
	kill -USR2 "$tracer"
	wait_for grep -q '"offset":4' out
	touch go
	finish
	results 'samples | map(.raw.offset)' '[0,1,2,3,4,0,1,2]'
}

@test "--raw, --int64, --time and --tag shape the line" {
	need_root
	trace -e $LSEEK --raw both --int64 string --time relative --tag 'a=b"c' --meta -- perf2json-workload calls 2
	results 'samples | last | [.raw.offset, .raw.whence, .period, .data[24], (.time | tonumber < 60e9)]' \
		'["1",0,"1",1,true]'
	results 'map(.tags) | unique' '[{"a":"b\"c"}]'
	trace -e $LSEEK --raw bytes -- perf2json-workload calls 1
	results 'samples[0] | [has("raw"), has("data")]' '[false,true]'
}

@test "START's clock readings map time to wall time, on any clock" {
	for attr in '{}' '{"size": 64}' '{"clockid": "MONOTONIC_RAW"}' '{"clockid": "REALTIME"}'; do
		before=$(date +%s%3N)
		trace --meta -n 1 -- true <<<"{\"event\": \"page-faults:u\", \"attr\": $attr}"
		results "meta(\"START\")[0].clock as \$clock | (samples[0].time - \$clock.time + \$clock.realtime) / 1e6
			| . >= $before and . <= $(date +%s%3N) + 1" true
	done
}

@test "--exact gives the kernel the attr byte for byte" {
	request='{"type": 1, "config": 2, "sample_period": 1, "sample_type": 8, "flags": "0x1021", "config4": "0xabcd"}'
	need_kernel 6.19
	AS=preloaded PRELOAD_LOG=attrs trace --exact -- perf2json-workload touch 5 <<<"$request"
	equal "$(od -An -tx8 -v attrs | xargs printf '0x%s ' | xargs printf '%x ')" \
		"9000000001 2 1 8 0 1021 0 0 0 0 0 0 0 0 0 0 0 abcd "
	results 'samples | map(select(.addr | startswith("0x00002000"))) | length' 5
}

@test "an addition never overrides a key that was written" {
	request='[{"event": "dummy:u", "attr": {"sample_id_all": false, "use_clockid": false, "enable_on_exec": false}},
		"page-faults:u"]'
	trace --meta -- perf2json-workload touch 5 <<<"$request"
	results 'meta("START")[0].events | map(.added | keys)' \
		'[["disabled","per_cpu_fds","read_format"],["disabled","enable_on_exec","per_cpu_fds","read_format","sample_id_all","sample_type"]]'
	results 'of("COMM") | map([.event, .sample])' '[["dummy:u",{}]]'
	results 'samples | map(select(.addr | startswith("0x00002000"))) | length' 5
}

@test "remove_on_exec lasts from the command's exec to its next" {
	need_root
	trace -- perf2json-workload calls 3 exec calls 5 <<<"{\"event\": \"$LSEEK\", \"attr\": {\"remove_on_exec\": true}}"
	results 'samples | length' 3
}

@test "an event that says enable false stays off" {
	trace -- true <<<'{"attr": {"config": "page-faults", "exclude_kernel": true}, "enable": false}'
	results 'map(.record.value)' '[0]'
}

# without_tracefs SCRIPT: in a mount namespace that has neither tracefs nor debugfs.
without_tracefs() {
	unshare --mount sh -ec 'grep -E " (trace|debug)fs " /proc/mounts | cut -d" " -f2 | sort -r | xargs -r umount
		'"$1"
}

@test "tracefs is found when mounted, in debugfs, or in a saved copy" {
	need_root
	mkdir mount
	without_tracefs 'mount -t tracefs none mount
		perf2json doctor | jq -r .tracefs.where >where
		mkdir -p copy/events/syscalls/sys_enter_lseek
		cp mount/events/syscalls/sys_enter_lseek/format copy/events/syscalls/sys_enter_lseek
		umount mount
		mount -t debugfs none mount
		perf2json doctor | jq -r .tracefs.where >where-debugfs
		[ ! -d mount/tracing/events ] || touch automounted'
	equal "$(<where)" "$PWD/mount"

	# A recent kernel can be built not to mount tracefs inside debugfs.
	if [[ -e automounted ]]; then
		equal "$(<where-debugfs)" "$PWD/mount/tracing"
	else
		contains "$(<where-debugfs)" detached
	fi
	sed -i 's/ offset;/ position;/' copy/events/syscalls/sys_enter_lseek/format
	trace --tracefs copy -e $LSEEK -- perf2json-workload calls 2
	results 'samples | map(.raw.position)' '[0,1]'
}

@test "the detached mount leaves the mount table alone" {
	need_root
	[[ $VARIANT != valgrind ]] || skip "valgrind lacks the calls of a detached mount"
	without_tracefs 'cat /proc/self/mountinfo >before
		perf2json -e syscalls:sys_enter_read -- cat /proc/self/mountinfo >out 2>during
		cat /proc/self/mountinfo >after'
	results 'samples | any(.raw.count > 0)' true
	run -1 grep ' tracefs ' before
	diff before during
	diff before after
}

@test "a payload that does not fit its format keeps what fits, and the stream goes on" {
	need_root
	mkdir -p copy/events/syscalls/sys_enter_lseek
	printf 'name: sys_enter_lseek\nID: %s\nformat:\n\tfield:long offset;\toffset:24;\tsize:8;\tsigned:1;\n\tfield:long far;\toffset:900;\tsize:8;\tsigned:1;\n\nprint fmt: ""\n' \
		"$(perf2json list $LSEEK | jq .id)" >copy/events/syscalls/sys_enter_lseek/format
	trace_exits 4 --strict --meta --tracefs copy -e $LSEEK -- perf2json-workload calls 2
	results 'of("SAMPLE") | map([.sample.raw, (.sample.data | length > 0), (.error | contains("far"))])' \
		'[[{"offset":0},true,true],[{"offset":1},true,true]]'
	results 'summary.undecodable' 2
}

@test "the decoder: each sample bit, each record type, each truncation" {
	unit decode
}

@test "a task's time_enabled counts once, however many CPUs have an fd" {
	trace -- perf2json-workload spin 50 <<<'[{"event": "dummy:u", "group": "g"},
		{"event": "task-clock:u", "group": "g", "attr": {"sample_period": 0}}]'
	results 'of("READ")[0].record | .time_enabled / .time_running | . >= 1 and . < 1.2' true
}

@test "a clockid beyond size does not stop an event from sharing a ring" {
	trace -q -n 1 -- true <<<'{"config": "page-faults", "size": 64, "clockid": 1, "inherit": 1, "sample_period": 1,
		"exclude_kernel": 1}'
	results length 1
}
