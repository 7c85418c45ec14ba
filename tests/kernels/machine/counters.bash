# shellcheck shell=bash disable=SC2034
# Names for hardware events, on the emulated PMU.
GUESTS="arm64"

test_the_modifier_P_takes_what_the_PMU_allows() {
	trace -q -e cycles:P -c 100000 -n 3 perf2json-workload calls 100000
	equal "$(grep -c '"event":"cycles:P"' out)" 3
}

test_registers_go_by_either_name() {
	trace explain -- true <<<'{"config": "cs", "sample_regs_user": "fp|x30"}'
	contains "$(<out)" '"sample_regs_user":["x29","lr"]'
}

test_stat_counts_the_hardware_by_default() {
	trace stat --text true
	contains "$(<out)" " cycles " " GHz" " instructions " "insn per cycle"
}

# The emulated CPU takes one cycle for each instruction.
test_instructions_per_cycle() {
	trace stat -e '{instructions,cycles}:u' perf2json-workload loop 1000000
	query 'INDEX(.event) | .instructions.record.value / .cycles.record.value * 100 | round' 100
}

test_the_names_of_one_event_count_the_same() {
	trace stat -e '{instructions,inst_retired,r8}:u' perf2json-workload calls 100
	equal "$(grep -o '"value":[1-9][0-9]*' out | uniq -c | awk '{ print $1 }')" 3
}

test_the_table_shows_the_share_that_an_event_ran() {
	trace stat --text -e r8,r8,r8,r8,r8,r8,r8,r8,r8 perf2json-workload calls 20000
	grep -Eq ' r8 .*\([0-9]+\.[0-9]{2}%\)$' out
}

test_a_weak_group_breaks_up_only_if_it_does_not_fit() {
	trace stat -e '{r8,r8,r8,r8,r8,r8,r8,r8}:W' perf2json-workload loop 1000
	contains "$(<err)" "its weak group of 8"
	equal "$(grep -c PERF_RECORD_READ out)" 8
	trace explain stat -e '{r8,r8}:W' true
	equal "$(grep -o '"group":' out | wc -l)" 2
}
