#!/usr/bin/env bats
# perf2json trace: its lines, its flags, recordings, and strace as the oracle.
# shellcheck disable=SC2016,SC2154

load ../helpers

need_texts() {
	tracefs_file events/syscalls/sys_enter_openat/format | grep -q __filename_val ||
		[[ -d /sys/bus/event_source/devices/kprobe ]] || skip "needs kprobes, or Linux 6.19"
}

need_x86() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

agrees_with_strace() {
	local threads calls arguments share
	"$BATS_TEST_DIRNAME/compare.py" ours theirs.* >figures
	read -r threads calls arguments share <figures
	echo "# $threads threads, $calls calls, $arguments arguments, $share% the same" >&3
	((threads >= 20 && calls > 1000 && arguments > 2000 && share >= 95))
}

@test "ordinary programs make the calls that strace shows, with the same arguments" {
	need_root
	need_texts
	for program in strace python3 git make; do need_program "$program"; done
	cc -o loopback "$BATS_TEST_DIRNAME/loopback.c"
	export LC_ALL=C PATH=$BUILD:/usr/bin:/bin
	setarch -R strace -ff -e verbose=none -o theirs "$BATS_TEST_DIRNAME/programs" >printed 2>&1
	setarch -R perf2json trace --strict -o ours "$BATS_TEST_DIRNAME/programs" >printed 2>&1
	agrees_with_strace
	[[ ${THOROUGH:-} && $(uname -m) == x86_64 ]] || return 0
	rm theirs.*
	cp "$BATS_TEST_DIRNAME/programs" .

	# The same in a guest with kprobes, which gets the programs that the command names.
	PATH=$ROOT/build/release:/usr/bin:/bin perf2json -e dummy -qo /dev/null \
		--kernel "$("$ROOT/tests/kernels/fetch" 6.12 "$ROOT/build/kernels")" --copy programs --copy loopback -- sh -c '
		: mkdir cp ln mv chmod touch truncate mkfifo ls cat dd sort du readlink find make sleep rm
		ip link set lo up
		setarch -R strace -ff -e verbose=none -o theirs ./programs small >printed 2>&1
		setarch -R perf2json trace --strict -o ours ./programs small >printed 2>&1
		tar c ours theirs.*' >results.tar
	tar xf results.tar
	agrees_with_strace
}

@test "a line has the arguments, their names, the result and the duration" {
	need_root
	need_texts
	trace_exits 1 trace -e openat cat missing
	query out 'map(select(.names.filename == "missing") | [.comm, .syscall, .args.dfd, .names,
		.ret, .errno, .duration > 0])' \
		'[["cat","openat",-100,{"dfd":"AT_FDCWD","filename":"missing","flags":"O_RDONLY"},-2,"ENOENT",true]]'
	touch 'a "b"'
	trace trace --text -e 'rename*,mmap,exit_group' mv 'a "b"' c
	contains "$(<out)" 'AT_FDCWD, "a \"b\"", AT_FDCWD, "c", RENAME_NOREPLACE) = 0 <' 'exit_group(0) = ?' \
		'mmap(NULL, 8192, PROT_READ|PROT_WRITE, MAP_PRIVATE|MAP_ANONYMOUS, -1, 0) = 0x'
}

@test "a path is right, or marked as cut or uncertain" {
	need_root
	need_texts
	local long path
	printf -v long 'd%03d/' {1..100}
	for path in "$long" $'a\xe6\x97\xa5b' 'é' $'a\nb' $'a\x7f' $'a\t'"$long" a.b a... ab; do
		trace_exits 1 trace -e statx,newfstatat stat "$path"
		P=$path query out 'map(select(.errno and (.names.filename | test("^[adé]"))) |
			.names.filename as $ours | (if .uncertain then env.P | gsub("[[:cntrl:]]"; ".") else env.P end) as $path |
			if .cut then $path | startswith($ours) else $ours == $path end)' '[true]'
	done
	query out 'map(select(.names.filename == "ab") | [.cut, .uncertain])' '[[null,null]]'
	trace_exits 1 trace --text -e openat cat $'a\nb'
	grep -qF -e '"a\nb", ' -e '"a.b"?, ' out
}

@test "-e takes names, globs, classes and exceptions" {
	need_root
	trace trace -e 'trace=mprot*,close' true
	query out 'map(.syscall) | unique' '["close","mprotect"]'
	trace trace -e %memory -e '!mmap,munmap' true
	query out 'map(.syscall) | unique' '["brk","mprotect"]'
	trace trace -e trace=memory true
	query out 'map(.syscall) | unique' '["brk","mmap","mprotect","munmap"]'
	trace trace -e '!close' true
	query out 'map(.syscall) | [any(. == "close"), last]' '[false,"exit_group"]'
	trace_exits 2 trace -e opnat true
	contains "$(<err)" 'no system call matches "opnat"' 'did you mean "openat"?'
}

