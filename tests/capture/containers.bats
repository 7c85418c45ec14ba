#!/usr/bin/env bats
# A container's view of the CPUs and of /proc.

load ../helpers

LSEEK=syscalls:sys_enter_lseek

# with_one_cpu COMMAND...: on CPU 0, with a list of online CPUs that has no other, as under lxcfs.
with_one_cpu() {
	echo 0 >online
	unshare -m sh -c 'mount --bind online /sys/devices/system/cpu/online && exec taskset -c 0 "$@"' sh "$@"
}

@test "a CPU that a container hides is not taken for one that came online" {
	need_root
	need_cpus 2
	AS=with_one_cpu trace --meta --strict -e $LSEEK -- perf2json-workload calls 10
	results '[meta("START")[0].events[0].fds, summary.samples]' '[1,10]'
	equal "$(<err)" ""
}

@test "a /proc of another pid namespace is refused for --pid, and a command still works" {
	need_root
	unshare -pf true || skip "needs pid namespaces"
	export ASAN_OPTIONS=detect_leaks=0 # the leak checker trusts /proc
	run -3 unshare -pf sh -c "sleep 600 & exec perf2json -e $LSEEK -p \$!"
	contains "$output" "another pid namespace" --mount-proc
	AS='unshare -pf' trace --meta -n 300 -e $LSEEK -- perf2json-workload calls 300 sleep 600000
	results '[summary.samples, summary.status]' '[300,143]'
}
