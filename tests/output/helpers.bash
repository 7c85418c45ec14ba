# shellcheck shell=bash
# shellcheck disable=SC2034 # the suites use the variables
# What the suites of the output formats share. Each format is tested under a reader that others wrote.

load ../recipes

export PAGE=formats.md

# A thread's name of 15 bytes, with a byte that is not UTF-8, U+009B and U+202E at its end.
HOSTILE=$'<a b;"\n\e&\xff\xc2\x9b\xe2\x80\xae'

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD
}

need_perf() {
	need_root
	need_program perf
}

# perf mounts tracefs if it finds none.
perf() {
	unshare --mount perf "$@"
}
export -f perf

# module FILTER FILE
module() {
	command jq -nr -L "$ROOT/samples" "include \"perf2json\"; $1" "$2"
}

# record ARG...: a run to ./perf.data.
record() {
	perf2json -q --format perf.data -o perf.data "$@"
}

SPEEDSCOPE=$ROOT/build/npm/node_modules/speedscope

need_speedscope() {
	need_program node
	[[ -d $SPEEDSCOPE ]] || skip "needs speedscope, from make readers"
}

# speedscope FILE: what the viewer would show, to ./shown.
speedscope() {
	node "$ROOT/tests/output/speedscope.js" "$SPEEDSCOPE" "$1" >shown
}
