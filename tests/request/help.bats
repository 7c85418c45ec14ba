#!/usr/bin/env bats
# --help, and the words that lead to it.

load ../helpers

# The first is the run that names no subcommand.
subcommands() {
	echo
	perf2json --help | sed -nE 's/^  perf2json ([a-z]+) .*/\1/p' | grep -vxE 'help|version'
}

# flags_of [SUBCOMMAND]: the short and long flags that its --help lists.
flags_of() {
	perf2json "$@" --help | grep -oE '^  (-.,|   ) --[a-z0-9-]+' | tr -s ', ' '\n' | grep .
}

@test "each subcommand's help fits 80 columns, and has an example of that subcommand" {
	mapfile -t names < <(subcommands)
	((${#names[@]} >= 12))
	for name in "${names[@]}"; do
		trace ${name:+"$name"} --help
		equal "$(awk 'length > 80 || / $/' out)" ""
		contains "$(sed -n '/^Examples:/,$p' out)" "$ perf2json $name"
	done
}

@test "a subcommand takes the flags that its help lists, and refuses those of the others" {
	unit help
}

@test "stat's help has nothing about samples" {
	flags_of stat >flags
	grep -qx -- --per flags
	equal "$(grep -xE -- '-[Fcgnm]|--(call-graph|by|weight|pair|where|symbols|top)' flags)" ""
}

# In the order of the usage, so that record leaves a perf.data for decode.
@test "the examples work" {
	need_root
	mkdir checks
	cp "$ROOT/samples/checks/count-page-faults.json" checks
	mapfile -t names < <(subcommands)
	for name in "${names[@]}"; do
		perf2json ${name:+"$name"} --help | sed -n '/^Examples:/,/^$/s/^  \(\$ \)\?//p' >examples.sh
		bash -euo pipefail examples.sh >out 2>err </dev/null || fail "$(<examples.sh)" "$(<err)"
		equal "$(grep -x null out)" ""
	done
}

@test "help and version are subcommands too" {
	equal "$(perf2json help)" "$(perf2json --help)"
	equal "$(perf2json version)" "$(perf2json --version)"
	for words in 'help stat' '--help stat' 'stat -h' 'help explain stat' 'explain stat --help'; do
		read -ra args <<<"$words"
		equal "$(perf2json "${args[@]}")" "$(perf2json stat --help)"
	done
	trace_exits 2 help recrod
	contains "$(<err)" 'did you mean "record"?'
	trace_exits 2 help report
	contains "$(<err)" 'perf2json decode --by'
	trace_exits 2 version now
}

@test "a command may still be called help or version" {
	printf '#!/bin/sh\ntouch ran\n' >version
	chmod +x version
	PATH=$PWD:$PATH trace stat -e task-clock:u version
	[[ -e ran ]]
}
