#!/usr/bin/env bats
# Kernel filters: the words that they take, and what is said of one that is wrong or cannot match.
# shellcheck disable=SC2154,SC2016 # start and hold set $tracer and $target; $PID is perf2json's

load ../helpers

LSEEK=syscalls:sys_enter_lseek
OPENAT=syscalls:sys_enter_openat
FUNCTION=uprobe:perf2json-workload:workload_function

# The filter that the one warning or error in ./err tells the user to write.
advised() {
	sed -n 's/^  write \([^,]*\).*/\1/p' err
}

@test "translations, refusals and warnings, on a format with a field of each kind" {
	unit filter
}

@test "perf2json evaluates a filter on the values that the output shows" {
	unit evaluate
}

@test "a filter takes the words that --names prints, and added shows the numbers" {
	need_root
	trace --meta --names -e $OPENAT --filter 'flags & O_CREAT' \
		-e syscalls:sys_exit_openat --filter 'ret == -EISDIR || ret == ENOTDIR' \
		-- sh -c 'true >made; true >.; true <made/x; true'
	results 'meta("START")[0].events | map(.added.filter)' '["flags & 0x40","ret == -21 || ret == -20"]'
	results 'samples | map(.names | .ret // (.flags | contains("O_CREAT")))' '[true,true,"EISDIR","ENOTDIR"]'
	trace -e raw_syscalls:sys_enter --filter 'id == lseek' -- perf2json-workload calls 7
	results 'samples | length' 7
	trace -e $OPENAT --filter 'dfd == AT_FDCWD' -- cat /dev/null
	results 'samples | all(.raw.dfd == -100)' true
	trace explain -e sock:inet_sock_set_state --filter 'newstate == TCP_ESTABLISHED' \
		-e $LSEEK --filter 'offset == 1' -- true
	results '.[0].events | map(.added.filter)' '["newstate == 1",null]'
}

@test "names of values that are joined by | mean any of them" {
	need_root
	trace --names -e syscalls:sys_exit_openat --filter 'ret == EISDIR|ENOTDIR|EWOULDBLOCK' \
		-- sh -c 'true >made; true >.; true <made/x; true'
	results 'samples | map(.names.ret)' '["EISDIR","ENOTDIR"]'
	trace explain -e sock:inet_sock_set_state --filter 'newstate != TCP_ESTABLISHED|TCP_SYN_SENT' -- true
	results '.[0].events[0].added.filter' '"!(newstate == 1 || newstate == 2)"'
	for filter in 'ret & ENOENT' 'ret < ENOENT|EACCES'; do
		trace_exits 3 -e syscalls:sys_exit_openat --filter "$filter" true
		contains "$(<err)" "values, not flags" "write ret == ENOENT"
	done
}

@test "a filter takes the name of a kernel function" {
	need_root
	need_kernel 6.4
	trace --names -e timer:hrtimer_start --filter 'function == hrtimer_wakeup' -- perf2json-workload naps 3
	results 'samples | map(.names.function) | [length >= 3, unique]' '[true,["hrtimer_wakeup"]]'
	trace_exits 3 -e timer:hrtimer_start --filter 'function == no_such_function' -- true
	contains "$(<err)" "no function no_such_function"
}

@test "\$PID is each process of -p" {
	need_root
	hold HOLD calls 5
	first=$target
	background perf2json-workload await go calls 3
	second=$!
	start -p "$first,$second" -e $LSEEK --filter 'common_pid == $PID && offset != $PID'
	touch go
	finish
	results 'samples | length' 8
	results 'meta("START")[0].events[0].added.filter | [scan("offset == ([0-9]+)")[0] | tonumber] | sort' \
		"$(jq -nc "[$first, $second] | sort")"

	hold HOLD calls 0
	trace explain -p "$target" <<<'{"event": "sched:sched_waking", "pid": -1, "filter": "pid == $PID"}'
	results '.[0].events[0].added.filter' "\"pid == $target\""
	trace_exits 2 explain -p "$target,$$" -e $LSEEK --filter 'common_pid > $PID'
	contains "$(<err)" "stands for 2 tasks"
}

@test "a refusal names the place and the fix" {
	need_root
	trace_exits 3 -e syscalls:sys_exit_openat --filter 'ret == -2 or ret == -13' -- true
	contains "$(<err)" 'column 11, `or ret == -13`' 'write ||'
	trace_exits 3 -e $LSEEK --filter 'pid == 1' -- true
	equal "$(advised)" common_pid
	trace_exits 3 -e sock:inet_sock_set_state --filter 'daddr == 127.0.0.1' -- true
	perf2json -e sock:inet_sock_set_state --filter "$(advised)" --names -o out -- perf2json-busy >port
	results 'samples | map(.names.daddr) | unique' '["127.0.0.1"]'
}

# hits FILTER EVENT COMMAND...: prints how many samples the filter passes, which draws no warning.
hits() {
	trace -e "$2" --filter "$1" -- "${@:3}"
	equal "$(<err)" ""
	wc -l <out
}

@test "a filter means what it says about the values that the output shows" {
	need_root
	for filter in 'fd == 4294967295' 'fd == -1' 'fd > 2' 'comm == "perf2json-workload"' \
		'comm ~ "*workl"' 'comm ~ "perf2json-worklo*"' 'comm != "$PID"'; do
		equal "$filter: $(hits "$filter" $LSEEK perf2json-workload calls 4)" "$filter: 4"
	done
	equal "$(hits 'comm ~ "7z*"' $LSEEK perf2json-workload calls 1 name 7zip calls 2)" 2
	equal "$(hits 'comm == "$PID"' $LSEEK perf2json-workload calls 1 name '$PID' calls 2)" 2
	equal "$(hits 'dfd > 2' $OPENAT cat /dev/null)" 0
	equal "$(hits 'dfd < 0 && filename == "/dev/null" && flags & O_RDONLY' $OPENAT cat /dev/null)" 1
}

