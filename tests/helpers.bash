# shellcheck shell=bash
# Loaded by every suite. A test runs in an empty directory of its own, with the
# perf2json of $VARIANT (release, asan, tsan or valgrind) and the workload on PATH.
# $BUILD_NAME names another directory of build/ to take them from.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VARIANT=${VARIANT:-release}
BUILD=$ROOT/build/${BUILD_NAME:-${VARIANT/valgrind/release}}
PATH=$BUILD:$ROOT/build/release:$PATH
[[ $VARIANT != valgrind ]] || PATH=$ROOT/tests/valgrind:$PATH

# A test's own calls of jq get the jq 1.8 of `make readers`, which starts in a fifth of the time that
# Debian's jq 1.6 takes. perf2json and scripts get the jq on PATH, and so does `command jq`: use that
# to test the jq module or an example from the manual.
if [[ -x $ROOT/build/conda/jq/bin/jq ]]; then
	jq() { "$ROOT/build/conda/jq/bin/jq" "$@"; }
fi

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	stop_background
	check_valgrind_logs
}

# Any error, leak, or descriptor that perf2json opened and left open, fails the test.
check_valgrind_logs() {
	local log
	for log in "$BATS_TEST_TMPDIR"/.valgrind.*; do
		[[ ! -f $log ]] || ! grep -qE '^==[0-9]+== +at 0x' "$log" || fail "$(<"$log")" || return
	done
}

# background COMMAND...: starts it, sets $!, and has it killed when the test ends.
background() {
	"$@" 3>&- <&0 &
	echo $! >>"$BATS_TEST_TMPDIR/.background"
}

stop_background() {
	local pid
	[[ -f $BATS_TEST_TMPDIR/.background ]] || return 0
	while read -r pid; do
		if jobs -p | grep -qx "$pid"; then
			kill -KILL "$pid" 2>/dev/null || true
			wait "$pid" 2>/dev/null || true
		fi
	done <"$BATS_TEST_TMPDIR/.background"
}

# wait_for COMMAND...: until it succeeds, for up to $WAIT_SECONDS (30).
wait_for() {
	local deadline=$((SECONDS + ${WAIT_SECONDS:-30}))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || fail "timed out waiting for: $*" || return
		sleep 0.02
	done
}

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# equal ACTUAL EXPECTED
equal() {
	[[ $1 == "$2" ]] || fail "expected: $2" "     got: $1"
}

