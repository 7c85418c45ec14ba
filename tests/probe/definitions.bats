#!/usr/bin/env bats
# Probes that are defined in tracefs: whom they follow, and that none is left behind.
# With THOROUGH set, each count is repeated 50 times.
# shellcheck disable=SC2016,SC2154

load ../helpers
load ../probe/helpers

PROBE="uprobe:$FUNCTION i=\$arg1:s64"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_uprobes
	OTHER=other_tool_$BASHPID/probe
}

teardown() {
	stop_background
	[[ ! -e other ]] || write_definition "-:$OTHER"
	check_valgrind_logs
}

write_definition() {
	unshare --mount sh -c 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null
		echo "$1" >>/sys/kernel/tracing/uprobe_events' sh "$1"
}

define_other_tools_probe() {
	cp "$(type -P true)" other
	write_definition "p:$OTHER $PWD/other:0x0"
}

# group_in FILE: the group of the first definition in a START or explain line.
group_in() {
	grep -om1 '"definition":"[pr]:perf2json_[0-9a-f]*' "$1" | head -n 1 | cut -d: -f3 | grep .
}

# defined NAME COUNT: tracefs has that many definitions with NAME in them.
defined() {
	equal "$(tracefs_file uprobe_events | grep -cF "$1")" "$2"
}

# hits COUNT ARG...: every run has exactly that many samples, and no warning.
hits() {
	local run
	for ((run = 0; run < (${THOROUGH:+1} + 0 ? 50 : 2); run++)); do
		trace --strict --fields tid "${@:2}"
		equal "$(wc -l <out) $(<err)" "$1 "
	done
}

@test "a probe with arguments follows threads and children" {
	hits 4000 -e "$PROBE" -- perf2json-workload threads 4 call 1000
	hits 4000 -e "$PROBE" -- perf2json-workload forks 4 call 1000
}

@test "it follows them through exec, and under a shell" {
	hits 3000 -e "$PROBE" -- perf2json-workload call 1000 exec threads 2 call 1000
	hits 2000 -e "$PROBE" -- sh -c 'perf2json-workload call 1000; perf2json-workload call 1000; true'
}

@test "so does every named probe" {
	local command=(-- perf2json-workload forks 2 threads 2 call 10)
	trace "${command[@]}" <<<"{\"event\": \"uprobe:$FUNCTION\", \"attr\": {\"inherit\": true}}"
	results 'samples | [length, (map(keys_unsorted) | unique)]' '[40,[["ip","pid","tid","time","cpu","regs_user"]]]'
	trace -e "uretprobe:$FUNCTION" "${command[@]}"
	results 'samples | length' 40
	trace record -e "uprobe:$FUNCTION" "${command[@]}"
	results 'samples | length' 40
	trace stat -e "uprobe:$FUNCTION" "${command[@]}"
	results 'of("READ") | map(.record.value)' '[40]'
	trace --pair -e "uprobe:$FUNCTION" -e "uretprobe:$FUNCTION" "${command[@]}"
	results 'samples | map(select(.duration)) | length' 40
}

@test "in an attached process it follows the old threads and the new ones" {
	hold threads 2 HOLD call 10 forks 1 call 5
	start -p "$target" -e "$PROBE"
	touch go
	finish
	results 'samples | group_by(.tid) | map(length) | sort' '[5,5,10,10]'
}

@test "explain shows the probe PMU's attr and the definition, and leaves nothing" {
	trace explain -e "$PROBE" -- true
	query out '.[0].events[0] | [.attr.type, (.added.definition | test(
		"^p:perf2json_\\w+/\\w+ /.*/perf2json-workload:0x\\w+ i=%(di|x0):s64$"))]' '["uprobe",true]'
	defined "$(group_in out)" 0
}

@test "no definition is left after any signal" {
	local signal group
	export ASAN_OPTIONS=handle_segv=0
	for signal in INT TERM HUP PIPE ALRM SEGV; do
		hold HOLD
		start -p "$target" -e "$PROBE"
		group=$(group_in out)
		defined "$group" 1
		prlimit --core=0 --pid "$tracer"
		kill "-$signal" "$tracer"
		touch go
		wait "$tracer" "$target" || true
		defined "$group" 0
	done
}

