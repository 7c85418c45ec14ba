#!/usr/bin/env bash
# What --kernel adds to a boot. The peer is the same machine with no files, which panics, and so
# ends, at the point where the kernel would start process 1.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

image=$("$ROOT/tests/kernels/fetch" 6.12 "$ROOT/build/kernels")
run=(perf2json --kernel "$image" -e syscalls:sys_enter_lseek -- perf2json-workload calls 1)
boot=(qemu-system-x86_64 -accel "tcg,thread=single" -cpu qemu64 -smp 2 -m 768 -nodefaults -display none
	-no-reboot -serial null -kernel "$image"
	-append "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check")

[[ $("${run[@]}" | grep -c PERF_RECORD_SAMPLE) == 1 ]]
ours=$(median wall_seconds "${run[@]}")
bare=$(median wall_seconds "${boot[@]}")
row "A run of one line under --kernel" "$(calc "$ours" 1) s" "$(calc "$bare" 1) s, the bare boot" \
	"at most twice: $(calc "$ours / $bare" 2)" "$ours <= 2 * $bare"
