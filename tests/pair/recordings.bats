#!/usr/bin/env bats
# decode --pair knows what a recording lacks: other CPUs, filtered and throttled hits, and its end.
# shellcheck disable=SC2016 # $$ is the traced shell's

load ../helpers

W=perf2json-workload
MOVES='syscalls:sys_*_sched_setaffinity'

@test "a recording of some CPUs gives no pair that spans the others" {
	need_root
	need_cpus 2
	trace -C 0 -e "$MOVES,sched:sched_switch" -o perf.data -- taskset -c 0 $W pin 1 pin 0
	perf2json decode --format perf.data perf.data | cat >piped.data
	for file in perf.data piped.data; do
		trace decode --pair $file
		results 'samples | map(select(.raw.__syscall_nr) | has("duration")) | .[-2:]' '[false,false]'
		contains "$(<err)" "a call may end on a CPU that is not watched"
	done
	trace_exits 2 decode --pair=offcpu perf.data
	contains "$(<err)" "a wait may end on a CPU that is not watched"
}

# The filters pass the entry of a call that fails, and the exit of a later one that does not.
HALVES=(-e syscalls:sys_enter_close --filter 'fd == 99' -e syscalls:sys_exit_close --filter 'ret == 0')

build_closer() {
	cc -o closer -x c - <<<'int close(int); int main(void) { close(99); close(0); }'
}

@test "a recording with a filter on both halves gives no pair of different calls" {
	need_root
	build_closer
	trace "${HALVES[@]}" -o perf.data -- ./closer
	trace decode --pair perf.data
	results 'samples[-2:] | map([.raw.fd, .duration])' '[[99,null],[null,null]]'
	trace -e 'syscalls:sys_*_lseek' --filter 'comm ~ "perf2json*"' -o perf.data -- $W calls 3
	trace decode --pair perf.data
	results 'samples | map(.entry.raw.offset)' '[0,1,2]'
}

@test "filters that hide the end of a pair get a warning, or a refusal if it is a wait" {
	need_root
	trace explain "${HALVES[@]}" --pair=syscalls:sys_enter_close,syscalls:sys_exit_close,tid -- true
	contains "$(<err)" "it and syscalls:sys_enter_close have different filters" --where
	trace -e sched:sched_switch --filter 'prev_pid > 0' -o perf.data -- true
	trace_exits 2 decode --pair=offcpu perf.data
	contains "$(<err)" "nothing would show when a thread runs again" context_switch
}

@test "perf record's -C and --filter are read from its command line" {
	need_root
	need_cpus 2
	need_program perf
	build_closer
	unshare -m perf record -q -B "${HALVES[@]}" -o perf.data ./closer
	trace decode --pair perf.data
	results 'samples[-2:] | map([.raw.fd, .duration])' '[[99,null],[null,null]]'
	unshare -m perf record -qBC0 -e "$MOVES" --filter 'comm == "mover"' -o perf.data \
		taskset -c 0 $W name mover pin 1 pin 0
	trace decode --pair perf.data
	results 'samples | map(has("duration"))' '[false,false]'
}

@test "a call that outlasts a recording is unfinished, up to the run's end" {
	need_root
	mkfifo fifo
	background perf2json -e 'syscalls:sys_*_read' -o perf.data -- sh -c 'echo $$ >pid; exec cat fifo' 2>err
	local tracer=$!
	exec 9>fifo
	wait_for grep -q pipe_read "/proc/$(<pid)/wchan"
	sleep 0.2
	kill "$tracer"
	wait "$tracer" || true
	trace decode --pair perf.data
	results 'samples[-1] | [.unfinished, .duration >= 2e8]' '[true,true]'
}

@test "no pair spans the time for which an event was throttled" {
	python3 - >perf.data <<-'EOF'
		import struct, sys
		def record(kind, *words, before=b""):
		    body = before + struct.pack(f"{len(words)}Q", *words)
		    sys.stdout.buffer.write(struct.pack("IHH", kind, 0, 8 + len(body)) + body)
		THROTTLE, UNTHROTTLE, SAMPLE, ATTR, UPDATE, TID, MS = 5, 6, 9, 64, 78, 7 << 32 | 7, 10**6
		sys.stdout.buffer.write(b"PERFILE2" + struct.pack("Q", 16))
		for id, name in (1, b"uprobe:f"), (2, b"uretprobe:f"):  # with IDENTIFIER, TID and TIME
		    record(ATTR, id, before=struct.pack("IIQQQQQ80x", 1, 128, 1 + id, 1, 0x10006, 0, 1 << 18))
		    record(UPDATE, before=struct.pack("QQ16s", 2, id, name))
		for kind, id, ms in ((SAMPLE, 1, 1), (THROTTLE, 2, 2), (UNTHROTTLE, 2, 5), (SAMPLE, 2, 6),
		                     (SAMPLE, 1, 20), (SAMPLE, 2, 23)):
		    time = ms * MS
		    record(kind, *((id, TID, time) if kind == SAMPLE else (time, id, id, TID, time, id)))
	EOF
	trace decode --pair perf.data
	results 'samples | map(.duration)' '[null,null,3000000]'
}