@test "no definition is left after a failure" {
	cp "$(type -P perf2json-workload)" failing
	local probe='uprobe:./failing:workload_function i=$arg1:s64'
	trace_exits 3 -e "$probe" -e "$probe bad=%nosuch" -- true
	trace_exits 127 -e "$probe" -- ./no-such-command
	run ! perf2json -e "$probe" -o /dev/full -- ./failing call 1000
	perf2json -e "$probe" -- ./failing call 10000 | head -n 1 >/dev/null
	defined "$PWD/failing" 0
}

@test "a killed run's definitions go at the next run, and nobody else's do" {
	define_other_tools_probe
	hold HOLD call 5
	start -p "$target" -e "$PROBE"
	local killed=$tracer orphan neighbour
	orphan=$(group_in out)
	mv out killed
	start -p "$target" -e "$PROBE"
	neighbour=$(group_in out)

	kill -KILL "$killed"
	wait "$killed" || true
	# A run of another pass may remove the orphan at once, so a guest tests that doctor reports it.
	perf2json doctor >report
	[[ $(<report) != *"$neighbour"* ]]

	perf2json -e page-faults -- true >/dev/null
	defined "$orphan" 0
	defined "$neighbour" 1
	defined "$OTHER" 1
	touch go
	finish
	results 'samples | length' 5
}

@test "no argument or name can add a definition, or remove one" {
	define_other_tools_probe
	local text key
	for text in $'$arg1\n-:'"$OTHER" "\$arg1;-:$OTHER" '$arg1#' '$arg1 b=$arg2' $'\\"a\n-:'"$OTHER"'"'; do
		jq -n --arg text "$text" "{event: \"uprobe:$FUNCTION\", args: {a: \$text}}" >request
		trace_exits 2 -f request -- true
		contains "$(<err)" "cannot be part of one"
	done
	for key in $'a\n-:'"$OTHER" 'a b' 'a;' 'a#'; do
		jq -n --arg key "$key" "{event: \"uprobe:$FUNCTION\", args: {(\$key): \"\$arg1\"}}" >request
		trace_exits 2 -f request -- true
		contains "$(<err)" "cannot be its name"
	done
	refused 2 "$PROBE"$'\n-:'"$OTHER" "argument -:$OTHER"
	defined "$OTHER" 1
}

@test "a path and a label may hold any character" {
	local path=$'./a b;c#d\np e'
	cp "$(type -P perf2json-workload)" "$path"
	jq -n --arg path "$path" '{event: "uprobe:\($path):workload_function $arg1:s64", name: $path}' >request
	trace -f request -- "$path" call 2
	values '[{"arg1": 0}, {"arg1": 1}]'
}

# Root keeps its privileges, but finds no tracefs and cannot make a mount of its own.
without_tracefs() {
	unshare --mount sh -c 'umount -a -t tracefs,debugfs 2>/dev/null; exec "$@"' sh \
		"$BATS_TEST_TMPDIR/no_mounts" "$@"
}

@test "where tracefs cannot be written, only a probe without arguments works" {
	cc -o no_mounts "$SOURCES/no_mounts.c"
	AS=without_tracefs trace --no-inherit -e "uprobe:$FUNCTION" -- perf2json-workload call 3
	equal "$(wc -l <out) $(<err)" "3 "

	AS=without_tracefs trace record -e "uprobe:$FUNCTION" -- perf2json-workload call 3 threads 2 call 5
	results 'samples | length' 3
	contains "$(<err)" "cannot write uprobe_events" "follow no new threads"

	cc -include sys/sdt.h -o marked -x c - <<<'int main(int count) { STAP_PROBE1(marked, start, count); }'
	AS=without_tracefs trace --no-inherit -e usdt:./marked:marked:start -- ./marked
	contains "$(<err)" "so probes have no arguments in raw"

	AS=without_tracefs refused 2 uretprobe:libc.so.6:getcontext "cannot write uprobe_events" "returns a second time"
	AS=without_tracefs refused 3 "$PROBE" "must be defined in tracefs" "cannot write uprobe_events"
	AS=without_tracefs trace_exits 3 -- true <<<"{\"event\": \"uprobe:$FUNCTION\", \"attr\": {\"inherit\": true}}"
	contains "$(<err)" "a probe with inherit must be defined in tracefs"
}