@test "!= holds for a text that the kernel cannot read" {
	need_root
	trace -e $OPENAT --filter 'filename != "/dev/null" && dfd == 77' \
		-- python3 -ISc 'import ctypes; ctypes.CDLL(None).openat(77, 8, 0)'
	results 'samples | map(.raw.filename)' '["0x0000000000000008"]'
}

@test "random filters pass exactly the hits that they are true of" {
	need_root
	for ((seed = 1; seed <= (${THOROUGH:+1} + 0 ? 200 : 2); seed++)); do
		"$ROOT/tests/filter/random_filters.py" $seed 80
	done
}

@test "under --exact the kernel gets a filter as it is written, but for its names" {
	need_root
	trace explain --exact -e $OPENAT --filter 'dfd > 2' -e $OPENAT --filter 'dfd > 2 && flags & O_CREAT' -- true
	results '.[0].events | map(.added.filter)' '[null,"dfd > 2 && flags & 0x40"]'
	trace_exits 3 explain --exact -e $LSEEK --filter 'offset == -1' -- true
	equal "$(advised)" "offset == 0xffffffffffffffff"
}

@test "a filter without a meaning is refused, even if the kernel takes it" {
	need_root
	trace_exits 3 -e raw_syscalls:sys_enter --filter 'args == 1' -- true
	contains "$(<err)" "args is not one"
	trace_exits 3 -e $LSEEK --filter 'comm ~ "[[:digit:]]*"' -- true
	contains "$(<err)" "[0-9]"
	trace -e $LSEEK --filter 'fd < 0' -- perf2json-workload calls 1
	equal "$(<out)" ""
	contains "$(<err)" "fd runs from 0 to 4294967295, so the test is never true"
}

@test "a second --filter narrows the first, and neither can reach into the other" {
	need_root
	trace -e $LSEEK --filter 'offset == 1 || offset == 2' --filter 'offset != 2' -- perf2json-workload calls 4
	results 'samples | map(.raw.offset)' '[1]'
	trace_exits 3 -e $LSEEK --filter 'fd == 3) || (fd > 0' --filter 'offset == 1' -- true
	contains "$(<err)" "column 8" "a ) too many"
	need_kernel 6.4
	for exact in "" --exact; do
		trace explain $exact -e kmem:kmalloc --filter 'call_site.function != kstrdup' --filter 'bytes_req > 0' -- true
	done
}

@test "a filter of a page is too long, and one byte less works" {
	need_root
	trace_exits 3 -e $LSEEK --filter "$(printf '%-*s' "$(getconf PAGESIZE)" 'offset == 2')" -- true
	contains "$(<err)" "shorten it by 1,"
	filter=$(printf '%-*s' $(($(getconf PAGESIZE) - 1)) 'offset == 2 && common_pid == 2147483647')
	trace explain -e $LSEEK --filter "$filter" -- true
	trace_exits 3 explain -a -e $LSEEK --filter "$filter" -- true
	contains "$(<err)" "of them perf2json's" --include-self
	trace explain -a --include-self -e $LSEEK --filter "$filter" -- true
	filter="$(printf 'fd == %s || ' {1000..1200}) fd == 0"
	(($(getconf PAGESIZE) == 4096)) || return 0
	trace_exits 3 explain -e $LSEEK --filter "$filter" -- true
	contains "$(<err)" "--exact sends it as written"
	trace explain --exact -e $LSEEK --filter "$filter" -- true
}

@test "a filter cannot escape the parentheses that join it to perf2json's own" {
	need_root
	trace_exits 3 explain -a -e $LSEEK --filter 'fd == 99) || (fd != 99' -- true
	contains "$(<err)" "column 9" "a ) too many"
}

@test "perf2json hides itself by name, whatever quotes the name has" {
	need_root
	for name in 'a"b' "a\"b'c"; do
		cp "$BUILD/perf2json" "$name"
		unshare -pf --mount-proc "./$name" -a -e $LSEEK --filter 'comm == "p2j-quotes"' \
			-- perf2json-workload name p2j-quotes calls 3 >out
		results 'samples | length' 3
	done
}

@test "a filter on a probe's arguments" {
	need_root
	need_pmu uprobe
	trace -e "$FUNCTION n=\$arg1:s32 who=\$comm" --filter 'n >= 3 && n != -1 && who ~ "perf2json-w*"' \
		-- perf2json-workload call 5
	results 'samples | map(.raw.n)' '[3,4]'
	trace_exits 3 -e "$FUNCTION count=\$arg1:s32" --filter 'cuont == 1' -- true
	contains "$(<err)" "not a field of this probe" 'did you mean "count"?'
	trace_exits 3 -e "$FUNCTION p=\$arg1" --filter 'p == "text"' -- true
	contains "$(<err)" "the type :string"
	trace_exits 3 -e $FUNCTION --filter 'first == 1' -- true
	contains "$(<err)" "fetch it as an argument"
}

@test "a filter sees the sign of a structure's second member, which is some bits of a register" {
	need_root
	need_pmu uprobe
	need_program cc
	echo 'struct pair { int a, b; }; __attribute__((noinline)) int f(struct pair p) { return p.a + p.b; }
		int main(void) { for (int i = -2; i <= 2; i++) f((struct pair){ 7, i }); }' | cc -g -x c - -o pair
	trace -e 'uprobe:./pair:f b=p.b' --filter 'b < 1 && b != -1' -- ./pair
	results 'samples | map(.raw.b)' '[-2,0]'
}
