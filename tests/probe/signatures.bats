#!/usr/bin/env bats
# Functions with random signatures: every value that a probe fetches is right, or null.
# kernels/machine/probes_signatures.bash does the same on arm64.

load ../helpers
load ../probe/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_uprobes
	need_x86
	need_program python3
}

# signatures LANGUAGE MOST_NULL COMPILER ARGUMENT...: at most MOST_NULL percent of the values are null.
signatures() {
	local seed seeds=(1) functions=8
	[[ ! ${THOROUGH:-} ]] || seeds=(1 2 3 4) functions=100
	need_program "$3"
	for seed in "${seeds[@]}"; do
		python3 "$SOURCES/signatures.py" "$1" "$seed" $functions
		"${@:3}"
		trace -f request.json -- ./signatures
		jq -cs --slurpfile expected expected.json -f "$SOURCES/signatures.jq" out >verdict
		echo "${*:3}, seed $seed: $(<verdict)"
		query verdict "map(.wrong, .null_percent <= $2)" '[[],true]'
	done
}

@test "random signatures from gcc" {
	signatures c 15 gcc -w -Wno-psabi -g -O0 -o signatures signatures.c
	signatures c 35 gcc -w -Wno-psabi -g -O2 -o signatures signatures.c
}

@test "random signatures from clang" {
	signatures c 15 clang -w -g -O0 -o signatures signatures.c
	signatures c 65 clang -w -g -O2 -o signatures signatures.c
}

@test "random signatures from rustc" {
	signatures rust 30 rustc -g -C opt-level=0 signatures.rs
	signatures rust 85 rustc -g -C opt-level=2 signatures.rs
}

@test "random signatures from Go" {
	export GOCACHE=$BATS_SUITE_TMPDIR/go
	signatures go 40 go build -gcflags='-N -l' signatures.go
	signatures go 40 go build signatures.go
}
