#!/usr/bin/env bats
# The rarer errors and warnings of a script. steps.bats has the common ones.
# shellcheck disable=SC2016

load ../helpers
load script

@test "a ring that cannot be shared is explained" {
	two() { echo "\"events\": [{\"name\": \"a\", $1 \"attr\": {$DUMMY $2}}, {\"name\": \"b\", \"attr\": {$DUMMY $3}}]"; }
	local redirect='output "event": "a", "to": "b"' map_a='mmap "event": "a", "pages": 1' map_b='mmap "event": "b", "pages": 1'
	hold HOLD
	# shellcheck disable=SC2154
	refused EINVAL "b watches another" "one CPU" "$(two "\"pid\": $target," ', "inherit": false')" "$map_b" "$redirect"
	refused EINVAL "other direction" "both or neither" "$(two '' ', "write_backward": true')" "$redirect"
	refused EINVAL "b has no ring" "mmap step" "$(two)" "$map_b" 'munmap "event": "b"' "$redirect"
	refused EINVAL "output cannot be changed" "munmap it first" "$(two)" "$map_a" "$map_b" "$redirect"
	refused EBADF "fd 2 is not that of an event" "null to detach" "$(two)" 'output "event": "a", "to": 2'
	refused EINVAL "FD_OUTPUT needs a ring" "map that event first" "$(two)" "$map_b" 'munmap "event": "b"' \
		'open "event": "a", "group_fd": "b", "flags": "FD_OUTPUT"'
}

@test "an fd that is neither a cgroup nor a BPF program is named" {
	need_root
	refused EINVAL "PID_CGROUP needs" '\"cgroup\"' "\"attr\": {$DUMMY}" 'open "flags": "PID_CGROUP"'
	refused EBADF "999 is not a cgroup's" "leave flags out" "\"attr\": {$DUMMY}" 'open "flags": "PID_CGROUP", "pid": 999, "cpu": 0'
	play 3 "\"attr\": {$LSEEK}" 'ioctl "request": "0x40042408", "value": 999'
	contains "$(<err)" "fd 999 is not a BPF program" "use a bpf step"
}

