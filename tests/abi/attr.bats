#!/usr/bin/env bats
# The tables of the attr's fields and of the kernel's constants.

load ../helpers

@test "an attr that is printed and parsed is the same attr" {
	unit attr
}

@test "the tables agree with the system's own header, as far as that goes" {
	headers=$(echo '#include <linux/perf_event.h>
		#include <linux/hw_breakpoint.h>' | cc -E -dD -)
	unit attr --print-claims | while IFS='(,' read -r kind name rest; do
		! grep -qw "$name" <<<"$headers" || echo "$kind($name,$rest"
	done >claims
	(($(wc -l <claims) > 150))
	cc -o compare "$ROOT/tests/programs/compare.c" -I. -DCLAIMS='"claims"'
	./compare
}