# contains TEXT PART...: an empty PART, which any text has, is a mistake in the test.
contains() {
	local part
	(($# > 1)) || fail "nothing to look for in: $1" || return
	for part in "${@:2}"; do
		[[ $part && $1 == *"$part"* ]] || fail "expected to find: $part" "in: $1" || return
	done
}

# query FILE FILTER EXPECTED: jq's compact result on the array of the file's lines.
# Here all and all(f) fail on an empty array, so that a run that gave nothing cannot pass.
query() {
	local result
	result=$(jq -cs 'def some: if length > 0 then . else error("there is nothing to test") end;
		def all(f): some | all(.[]; f);
		def all: all(.);
		'"$2" "$1") || return
	equal "$result" "$3"
}

# unit NAME [ARG...]: runs the program built from NAME.c in the unit/ of one of the folders of tests/.
unit() {
	local source=("$ROOT"/tests/*/unit/"$1".c)
	source=("${source[0]#"$ROOT"}")
	"$BUILD${source[0]%.c}" "${@:2}"
}

need_root() {
	((EUID == 0)) || skip "needs root"
}

need_program() {
	command -v "$1" >/dev/null || skip "needs $1"
}

# The corpus of real tracefs dumps and perf.data files is not part of the project.
need_corpus() {
	[[ -d ${PERF2JSON_CORPUS:-} ]] || skip "needs a corpus in PERF2JSON_CORPUS"
}

# as_user COMMAND...: as nobody, in a directory that nobody can write, with copies of the programs.
as_user() {
	if ((EUID != 0)); then
		"$@"
		return
	fi
	chmod o+x "$BATS_RUN_TMPDIR" "$(dirname "$BATS_TEST_TMPDIR")"
	chmod 777 "$BATS_TEST_TMPDIR"
	if [[ ! -d $BATS_TEST_TMPDIR/.bin ]]; then
		mkdir -m 755 "$BATS_TEST_TMPDIR/.bin"
		cp "$BUILD/perf2json" "$(command -v perf2json-workload)" "$BATS_TEST_TMPDIR/.bin"
	fi
	PATH=$BATS_TEST_TMPDIR/.bin:/usr/bin:/bin setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

need_paranoid_2() {
	[[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip "needs perf_event_paranoid=2"
}

# trace ARG...: runs perf2json with stdout in ./out and stderr in ./err, and expects status 0.
trace() {
	trace_exits 0 "$@"
}

# trace_exits STATUS ARG...: the same for any status. $AS names a wrapper such as as_user.
trace_exits() {
	local status=0
	${AS:-} perf2json "${@:2}" >out 2>err || status=$?
	[[ $* == *--fields* ]] || keep_lines out
	((status == $1)) || fail "exit status $status, not $1" "$(<err)" "$(tail -n 3 out)"
}

# keep_lines FILE: the first and last records of each type, for schema.bats to validate.
keep_lines() {
	[[ -s $1 ]] || return 0
	{ head -n 40 "$1" && tail -n 5 "$1"; } | awk -F '"' '$2 == "type" && seen[$4]++ < 2' \
		>>"$BATS_SUITE_TMPDIR/lines"
}

# start ARG...: the same in the background, under --meta, once the events are live. Sets $tracer.
start() {
	: >out
	background perf2json --meta "$@" >out 2>err
	tracer=$!
	wait_for grep -q PERF2JSON_START out
}

# freeze: stops that run until it gets SIGCONT, so that nothing empties its rings.
freeze() {
	kill -STOP "$tracer"
	wait_for grep -q 'State:.T' "/proc/$tracer/status"
}

# finish [STATUS]: waits for that run.
finish() {
	local status=0
	wait "$tracer" || status=$?
	[[ $* == *--fields* ]] || keep_lines out
	((status == ${1:-0})) || fail "exit status $status" "$(<err)"
}

# hold STEP...: starts the workload, which waits for ./go in the place of the word HOLD. Sets $target.
hold() {
	local step steps=()
	for step; do
		if [[ $step == HOLD ]]; then steps+=(ready ready await go); else steps+=("$step"); fi
	done
	rm -f ready go
	background perf2json-workload "${steps[@]}"
	# shellcheck disable=SC2034
	target=$!
	wait_for test -e ready
}

# results FILTER EXPECTED: query on ./out, with these names for the usual selections.
results() {
	query out 'def of(kind): map(select(.type == "PERF_RECORD_" + kind));
		def samples: of("SAMPLE") | map(.sample);
		def meta(kind): map(select(.type == "PERF2JSON_" + kind).record);
		def summary: meta("SUMMARY")[0];
		def lost: of("LOST") | map(.record.lost) | add // 0;
		def ascending: some | . == sort;
		'"$1" "$2"
}

# preloaded COMMAND...: with tests/programs/preload.c, which the PRELOAD_* variables steer.
preloaded() {
	LD_PRELOAD=$ROOT/build/release/tests/preload.so ASAN_OPTIONS=verify_asan_link_order=0 "$@"
}

# failing_calls CALL[,CALL...] ERRNO[:when=N] COMMAND...: strace makes those system calls fail.
failing_calls() {
	ASAN_OPTIONS=detect_leaks=0 strace -f -qq -o /dev/null -e "trace=$1" -e "inject=$1:error=$2" "${@:3}"
}

need_cpus() {
	(($(nproc) >= $1)) || skip "needs $1 CPUs"
}

need_x86() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

# need_pmu NAME: one of the kernel's event sources, such as breakpoint, uprobe or msr.
need_pmu() {
	[[ -d /sys/bus/event_source/devices/$1 ]] || skip "needs the $1 PMU"
}

# A CPU's own PMU has the type PERF_TYPE_RAW or, on Arm and hybrid CPUs, a list of its CPUs.
has_counters() {
	grep -qx 4 /sys/bus/event_source/devices/*/type ||
		compgen -G '/sys/bus/event_source/devices/*/cpus' >/dev/null
}

need_no_counters() {
	! has_counters || skip "needs a machine without hardware counters"
}

# tracefs_file PATH: prints a file of tracefs, as root, without perf2json's help or a lasting mount.
tracefs_file() {
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null
		cat "/sys/kernel/tracing/$1"' sh "$1"
}

# need_kernel VERSION
need_kernel() {
	printf '%s\n' "$1" "$(uname -r)" | sort -CV || skip "needs Linux $1"
}
