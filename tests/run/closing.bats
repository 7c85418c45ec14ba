#!/usr/bin/env bats
# The kernel's slow closing of tracepoints happens after perf2json has exited.

load ../helpers

@test "a process that holds only disabled events of perf2json's closes the tracepoints, and ends" {
	need_root
	need_program strace
	# strace waits for every descendant, and -y names what each close() has closed.
	ASAN_OPTIONS=detect_leaks=0 strace -ff -y -o calls -e trace=close,prctl,setsid,read \
		"$BUILD/perf2json" -e 'syscalls:sys_enter_get[pug]id' -- true >out 2>err
	closer=$(grep -l p2j-closer calls.*)
	contains "$(sed '/^read(/q' "$closer")" setsid 'close(0<' 'close(2<'
	equal "$(sed '/^read(/q' "$closer" | grep -c perf_event)" 0
	equal "$(tail -n 1 "$closer")" "+++ exited with 0 +++"
}
