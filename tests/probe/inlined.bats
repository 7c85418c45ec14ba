#!/usr/bin/env bats
# Inlined copies that a compiler has repeated, or that start with a loop. inlined.c has the counts.

load ../helpers
load ../probe/helpers

setup() {
	need_uprobes
	need_x86
	cd "$BATS_TEST_TMPDIR" || return
}

# hits FUNCTION EXPECTED
hits() {
	trace -e "uprobe:./inlined:$1" -- ./inlined
	results 'samples | length' "$2"
}

@test "each call in gcc's unrolled loops counts once, with its own argument" {
	need_program gcc
	gcc -O2 -g -o inlined "$SOURCES/inlined.c"
	trace -e 'uprobe:./inlined:unrolled x=x' -- ./inlined
	results 'samples | map(.raw.x)' '[0,1,2,3]'
	trace -e 'uprobe:./inlined:partly_unrolled x=x' -- ./inlined
	results 'samples | [length, (to_entries | all((.value.raw.x // .key) == .key))]' '[11,true]'
	hits in_loop 11
	hits spins 1
	refused 2 uprobe:./inlined:spins_at_once "starts with a loop" spins_at_once+0
}

@test "clang's copies, whose starts DWARF does not mark, count once or are refused" {
	need_program clang
	clang -O2 -g -o inlined "$SOURCES/inlined.c"
	hits in_loop 11
	hits spins 1
	refused 2 uprobe:./inlined:unrolled "more than one start"
	refused 2 uprobe:./inlined:partly_unrolled "more than one start"
	refused 2 uprobe:./inlined:spins_at_once "starts with a loop"
}
