#!/usr/bin/env bats
# explain, list and doctor, and the warnings for attrs that open but mislead.

load ../helpers

LSEEK=syscalls:sys_enter_lseek

# warns REQUEST FIELD TEXT...: REQUEST, in jq's syntax, gets exactly one warning.
warns() {
	jq -n "$1" >request
	trace explain -f request -- true
	results '.[0].warnings | map([.fields[0], (.hint | length > 5)])' "[[\"$2\",true]]"
	contains "$(<err)" warning: "${@:3}"
}

@test "PERIOD cancels a period, and its absence floods sched_stat_runtime" {
	need_root
	warns "{config: \"$LSEEK\", sample_period: 100, sample_type: \"PERIOD|RAW\"}" sample_type \
		"ignores sample_period 100" "remove PERF_SAMPLE_PERIOD"
	warns '{config: "page-faults", sample_period: 100, sample_type: "PERIOD"}' sample_type "every hit"
	warns '{config: "sched:sched_stat_runtime", sample_period: 1, sample_type: "RAW"}' sample_type \
		floods "add PERF_SAMPLE_PERIOD"
}

@test "a sample_type with no period, and flags that do nothing alone" {
	warns '{config: "page-faults", exclude_kernel: 1, sample_type: "IP"}' sample_period '"sample_period": 1'
	warns '{config: "dummy", exclude_kernel: 1, mmap2: 1}' mmap2 '"mmap": true'
	warns '{config: "dummy", exclude_kernel: 1, comm_exec: 1}' comm_exec '"comm": true'
	warns '{config: "dummy", exclude_kernel: 1, size: 64, sig_data: 1}' sig_data "size 64 ends before"
}

@test "exclude_kernel on an event that happens in the kernel" {
	need_root
	warns '"context-switches:u"' exclude_kernel "leaves nothing" "remove exclude_kernel"
	warns '"raw_syscalls:sys_enter:u"' exclude_kernel "leaves nothing"
}

@test "a wakeup event on one task, a tracepoint without RAW, and an exec that never comes" {
	need_root
	warns '"sched:sched_waking"' config '"pid": -1'
	warns '{config: "sched:sched_switch", sample_period: 1}' sample_type "add PERF_SAMPLE_RAW"
	warns "{event: \"$LSEEK\", pid: -1, filter: \"common_pid == \$PID\", attr: {enable_on_exec: 1}}" \
		enable_on_exec "never enabled"
}

@test "a saved tracefs whose id is another event's" {
	need_root
	mkdir -p copy/events/syscalls/sys_enter_lseek
	printf 'name: sys_enter_lseek\nID: %s\nformat:\n\tfield:int x;\toffset:8;\tsize:4;\tsigned:1;\n' \
		"$(perf2json list syscalls:sys_enter_close | jq .id)" >copy/events/syscalls/sys_enter_lseek/format
	warns "{event: \"$LSEEK\", tracefs: \"copy\"}" config "some other event"
}

@test "wakeup_events 1 is mentioned only once the rate makes it matter" {
	need_root
	request="{\"event\": \"$LSEEK\", \"attr\": {\"wakeup_events\": 1}}"
	trace -- perf2json-workload calls 100 <<<"$request"
	equal "$(<err)" ""
	trace --meta -- perf2json-workload calls 30000 <<<"$request"
	results 'meta("WARNING") | map(.fields)' '[["wakeup_events"]]'
	contains "$(<err)" "20 times"
}

@test "a command that ends with no samples, when inherit is off" {
	need_root
	trace --meta -- perf2json-workload forks 1 calls 5 \
		<<<"{\"config\": \"$LSEEK\", \"sample_period\": 1, \"sample_type\": \"RAW\"}"
	results 'map(.type[10:])' '["START","WARNING","SUMMARY"]'
	contains "$(<err)" '"inherit": true'
	trace -- perf2json-workload forks 1 spin 300 <<<'{"config": "task-clock", "sample_period": 2e8}'
	contains "$(<err)" '"inherit": true'
}

