# shellcheck shell=bash
# Loaded by every suite. A test runs in an empty directory of its own, with the
# perf2json of $VARIANT (release, asan, tsan or valgrind) and the workload on PATH.

bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VARIANT=${VARIANT:-release}
BUILD=$ROOT/build/${VARIANT/valgrind/release}
PATH=$BUILD:$ROOT/build/release:$PATH
[[ $VARIANT != valgrind ]] || PATH=$ROOT/tests/valgrind:$PATH

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	stop_background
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

# wait_for COMMAND...: until it succeeds, for up to 30 seconds.
wait_for() {
	local deadline=$((SECONDS + 30))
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

# contains TEXT PART...
contains() {
	local part
	for part in "${@:2}"; do
		[[ $1 == *"$part"* ]] || fail "expected to find: $part" "in: $1" || return
	done
}

# query FILE FILTER EXPECTED: jq's compact result on the array of the file's lines.
query() {
	equal "$(jq -cs "$2" "$1")" "$3"
}

# unit NAME [ARG...]: runs the program built from tests/unit/NAME.c.
unit() {
	"$BUILD/tests/unit/$1" "${@:2}"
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
