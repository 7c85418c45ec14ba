#!/usr/bin/env bats
# perf2json explain: what a run would open, without running anything.

load ../helpers

LSEEK=syscalls:sys_enter_lseek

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
