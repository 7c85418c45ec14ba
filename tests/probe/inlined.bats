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
	hits makes_call 11
	hits spins 1
	refused 2 uprobe:./inlined:spins_at_once "cannot be counted" spins_at_once+0
}

@test "clang's copies, whose starts DWARF does not mark, count once or are refused" {
	need_program clang
	clang -O2 -g -o inlined "$SOURCES/inlined.c"
	hits makes_call 11
	refused 2 uprobe:./inlined:in_loop "may stand for several calls" in_loop+0
	refused 2 uprobe:./inlined:unrolled "more than one start"
	refused 2 uprobe:./inlined:partly_unrolled "more than one start"
}

# loops LANGUAGE MOST_REFUSED COMPILER ARGUMENT...: at most MOST_REFUSED percent of the functions are refused.
loops() {
	local seed seeds=(1) functions=25
	[[ ! ${THOROUGH:-} ]] || seeds=(1 2 3 4) functions=200
	need_program python3
	need_program "$3"
	for seed in "${seeds[@]}"; do
		python3 "$SOURCES/loops.py" "$1" "$seed" $functions
		"${@:3}"
		# shellcheck disable=SC2016
		trace -e 'uprobe:./loops:*counted*x* $params' -- ./loops
		jq -cs --slurpfile expected expected.json -f "$SOURCES/loops.jq" out >verdict
		echo "${*:3}, seed $seed: $(<verdict)"
		query verdict "map(.miscounted, .wrong, .refused_percent <= $2, (.vanished | length < $functions / 8))" \
			'[[],[],true,true]'
	done
}

@test "inlined calls in random loops are counted right or refused, and their values are right or null" {
	loops c 45 gcc -g -O3 -o loops loops.c
	loops c 90 clang -g -O2 -o loops loops.c
	[[ ${THOROUGH:-} ]] || return 0
	loops c 45 gcc -g -O2 -o loops loops.c
	loops c 90 clang -g -O3 -o loops loops.c
	loops rust 90 rustc -g -O loops.rs
	GOCACHE=$BATS_SUITE_TMPDIR/go loops go 0 go build loops.go
}
