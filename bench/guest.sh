#!/usr/bin/env bash
# What --kernel adds to a boot.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

image=$("$ROOT/tests/kernels/fetch" 6.12 "$ROOT/build/kernels")
run=(perf2json --kernel "$image" -e syscalls:sys_enter_lseek -- perf2json-workload calls 1)

[[ $("${run[@]}" | grep -c PERF_RECORD_SAMPLE) == 1 ]]
ours=$(median wall_seconds "${run[@]}")
bare=$(median bare_boot_seconds "$image")
row "A run of one line under --kernel" "$(calc "$ours" 1) s" "$(calc "$bare" 1) s, the bare boot" \
	"at most twice: $(calc "$ours / $bare" 2)" "$ours <= 2 * $bare"
