# shellcheck shell=bash disable=SC2016,SC2034
# CVE-2024-50067 lets a uprobe's strings overwrite kernel memory. Of Debian's kernels, only 5.10 has it.
GUESTS="5.10 6.1 6.12"

PROBE=uprobe:perf2json-workload:workload_function

test_outside_a_guest_only_a_fixed_kernel_fetches_a_string() {
	local status=0
	[[ $(<"$SYSCTL/osrelease") != 5.10.* ]] || status=2
	trace -e "$PROBE"' text=$arg1:string' -- perf2json-workload call 1

	echo quiet >cmdline
	mount --bind cmdline /proc/cmdline
	trace_exits $status -e "$PROBE"' text=$arg1:string' -- perf2json-workload call 1
	((status == 0)) || contains "$(<err)" CVE-2024-50067 '+0($arg1):char[64]'
	trace -e "$PROBE"' start=+0($stack):char[64] name=$comm' -- perf2json-workload call 1
	query "$SAMPLES | map(.raw.name)" '["perf2json-workl"]'
}