@test "a change that a running event takes late gets a warning whose advice works" {
	local sampled="\"attr\": {$FAULTS, \"sample_period\": 9, \"sample_type\": \"ADDR\"}"
	play 0 "$sampled" 'period "value": 5'
	contains "$(<err)" "at /steps/0" "keeps the old period" "disable the event before"
	play 0 "$sampled" disable 'period "value": 5' enable
	equal "$(<err)" ""

	local group="\"events\": [{\"name\": \"a\", \"group\": \"g\", \"attr\": {\"config\": \"task-clock\", \"exclude_kernel\": true}},
		{\"name\": \"b\", \"group\": \"g\", \"attr\": {$FAULTS, \"disabled\": true}}]"
	play 0 "$group" 'enable "event": "b"'
	contains "$(<err)" "leader is on another PMU" "enable the member first"
	play 0 "$group" 'disable "event": "a"' 'enable "event": "b"' 'enable "event": "a"'
	equal "$(<err)" ""
}

@test "an inherited event that signals is warned that it has no ring" {
	play 0 "\"attr\": {$FAULTS, \"sample_period\": 9, \"sample_type\": \"ADDR\", \"inherit\": true}" signal
	contains "$(<err)" "signals and counts, but no samples"
}

@test "after ten unmet expectations, one warning gives the total" {
	local reads=()
	for _ in {1..12}; do reads+=('read "expect": {"ret": 1}'); done
	play 1 "\"attr\": {$DUMMY}" "${reads[@]}"
	equal "$(grep -c '/expect' err)" 10
	contains "$(<err)" "12 expectations were not met in all"
	steps 'map(select(.unmet)) | length' 12
}

@test "a work step that execs says when perf2json-workload is missing" {
	mkdir alone
	cp "$BUILD/perf2json" alone
	alone() { PATH=$PWD/alone "$@"; }
	AS=alone play 127 "\"attr\": {$DUMMY}" 'work "run": "forks 1 exec"'
	contains "$(<err)" "exec cannot run perf2json-workload" "beside perf2json"
}

@test "a read of a group that grew after a fork is explained" {
	need_kernel 6.6
	local inherited="$FAULTS, \"inherit\": true"
	# The dummy event, without inherit, keeps the kernel from swapping events with the child.
	refused ECHILD "a child has a copy of the group" "add members before the fork" \
		"\"events\": [{\"name\": \"a\", \"attr\": {$inherited, \"read_format\": \"GROUP\"}},
			{\"name\": \"b\", \"attr\": {$inherited}}, {\"attr\": {$DUMMY}}]" \
		'work "run": "forks 1 hold"' 'open "event": "b", "group_fd": "a"' 'read "event": "a"'
}

@test "a script that may make over a million mappings is refused" {
	jq -n '{events: [range(1100) | {name: "e\(.)", group: "g", attr: {config: "page-faults", sample_period: 1}}],
		steps: [range(1000) | {do: "open", event: "e0"}]}' >script.json
	trace_exits 2 -f script.json
	contains "$(<err)" "more than 1048576 mappings" "several runs"
}

@test "a step that this kernel or the runner cannot make is explained" {
	AS=preloaded PRELOAD_FAIL_IOCTL=0x2403 refused EIO "for a reason that perf2json does not know" dmesg "\"attr\": {$DUMMY}" reset
	AS=preloaded PRELOAD_NO_IOCTL=0x2403 refused ENOTTY "lacks the ioctl for reset" "newer kernel" "\"attr\": {$DUMMY}" reset
	play 3 "\"attr\": {$DUMMY}" 'repeat "times": 2, "steps": [{"do": "work", "run": "threads 1 hold"}]'
	contains "$(<err)" "still waits at a hold from an earlier round"
	need_root
	refused EINVAL "only for events of the type TRACEPOINT" "a tracepoint's event" "\"attr\": {$DUMMY}" query_bpf
}

@test "a runner or a task that cannot be started is explained" {
	need_program strace
	AS="failing_calls clone,clone3 EAGAIN" play 3 "\"attr\": {$DUMMY}" id
	contains "$(<err)" "cannot start the script's runner" "raise ulimit -u"
	AS="failing_calls readlink,readlinkat EIO" play 3 "\"attr\": {$DUMMY}" exec
	contains "$(<err)" "an exec step needs /proc to be mounted"
	AS="failing_calls clone,clone3 EAGAIN:when=3" play 3 "\"attr\": {$DUMMY}" \
		'fork "task": "a"' 'fork "task": "b"' 'fork "task": "c"'
	contains "$(<err)" "at /steps/2" "the task cannot start"
}

@test "a mapping that cannot be split or resized is explained" {
	local map='mmap "pages": 2' cause="will not split an event's mapping"
	refused EINVAL "$cause" "leave" "\"attr\": {$DUMMY}" "$map" 'munmap "pages": 1'
	refused EFAULT "$cause" "leave" "\"attr\": {$DUMMY}" "$map" 'mremap "pages": 8'
}

@test "a user is told that the steps for BPF need root" {
	need_paranoid_2
	AS=as_user refused EPERM "QUERY_BPF needs CAP_PERFMON" "run as root" "\"attr\": {$DUMMY}" query_bpf
	AS=as_user play 3 "\"attr\": {$DUMMY}" 'bpf "program": "keep"'
	contains "$(<err)" "will not load the BPF program keep" CAP_BPF
}

@test "a BPF object without a program is refused" {
	need_root
	need_program clang
	clang -target bpf -x c -c -o empty.o - <<<'__attribute__((section("license"))) char terms[] = "MIT";'
	play 2 "\"attr\": {$DUMMY}" 'bpf "program": "empty.o"'
	contains "$(<err)" "empty.o has no program"
}
