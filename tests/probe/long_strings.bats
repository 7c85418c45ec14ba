#!/usr/bin/env bats
# Strings that pass the kernel's limits. The kernel logs a WARNING then, so this runs in a guest.
# shellcheck disable=SC2016

load ../helpers
load ../probe/helpers

@test "a uprobe's cut strings are marked, and a kprobe's dropped hit is lost" {
	need_x86
	need_program qemu-system-x86_64
	local kernel
	kernel=$("$ROOT/tests/kernels/fetch" 6.12 "$ROOT/build/kernels") || skip "needs Debian's kernels"
	cc -O1 -o long_strings "$SOURCES/long_strings.c"
	perf2json --kernel "$kernel" --meta -e 'uprobe:./long_strings:take_three a=$arg1:string b=$arg2:string c=$arg3:string' \
		-e 'kprobe:__x64_sys_mount a=regs->di:string b=regs->si:string c=regs->dx:string' \
		-- ./long_strings >out 2>err || true
	query out 'map(select(.type == "PERF_RECORD_SAMPLE") | [.event[:1], (.sample.raw | (.a, .c | length), .__probe_whole)])' \
		'[["u",5,7,true],["k",5,7,true],["u",3000,0,false],["u",1,3,true],["k",1,3,true]]'
	query out '.[-1].record.lost' 1
	contains "$(<err)" "dropped 1 hit with over 8 KiB of strings" "passed over hits of a probe"
}
