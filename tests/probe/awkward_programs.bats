#!/usr/bin/env bats
# Probes on awkward programs: those with files of their own, other linkers, languages and ABIs.
# shellcheck disable=SC2016,SC2154

load ../helpers
load ../probe/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_uprobes
	LIBC=$(ldd "$(type -P perf2json-workload)" | awk '$1 == "libc.so.6" { print $3 }')
}

# attached EVENT...: traces $target, which is waiting for ./go, to its end.
attached() {
	wait_for test -e ready
	start -p "$target" "${@/#/--event=}"
	touch go
	finish
}

@test "a path under /proc/PID means the file in that process's mount namespace" {
	mkdir place
	cp "$(type -P perf2json-workload)" place/program
	background unshare --mount sh -c 'mount -t tmpfs none place && cp "$1" place/program &&
		ln -s "$PWD/place/program" place/link && exec place/program ready ready await go call 19' \
		sh "$(type -P perf2json-workload)"
	target=$!
	attached "uprobe:/proc/$target/"{exe,"root$PWD/place/"{program,link}}:workload_function \
		"uprobe:/proc/$target/exe:workload_function \$arg1" "uprobe:$PWD/place/program:workload_function"
	results 'samples | length' $((5 * 19))
}

@test "with --pid, a library is the one that the process maps" {
	cp "$LIBC" libc.so.6
	LD_LIBRARY_PATH=$PWD hold HOLD map 7
	attached uprobe:libc.so.6:mmap 'uprobe:libc:mmap $arg2'
	results 'samples | length' 14
	equal "$(<err)" ""
}

@test "so is one that has been deleted since" {
	cp "$LIBC" libc.so.6
	LD_LIBRARY_PATH=$PWD hold HOLD map 7
	rm libc.so.6
	attached uprobe:libc.so.6:mmap 'uprobe:libc.so.6:mmap $arg2'
	results 'samples | length' 14
}

@test "a file that the process does not map gets a warning" {
	cc -o subject "$SOURCES/subject.c"
	hold HOLD
	attached uprobe:./subject:handle
	contains "$(<err)" "process $target maps no ./subject"
}

@test "a command's library is found by its run path" {
	mkdir lib
	cp "$LIBC" lib/libc.so.6
	cc -o subject -Wl,-rpath,'$ORIGIN/lib' "$SOURCES/subject.c"
	trace -e uprobe:libc.so.6:exit -- ./subject
	results 'samples | length' 1
}

without_loader_cache() {
	unshare --mount sh -c 'mount --bind /dev/null /etc/ld.so.cache; exec "$@"' sh "$@"
}

@test "a library is found without the loader's cache" {
	AS=without_loader_cache trace -e uprobe:libc.so.6:clock_nanosleep -e uprobe:libc:clock_nanosleep -- perf2json-workload naps 3
	results 'samples | length' 6
}

@test "a USDT semaphore is raised in a program or a library that lld has linked" {
	need_program ld.lld
	cc -fuse-ld=lld -o marks "$ROOT/tests/symbols/marks.c"
	trace -e usdt:./marks:marks:guarded -- ./marks 4
	values '[{"arg1": 0}, {"arg1": 1}, {"arg1": 2}, {"arg1": 3}]'

	cc -fuse-ld=lld -shared -fPIC -Wl,-Bsymbolic -o libmarks.so "$ROOT/tests/symbols/marks.c"
	cc -o user -L. -lmarks -Wl,-rpath,"$PWD"
	trace -e usdt:./libmarks.so:marks:guarded -- ./user 4
	results 'samples | length' 4

	trace -e usdt:./marks:marks:guarded -- sh -c './marks 4; true'
	contains "$(<err)" "its guarded probes will not fire" separate-loadable-segments
}

@test "the kernel's return probe is refused on Go code, and not on C code beside it" {
	cc -o program "$SOURCES/go.s"
	refused 2 uretprobe:./program:main.work "kills a Go program"
	trace explain --exact -e 'uretprobe:./program:main*' -e uprobe:./program:main.work -- true
	query out '.[0].events | map(.name)' '["uretprobe:./program:main","uprobe:./program:main.work"]'
}

@test "under --exact, a return probe on setjmp is refused, and one in C++ gets a warning" {
	run -2 perf2json --exact -e uretprobe:libc.so.6:__sigsetjmp -- true
	contains "$output" "returns a second time"
	need_program g++
	g++ -o throws "$SOURCES/throws.cc"
	trace explain --exact -e uretprobe:./throws:Gate::pass -- ./throws 1
	contains "$(<err)" exception "aborts the program"
	trace -e uretprobe:./throws:Gate::pass -- ./throws 1
	equal "$(<err)" ""
}

@test "returns that are nested too deep for the kernel's return probe are reported" {
	cc -o subject "$SOURCES/subject.c"
	trace -e 'uretprobe:./subject:descend at=%sp' -e uretprobe:./subject:handle -- ./subject handle 100
	equal "$(<err)" ""
	trace -e uretprobe:./subject:descend --filter '__probe_func != 0' -- ./subject descend 100
	results 'samples | length' 64
	contains "$(<err)" "36 of 100 calls have no return" "64 deep"
}

need_32_bit_program() {
	need_x86
	cc -m32 -static -nostdlib -fno-pie -e start -o compat "$SOURCES/compat.c"
	./compat || skip "needs IA32_EMULATION"
}

@test "a 32-bit task's system calls have their own names" {
	need_32_bit_program
	local command=(-e raw_syscalls:sys_enter -- sh -c './compat; exit')
	local names='samples | map(.names.id) | [(index(["getpid", "lseek", "exit"]) > 0), .[-1]]'
	trace --names "${command[@]}"
	results "$names" '[true,"exit_group"]'
	results 'samples | any(has("regs_user"))' false

	trace --format perf.data -o recording "${command[@]}"
	trace decode --names recording
	results "$names" '[true,"exit_group"]'
}

@test "syscalls:* on a 32-bit task gets one warning" {
	need_32_bit_program
	trace -e syscalls:sys_enter_lseek -e syscalls:sys_exit_lseek -- ./compat
	equal "$(grep -c "compat is a 32-bit program" err)" 1
	contains "$(<err)" raw_syscalls:sys_enter
}
