#!/usr/bin/env bats
# Runs the code blocks of docs/cookbook.md themselves, and checks their answers.

load ../helpers
load ../recipes
load ../probe/helpers

PATH=$ROOT/build/conda/duckdb/bin:$PATH:/usr/share/perl5/Devel/NYTProf

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD
	ln -s "$ROOT/samples" samples
	# Some recipes run as another user.
	umask 0
}

@test "every block of the cookbook is run by a test" {
	equal "$(grep -c '^```sh$' "$ROOT/docs/cookbook.md")" \
		"$(grep -hoE '(recipe|block) "[^"]+"( [0-9])?' "$BATS_TEST_FILENAME" \
			"$ROOT"/tests/{recipes.bash,output/spark.bats} | grep -v '[[$]' | sort -u | wc -l)"
}

@test "the slowest system calls" {
	need_root
	recipe "are slowest"
	equal "$(grep -E '^(lseek|clock_nanosleep)' out | awk '{ print $1, $2 }' | sort | xargs)" "clock_nanosleep 20 lseek 1000"
	recipe "are slowest" 2
	query out 'map(select(.["entry.names.id"] == "clock_nanosleep").duration >= 6e7)' '[true]'
	query out 'all(.duration >= 5e7)' true
}

# It watches every task's wakeups, so it runs in the guests.
@test "the guests run the recipe for run-queue latency" {
	grep -qF "$(block "wait for a CPU")" "$ROOT/tests/kernels/machine/pairs.bash"
}

@test "flame graphs show the workload's functions, on a CPU and off it" {
	need_program flamegraph.pl
	recipe "Flame graphs"
	contains "$(<cpu.svg)" "<svg" "<title>_start (" "<title>workload_inner (" "<title>step_touch (" "</svg>"
	need_root
	recipe "Flame graphs" 2
	contains "$(<offcpu.svg)" "<title>step_naps ("
	grep -qE '<title>step_sleep \([0-9]{2,3},[0-9]{3},[0-9]{3} ns' offcpu.svg
}

@test "counts for each second, as CSV" {
	recipe "each second"
	equal "$(cut -d , -f 2 out | head -n 5 | xargs)" "event task-clock page-faults task-clock page-faults"
	faults=$(awk -F , '$2 == "page-faults" { sum += $3 } END { print sum }' out)
	((faults >= 1000 && faults < 1500)) || fail "$faults faults for 1000 pages"
}

@test "perf reports on an exact attr" {
	need_program perf
	recipe "perf report"
	grep -qE '^ +9[0-9.]+% +\[\.\] step_touch' out || fail "$(<out)"
}

@test "files opened" {
	need_uprobes
	[[ -d /sys/bus/event_source/devices/kprobe ]] ||
		tracefs_file events/syscalls/sys_enter_openat/format | grep -q __filename_val ||
		skip "needs kprobes, or a kernel that records the strings of system calls"
	recipe "Which files"
	grep -qx /etc/passwd out
	grep -q '/libc.so.6$' out
}

@test "commands executed, with their arguments and parents" {
	need_uprobes
	recipe "Which commands"
	query out 'map(.argv)' '[["/bin/echo","one","two words"],["/bin/true"]]'
	query out '[.[0].parent == .[1].parent, .[0].parent > 0, .[0].pid != .[1].pid] | all' true
}

@test "allocation sizes, with their callers" {
	need_uprobes
	recipe "Who allocates"
	# opendir() allocates a buffer of 32 KiB and a header.
	awk '$1 ~ /dir/ && $4 > 32768' out | grep -q . || fail "$(<out)"
}

@test "one function's latency" {
	need_uprobes
	recipe "one function"
	query out 'map([.duration >= 20e6, .["raw.result"]])' '[[true,0],[true,0]]'
}

@test "slow queries, of a stand-in for PostgreSQL" {
	need_uprobes
	"${CC:-cc}" -o postgres "$ROOT/tests/pair/nested.c"
	background ./postgres for-ever
	export pid=$! postgres=./postgres
	wait_for grep -qx postgres "/proc/$pid/comm"
	recipe "queries are slow"
	query out 'map(select(.query == "SELECT slow()")) | length > 1 and (.[:-1] | all(.duration >= 2e7))' true
	query out 'all(.duration > 1e7)' true
}

@test "the latency of a loop device" {
	need_root
	[[ -e /dev/loop-control ]] || skip "needs loop devices"
	truncate -s 1M disk
	# A loop device that is detached while it is open goes away with its last fd.
	device=$(losetup --find --show disk)
	exec {held}<"$device"
	losetup --detach "$device"
	background sh -c "while dd if=$device of=/dev/null iflag=direct bs=4k count=5 status=none; do sleep 0.05; done"
	dev=$(($(stat -c '0x%t << 20 | 0x%T' "$device"))) recipe "a disk take"
	exec {held}<&-
	grep -qE '^RS? +[0-9]+ +[0-9.]+% +[0-9.]+[num]?s ' out || fail "$(<out)"
}

@test "the lifetimes of connections to a listener on loopback" {
	need_root
	# shellcheck disable=SC2016
	background perl -MIO::Socket::INET -e '
		my $listener = IO::Socket::INET->new(Listen => 1, LocalAddr => "127.0.0.1") or die;
		system("echo " . $listener->sockport . " >port");
		while (1) {
			my $client = IO::Socket::INET->new("127.0.0.1:" . $listener->sockport) or die;
			my $server = $listener->accept;
			select(undef, undef, undef, 0.1);
		}'
	wait_for test -s port
	port=$(<port) recipe "TCP connections"
	query out 'all(.["names.daddr"] == "127.0.0.1" and .duration >= 1e8)' true
}

@test "a lock's waiter and waker, and the stacks that leak" {
	need_uprobes
	"${CC:-cc}" -D_GNU_SOURCE -g -pthread -o app "$ROOT/tests/docs/faulty_app.c"
	recipe "for a lock"
	read -r _ waiter waker < <(grep '^tids' err)
	grep -qE "^ *$waiter +$waker +1 " out || fail "$(cat out err)"
	recipe "leak memory"
	equal "$(grep -oE ';main;(leak|tidy)\b.*' out | sed -E 's/;main;([a-z]+).* /\1 /')" "leak 3000"
}

@test "the sender of a signal" {
	need_root
	background perf2json-workload await never
	export pid=$!
	background sh -c "while kill -WINCH $pid; do sleep 0.05; done"
	sender=$!
	recipe "sent that signal"
	grep -qE "\b$sender\b.*sig=[A-Z]*(28|WINCH) .*pid=$pid" out || fail "$(<out)"
}

@test "the stacks before a slow call" {
	need_root
	recipe "before a slow call"
	grep -qE 'clock_nanosleep;.* 1$' out || fail "$(<out)"
	# The spin has about 1200 samples, and at most 100 ms of it are in the window.
	samples=$(awk '/^cpu-clock/ { sum += $NF } END { print sum + 0 }' out)
	((samples > 0 && samples < 500)) || fail "$(<out)"
}

@test "the writers of a variable, without root" {
	((EUID != 0)) || need_paranoid_2
	RUNNER=as_user recipe "Who writes"
	equal "$(sed 's/;.*;/ /' out)" $'starter step_write 2\nworker step_write 15'
}

@test "the mappings of a command and of a running process, without root" {
	((EUID != 0)) || need_paranoid_2
	RUNNER=as_user recipe "map what"
	equal "$(awk '$5 ~ /\/true$/ && $4 == "r-x"' out | wc -l)" 1
	equal "$(awk '$5 == "[stack]" { print $4 }' out | sort -u)" rw-

	background perf2json-workload map 3 map-data 2 ready started await never
	export pid=$!
	wait_for test -e started
	recipe "map what" 2
	while read -r range permissions _ _ _ path; do
		[[ $path == /* ]] || continue
		printf '%s\t0x%016x\t%d\t%s\n' "$pid" "0x${range%-*}" "$((0x${range#*-} - 0x${range%-*}))" \
			"${permissions:0:3}"
	done <"/proc/$pid/maps" >expected
	[[ -s expected ]]
	equal "$(awk '$5 ~ /^\/[^\/]/' out | cut -f 1-4)" "$(<expected)"
}

@test "the check that is made of a C reproducer" {
	SYNTAX=json block 'C reproducer' >refresh.json
	run -0 perf2json check refresh.json
	contains "$output" "3 passed, 0 failed, 0 skipped"
}

@test "a matrix of what this kernel takes" {
	recipe "one kernel take"
	query "$(uname -r).answers" '.[:4] | map([.variant[], .error.errno])' \
		'[["IP",false,null],["IP",true,null],["READ",false,null],["READ",true,"EINVAL"]]'
}

@test "layouts that changed between two kernels" {
	need_root
	recipe "tracepoint layouts"
	mv old.jsonl new.jsonl
	jq -c 'if .event == "sched:sched_switch" then .event = "sched:gone"
	       elif .event == "syscalls:sys_exit_close" then .fields[-1] += {type: "int", size: 4}
	       else . end' new.jsonl >old.jsonl
	run recipe "tracepoint layouts" 2
	equal "$status" 1
	equal "$(grep -E ' (sched|syscalls):' out)" "removed  sched:gone
added    sched:sched_switch
retyped  syscalls:sys_exit_close ret: int (size 4, signed) -> long (size 8, signed)"
}

@test "statistics over several runs" {
	recipe "from run to run"
	query out 'map([.event, .runs])' '[["context-switches",10],["page-faults",10],["task-clock",10]]'
	query out '.[1] | .min >= 1000 and .min <= .mean and .mean <= .max and .max < 1500' true
	query runs.jsonl 'map(.tags.run) | unique | length' 10
	expected=$(jq 'select(.event == "page-faults").record.value' runs.jsonl |
		awk '{ sum += $1; squares += $1 * $1 } END { print sqrt((squares - sum * sum / NR) / (NR - 1)) }')
	query out ".[1].stddev - $expected | fabs < 0.051" true
}

@test "system calls without root, from a saved tracefs" {
	need_root
	need_paranoid_2
	recipe "without root"
	RUNNER=as_user recipe "without root" 2
	query out 'map([.[]])' '[[0,"EBADF"],[1,"EBADF"]]'
}

@test "DuckDB reads the tagged lines of several hosts as they are" {
	need_root
	need_program duckdb
	trace_three_hosts
	recipe "DuckDB"
	equal "$(xargs <out)" "host,syscall,error,calls db1,lseek,EBADF,100 web1,lseek,EBADF,100 web2,lseek,EBADF,100"
}
