# shellcheck shell=bash disable=SC2016,SC2034
# What only kprobes can show: misses, the kernel's refusals, and functions that are hard to name.
GUESTS="6.12"

TRACEFS=/sys/kernel/tracing

# The handler of one kprobe calls perf_tp_event(), and no kprobe can fire inside another.
test_hits_that_the_kernel_misses_fail_strict() {
	trace_exits 4 --strict -a -e kprobe:ksys_sync -e kprobe:perf_tp_event -- sync
	contains "$(<err)" "kprobe:perf_tp_event: the kernel missed 1 hit"
	contains "$(<out)" '"lost":1'
}

test_a_refused_argument_is_named_with_the_kernels_reason() {
	mount -t tracefs none $TRACEFS
	echo "p:other/tool vfs_write" >>$TRACEFS/kprobe_events
	trace_exits 3 -e kprobe:vfs_open -e 'kprobe:vfs_read good=$arg1 bad=%nosuch' -- true
	contains "$(<err)" "bad=%nosuch" '"Invalid register name"'
	equal "$(<$TRACEFS/dynamic_events)" "p:other/tool vfs_write"
}

test_a_misspelt_member_gets_the_nearest() {
	trace_exits 2 -e 'kprobe:vfs_read flags=file->f_flgs' -- true
	contains "$(<err)" 'struct file has no member "f_flgs"' 'did you mean "f_flags"?'
}

test_an_unknown_variable_is_not_blamed_on_the_function() {
	trace_exits 2 -e 'kprobe:vfs_read now=@jifies' -- true
	contains "$(<err)" 'argument now=@jifies: the kernel has no symbol "jifies"'
}

test_a_renamed_function_is_offered_to_a_probe_with_arguments() {
	trace_exits 3 -e 'kprobe:finish_task_switch first=$arg1' -- true
	contains "$(<err)" ENOENT "no such function" "write finish_task_switch.isra.0"
}

addresses_of() {
	grep " [tT] $1\$" /proc/kallsyms | sed 's/^/0x/; s/ .*//'
}

test_a_name_that_is_listed_twice_offers_each_address_to_a_probe_with_arguments() {
	local addresses
	mapfile -t addresses < <(addresses_of name_show)
	((${#addresses[@]} > 1))
	trace_exits 3 -e 'kprobe:name_show first=$arg1' -- true
	contains "$(<err)" "several functions" "${addresses[@]}"
}

test_a_function_is_found_by_its_module_or_its_address() {
	trace -e kprobe:vmlinux:ksys_sync -e "kprobe:$(addresses_of ksys_sync)" -- sync
	equal "$(wc -l <out)" 2
	trace_exits 2 -e kprobe:ext9:ksys_sync -- true
	contains "$(<err)" 'module ext9 has no function "ksys_sync"'
}

test_without_tracefs_a_kretprobe_warns_of_its_limit() {
	setpriv --bounding-set -sys_admin perf2json -e kretprobe:ksys_sync -- sync >out 2>err
	contains "$(<err)" "cannot write kprobe_events" "miss returns, uncounted"
	equal "$(wc -l <out)" 1
}
