#!/usr/bin/env bats
# What --symbols and --unwind say about a recording that they cannot serve.

load ../helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_program python3
}

@test "only the first 20 files without symbols are listed" {
	python3 "$ROOT/tests/symbols/recording.py" missing 30 x86_64 >recording
	trace decode --symbols recording
	results 'samples | length' 30
	equal "$(grep -c 'no symbols: cannot open /missing/' err)" 20
	equal "$(grep -c 'more files have no symbols, and are not listed' err)" 1
}

@test "--unwind names a processor that it does not know" {
	python3 "$ROOT/tests/symbols/recording.py" missing 1 riscv64 >recording
	trace decode --unwind recording
	results 'samples | length' 1
	contains "$(<err)" "--unwind knows x86_64 and aarch64, but not riscv64"
}
