#!/usr/bin/env bats
# diff with real guests, and the atlas's hints on an old kernel.

load ../helpers

setup_file() {
	need_program qemu-system-x86_64
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	OLD=$("$ROOT/tests/kernels/fetch" 5.10 "$ROOT/build/kernels") || skip "needs Debian's kernels"
	NEW=$("$ROOT/tests/kernels/fetch" 6.12 "$ROOT/build/kernels") || skip "needs Debian's kernels"
	export OLD NEW
}

@test "diff finds a field that came between two images" {
	trace_exits 1 diff "$OLD" "$NEW" kmem:kmalloc sched:sched_switch --fields node,next_pid
	query out 'map([.event, .field, .change])' '[["kmem:kmalloc","node","added"]]'
}

@test "an old kernel's refusals name the series that takes the setting, and diff sums them up" {
	echo '{"attr": {"config": "page-faults", "sample_period": 1}, "exact": true, "cpu": 0, "command": ["true"],
		"matrix": [{"/attr/config3": [1], "/attr/mmap": [false, true]}, {"/attr/build_id": [true]},
			{"/attr/inherit": [true], "/attr/sample_type": ["READ|TID", "READ"]}, {"/attr/sample_type": ["REGS_USER"]}]}' >request.json
	perf2json explain -q --kernel "$OLD" -f request.json >old
	query old 'map(.error.hint | capture("; Linux (?<rest>.*)").rest // null)' \
		'["6.12 or later takes config3","6.12 or later takes config3","6.1 or later takes build_id","6.12 or later takes PERF_SAMPLE_READ with inherit and PERF_SAMPLE_TID",null,null]'
	trace_exits 1 diff old "$NEW" -f request.json
	query out 'map([.variant, .variants, .old.error.errno, .new.error])' \
		'[[{"/attr/config3":1},2,"E2BIG",null],[{"/attr/build_id":true},1,"EINVAL",null],[{"/attr/sample_type":"READ|TID"},1,"EINVAL",null]]'
}
