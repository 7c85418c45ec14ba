# shellcheck shell=bash disable=SC2016,SC2034
# Where probes go, on other kernels and on arm64: exits, copies, and globs of kernel functions.
GUESTS="6.12 arm64"
PROGRAMS="tests/probe/exits.c"

test_exits_give_the_results_that_the_program_prints() {
	local function
	for function in has_cold_part has_table has_tail_calls recurses; do
		trace --strict --format csv --fields raw.r -e "uretprobe:exits:$function r=\$retval:s64" \
			-- sh -c "exits $function 9 >printed"
		[[ $function != recurses ]] || for n in {1..9}; do seq "$n"; done >printed
		equal "$(tail -n +2 out | tr -d '\r')" "$(<printed)"
	done
}

test_a_glob_of_kernel_functions_has_an_event_for_each() {
	echo 12345 >five
	trace --format csv --fields event -e 'kprobe:vfs_rea[d]' -e 'kretprobe:vfs_writ?' -- dd if=five of=/dev/null count=1
	contains "$(<out)" kprobe:vfs_read kretprobe:vfs_write
}

test_a_renamed_kernel_function_is_found() {
	trace --format csv --fields event -a -n 1 -e kprobe:finish_task_switch -- sleep 5
	contains "$(<out)" kprobe:finish_task_switch
}

test_a_glob_skips_the_kernel_functions_that_cannot_be_probed() {
	trace --format csv --fields event -e 'kprobe:[gd][ei][ts]*_kprobe' -- true
	contains "$(<err)" skipped get_kprobe
}
