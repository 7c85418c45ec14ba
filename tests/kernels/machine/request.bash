# shellcheck shell=bash disable=SC2034
# The defaults of a named event that give way to the machine.
GUESTS="5.10 6.1"

test_the_default_frequency_drops_to_the_limit() {
	echo 250 >"$SYSCTL/perf_event_max_sample_rate"
	trace explain -e cpu-clock true
	contains "$(<out)" '"sample_freq":250'
	contains "$(<err)" "999 Hz is lowered to 250"
	trace_exits 3 explain -F 999 -e cpu-clock true
}

test_a_leader_that_reads_its_group_is_not_inherited_before_6_12() {
	! (need_kernel 6.12 >/dev/null) || skip "needs a kernel before 6.12"
	trace -e "{$LSEEK,cs}:S" perf2json-workload calls 5
	equal "$(grep -c '"read":' out)" 5
	contains "$(<err)" "inherit is left out"
}