@test "list has the calls of a class" {
	trace list %net
	query out 'map(select(.event == "connect" or .event == "openat") | [.event, .kind])' '[["connect","syscall"]]'
	trace_exits 2 list %fil
	contains "$(<err)" 'did you mean "%file"?'
}

@test "a restarted call, a signal and a killed thread each have their line" {
	need_root
	cc -o restart "$BATS_TEST_DIRNAME/restart.c"
	trace_exits 143 trace -e read,rt_sigreturn,kill ./restart
	query out '.[0].pid as $parent | map(select(.pid == $parent and .args.count != 832) |
		[.syscall // .signal // .killed_by, .errno])' \
		'[["read","ERESTARTSYS"],["SIGUSR1",null],["rt_sigreturn",null],["read",null],["kill",null],["SIGTERM",null]]'
}

@test "a killed command has its signal, and no signal is guessed" {
	need_root
	ulimit -c 0
	trace_exits 139 trace --text -e kill sh -c 'kill -SEGV $$'
	equal "$(cut -d ' ' -f 3- out | tail -n 2)" $'--- SIGSEGV ---\n+++ killed by SIGSEGV +++'
	trace_exits 137 trace --by killed_by --where 'killed != null' sh -c 'kill -KILL $$'
	query out 'map([.killed_by, .count])' '[["SIGKILL",1]]'
	trace_exits 143 trace -e kill sh -c 'sh -c "kill -USR1 \$\$"; exit 143'
	query out 'map(select(.killed) | .killed_by // "SIGUSR1")' '["SIGUSR1"]'
	trace trace -e kill sh -c '(until grep -q ") T" /proc/$$/stat; do :; done; kill -CONT $$) & kill -STOP $$'
	query out 'map(.killed // .signal // empty | select(. != "SIGCHLD"))' '["SIGSTOP"]'
}

@test "a sleep that a stop interrupts goes on in restart_syscall" {
	need_root
	trace trace -e '*sleep,restart_syscall' sh -c 'sleep 60 & state() { until grep -q "$1" /proc/$!/$2; do :; done; }
		state nanosleep wchan; kill -STOP $!; state ") T" stat; kill -CONT $!; state ") S" stat; kill -KILL $!; wait'
	query out 'map(select(.comm == "sleep") | [.syscall // .signal // .killed, .errno])' \
		'[["clock_nanosleep","ERESTART_RESTARTBLOCK"],["SIGSTOP",null],["restart_syscall","ERESTART_RESTARTBLOCK"],[true,null]]'
}

@test "a child has no line for its parent's fork, and exit_group has no result" {
	need_root
	trace trace --meta --strict -e %process sh -c '/bin/true; :'
	query out 'map(select(.syscall) | select(.syscall | test("fork|clone")) | .ret > 0)' '[true]'
	query out 'map(select(.syscall == "exit_group") | [.ret, .duration, .unpaired])' \
		'[[null,null,null],[null,null,null]]'
	query out 'map(select(.syscall == "execve") | [.args == null, .ret])' '[[true,0],[false,0]]'
}

@test "a 32-bit task has its own numbers" {
	need_root
	need_x86
	cc -m32 -static -nostdlib -fno-pie -e start -o compat "$ROOT/tests/probe/compat.c"
	./compat || skip "needs a kernel that runs 32-bit programs"
	trace trace -e getpid,lseek,exit,writev ./compat
	query out 'map([.syscall, .args.fd, .names.whence, .errno])' \
		'[["getpid",null,null,null],["lseek",-1,"SEEK_SET","EBADF"],["exit",null,null,null]]'
}

@test "a 64-bit task that calls by int 0x80 has the 32-bit numbers for those calls alone" {
	need_root
	need_x86
	cc -o int80 "$BATS_TEST_DIRNAME/int80.c"
	./int80 || skip "needs a kernel that takes 32-bit calls"
	for stack in -f -g -k; do
		trace trace "$stack" -e getpid,lseek,readv,writev,execve sh -c 'exec ./int80'
		query out 'map([.syscall, .args.fd, .args.offset]) | .[-5:]' \
			'[["execve",null,null],["getpid",null,null],["lseek",-1,7],["getpid",null,null],["lseek",-2,8]]'
	done
	trace --names -e 'raw_syscalls:*' --filter 'id == 19 || id == 59' ./int80
	query out 'map(.sample.names.id)' '["execve","lseek","lseek"]'
	trace -e 'raw_syscalls:*' -o calls.data ./int80
	trace trace -i calls.data -e lseek
	query out 'map(.args.fd)' '[-1,-2]'
}

@test "-p attaches, and a call that is still going on at the end is unfinished" {
	need_root
	hold HOLD calls 100
	background perf2json trace --meta -e lseek -p "$target" >out
	local tracer=$!
	wait_for grep -q PERF2JSON_START out
	touch go
	wait "$tracer"
	query out 'map(select(.syscall == "lseek")) | length' 100
	trace trace -d 1s -e '*sleep' sleep 60
	query out 'map([.ret, .unfinished, .duration > 0])' '[[null,true,true]]'
}

@test "--fields, --by, --where, -c and -Z go by the keys of a line" {
	need_root
	trace trace -fc -e lseek perf2json-workload calls 1000
	query out 'map([.syscall, .count, .sum > 0])' '[["lseek",1000,true]]'
	trace trace --format csv --fields syscall,args.count,ret --where 'args.fd == 1' -e write printf abc
	equal "$(<out)" $'syscall,args.count,ret\nwrite,3,3'
	trace_exits 1 trace -Z cat missing
	query out 'all(.ret < 0)' true
	trace_exits 2 trace --by args.fdd true
	contains "$(<err)" 'did you mean "args.fd"?'
	for stack in -g -k; do
		trace trace "$stack" -e lseek perf2json-workload calls 1
		query out 'map(.frames | length > 1 and all(.dso | contains("kernel") | not))' '[true]'
		equal "$(<err)" ""
	done
}

@test "strace's other flags are taken, or answered" {
	need_root
	trace trace -fttT -eclose -o lines true
	query lines 'map(.syscall) | unique' '["close"]'
	trace_exits 2 trace -f -P /etc/passwd true
	contains "$(<err)" 'trace has no option -P' "--where 'names.filename"
	trace_exits 2 trace -e signal=none true
	contains "$(<err)" "--where 'signal == null'"
}

@test "without tracefs, a recording's arguments are numbered" {
	need_root
	trace -e 'raw_syscalls:*' -o calls.data -- perf2json-workload calls 3
	chmod a+r calls.data
	! as_user test -r /sys/kernel/tracing/events || skip "needs a tracefs that only root may read"
	AS=as_user trace trace -i calls.data -e lseek
	contains "$(<err)" "the arguments are called arg0 to arg5" "run as root"
	query out 'map(.args.arg1)' '[0,1,2]'
}

@test "a recording of raw_syscalls gives the same lines" {
	need_root
	trace -e 'raw_syscalls:*' -o calls.data -- perf2json-workload calls 50
	trace trace -i calls.data -e lseek
	query out '[length, (map([.comm, .names.whence]) | unique | length), .[0].comm]' '[50,1,"perf2json-workl"]'
	trace_exits 2 trace -i calls.data -p 1
	contains "$(<err)" '-i reads a recording'
	trace -e page-faults -o faults.data -- true
	trace_exits 2 trace -i faults.data
	contains "$(<err)" "record with -e 'raw_syscalls:*'"
}

@test "under loss, no line joins two calls, and the loss is counted" {
	need_root
	hold HOLD calls 20000
	background perf2json trace --meta -m 2 -p "$target" >out 2>err
	tracer=$!
	wait_for grep -q PERF2JSON_START out
	freeze
	touch go
	wait "$target"
	kill -CONT "$tracer"
	finish
	query out 'last.record.lost > 30000' true
	query out 'map(select(.syscall == "lseek" and .duration)) | map(.ret) | unique | length' 1
}

@test "--where takes the names of flags, and a Chrome trace has the arguments by name" {
	need_root
	need_texts
	trace trace --format trace --where 'args.flags & O_CREAT && args.dfd == AT_FDCWD' -e openat touch new
	equal "$(jq -c '.traceEvents | map(select(.ph == "X") | [.name, .args.args, .args.ret > 2])' out)" \
		'[["openat",{"dfd":"AT_FDCWD","filename":"new","flags":"O_WRONLY|O_CREAT|O_NOCTTY|O_NONBLOCK","mode":"0666"},true]]'
	trace trace --format trace -e exit_group sh -c 'trap : USR1; kill -USR1 $$'
	equal "$(jq -c '.traceEvents | map(select(.ph == "i") | [.name, .args])' out)" \
		'[["signal",{"signal":"SIGUSR1"}],["exit_group",{"args":{"error_code":0}}]]'
}

@test "the exit of a call that -e leaves out is not taken for another call" {
	need_root
	need_program python3
	trace trace -e 'execve,sys*' /usr/bin/python3 -IS -c 'import os, signal
signal.signal(signal.SIGUSR1, lambda *_: None)
os.kill(os.getpid(), signal.SIGUSR1)
os.execve(os.open("/bin/true", os.O_RDONLY), ["true"], {})'
	query out 'map(.syscall // empty | select(. != "sysinfo"))' '["execve"]'
}

@test "every sample is in a line, or counted as left out" {
	need_root
	trace trace --meta sh -c 'ls -d /; :'
	query out '(map(select(.time) | if .duration then 2 else 1 end) | add) +
		(last.record.left_out | add) - last.record.samples' 0
}