@test "an ordinary user's named event gets exclude_kernel, with a warning" {
	need_paranoid_2
	AS=as_user warns '"page-faults"' exclude_kernel "may not see the kernel"
	results '.[0].events[0].attr.exclude_kernel' true
	AS=as_user trace -q -e page-faults -- perf2json-workload touch 10
	equal "$(<err)" ""
	results 'samples | map(select(.addr | startswith("0x00002000"))) | length' 10
}

@test "ordinary, correct requests get no warning" {
	need_root
	trace explain -- true <<<"[\"$LSEEK\", \"$LSEEK:u\", \"sched:sched_stat_runtime\", \"cpu-clock\", \"dummy\", \"cs\",
		{\"config\": \"page-faults\"}, {\"event\": \"$LSEEK\", \"attr\": {\"sample_period\": 0}},
		{\"event\": \"$LSEEK\", \"attr\": {\"sample_period\": 9}}, {\"config\": \"dummy\", \"comm\": 1, \"sample_type\": \"TID\"},
		{\"event\": \"sched:sched_waking\", \"pid\": -1, \"filter\": \"pid == \$PID\"}]"
	results '.[0].warnings' '[]'
	equal "$(<err)" ""
}

@test "explain runs nothing, writes no file, and lists what is added apart from the attr" {
	trace explain -o file -m 8 -- touch ran <<<'{"config": "page-faults", "sample_period": 1, "exclude_kernel": 1}'
	[[ ! -e ran && ! -e file ]]
	results 'map([keys_unsorted, .rings, .pages, .events[0].fds])' '[[["events","rings","pages","warnings"],1,8,1]]'
	results '.[0].events[0] | [.attr.sample_type, .added.sample_type, .added.enable_on_exec]' \
		'[null,["PERF_SAMPLE_TIME","PERF_SAMPLE_IDENTIFIER"],true]'
	trace explain --exact -- true <<<'{"config": "page-faults", "sample_period": 1, "exclude_kernel": 1}'
	results '.[0].events[0].added' '{}'
}

@test "explain exits as the run would, with the error in its object" {
	trace_exits 3 explain -- true <<<'{"type": 1, "config": 99, "exclude_kernel": 1}'
	results 'map([.error.stage, .error.errno, .events[0].attr.config])' '[["open","ENOENT",99]]'
	trace_exits 2 explain --meta <<<'{"tpye": 1}'
	results 'map([.error.stage, .error.where])' '[["request","/tpye"]]'
	trace_exits 127 explain -e dummy:u -- no-such-program
}

@test "explain's events are a request for the same attrs" {
	need_root
	trace explain -e $LSEEK -e cpu-clock:u -e dummy -e mem:0x1000/4:w \
		-e uretprobe:perf2json-workload:workload_function -- true
	jq '{events: [.events[] | {name, attr}]}' out >request
	equal "$(jq '.events | length' request)" 5
	trace explain -f request -- true
	results '.[0] | {events: [.events[] | {name, attr}]}' "$(jq -c . request)"
}

@test "list takes globs and systems, and feeds a run" {
	need_root
	trace list 'syscalls:*_lseek' page-faults
	results 'map([.event, .kind])' \
		'[["page-faults","software"],["syscalls:sys_enter_lseek","tracepoint"],["syscalls:sys_exit_lseek","tracepoint"]]'
	trace list raw_syscalls
	results 'map(.event)' '["raw_syscalls:sys_enter","raw_syscalls:sys_exit"]'
	perf2json list 'syscalls:*_lseek' | jq '{event}' >request
	trace -- perf2json-workload calls 4 <request
	results length 8
	trace_exits 2 list sched:sched_swich
}

@test "list finds a part of a name, in any case, only when nothing else matches" {
	need_root
	trace list _LSEEK
	results 'map(.event) | contains(["syscalls:sys_enter_lseek", "syscalls:sys_exit_lseek"]) and all(test("_lseek"))' true
	trace list raw_syscalls faults
	results 'map(.event) | [any(. == "minor-faults"), any(. == "raw_syscalls:sys_exit")]' '[true,true]'
	trace list syscalls
	results 'all(.event | startswith("syscalls:"))' true
	trace_exits 2 list no-such-word
	trace_exits 2 -e openat -- true
	contains "$(<err)" syscalls:sys_enter_openat syscalls:sys_exit_openat
}

@test "list without tracefs still has the other events" {
	while read -r events; do
		! as_user test -r "$events" || skip "needs a tracefs that is closed to users"
	done < <(awk '$3 == "tracefs" { print $2 "/events" } $3 == "debugfs" { print $2 "/tracing/events" }' /proc/mounts)
	AS=as_user trace list
	results 'any(.event == "cpu-clock") and all(.kind != "tracepoint")' true
	contains "$(<err)" "tracepoints are left out"
}

@test "doctor says what root can do" {
	need_root
	trace doctor
	results '.[0] | [.paranoid, .capabilities.CAP_SYS_ADMIN, .tracefs.ok, .attr_size >= 112, .locked_memory.unlimited]' \
		"[$(</proc/sys/kernel/perf_event_paranoid),true,true,true,true]"
	results '.[0].pmus | map(.name)' "$(cd /sys/bus/event_source/devices && jq -nc '$ARGS.positional | sort' --args -- *)"
	results '.[0].can | map(select(.ok).name) | contains(["own_tasks", "cpu_wide", "tracepoints"])' true
}

@test "doctor tells an ordinary user how to get what is missing" {
	need_paranoid_2
	(ulimit -l 64 && AS=as_user trace doctor)
	results '.[0].locked_memory.budget_kb' $(($(</proc/sys/kernel/perf_event_mlock_kb) * $(getconf _NPROCESSORS_ONLN) + 64))
	results '.[0].can | map({(.name): (.fix // .ok)}) | add | [.own_tasks, .kernel_mode, .cpu_wide]' \
		'[true,"sudo sysctl kernel.perf_event_paranoid=1","sudo sysctl kernel.perf_event_paranoid=0"]'
	results '.[0].can | all(.ok != has("fix"))' true
	AS=as_user trace doctor --text
	contains "$(<out)" "yes  own_tasks" "no   cpu_wide" "EACCES: sudo sysctl"
}

@test "the demo shows tracepoint records to root, and page faults to an ordinary user" {
	need_root
	need_paranoid_2
	mkdir mk
	cp "$ROOT/mk/demo.sh" mk
	cp "$BUILD/perf2json" .
	mk/demo.sh >out
	results 'map(.event) | unique' '["syscalls:sys_enter_openat"]'
	as_user mk/demo.sh >out
	results 'map(.event) | [length, unique]' '[5,["page-faults:u"]]'
}

@test "settings that leave nothing to see" {
	clock='config: "cpu-clock", sample_freq: 9, exclude_kernel: 1'
	warns "{$clock, sample_regs_user: 1}" sample_regs_user PERF_SAMPLE_REGS_USER
	warns "{$clock, sample_type: \"STACK_USER\"}" sample_stack_user PERF_SAMPLE_STACK_USER
	warns "{$clock, exclude_user: 1}" exclude_user "no mode"
	warns "{attr: {$clock, disabled: false}, enable: false}" disabled "not disabled"
	warns "{attr: {$clock, sample_type: \"IP\"}, symbols: true, exact: true}" sample_type "names will be null"
	warns "{attr: {$clock, sample_type: \"IP\", write_backward: 1}, symbols: true}" write_backward "time of the dump"
}

@test "a command that gains privileges" {
	need_root
	install -m 4755 -o 65534 /bin/true setuid
	trace explain -e page-faults -- ./setuid
	contains "$(<err)" "./setuid gains privileges"
}
