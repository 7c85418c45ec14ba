# shellcheck shell=bash
# Finding tracefs wherever it is mounted, and doing without a mount.

# Tracing works, and leaves the mount table as it was.
trace_by_name() {
	local mounts
	mounts=$(grep -v /sys/kernel/debug/tracing /proc/mounts)
	"$@" perf2json -e "$LSEEK" -- perf2json-workload calls 3 >out
	query 'map(.sample.raw.offset)' '[0,1,2]'
	equal "$(grep -v /sys/kernel/debug/tracing /proc/mounts)" "$mounts"
}

# Without CAP_SYS_ADMIN, perf2json cannot make a mount of its own, and must find ours.
test_tracefs_is_found_where_it_is_mounted() {
	mount -t tracefs tracefs /sys/kernel/tracing
	trace_by_name setpriv --bounding-set -sys_admin
}

test_tracefs_is_found_inside_debugfs() {
	mount -t debugfs debugfs /sys/kernel/debug
	trace_by_name setpriv --bounding-set -sys_admin
}

test_tracefs_need_not_be_mounted() {
	equal "$(grep -cE 'tracefs|debugfs' /proc/mounts)" 0
	trace_by_name env
}

test_a_user_without_tracefs_is_told_how_to_get_it() {
	as_nobody perf2json -e "$LSEEK" -- true 2>err || equal $? 3
	contains "$(<err)" "mount -t tracefs"
}
