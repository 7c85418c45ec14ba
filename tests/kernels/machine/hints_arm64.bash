# shellcheck shell=bash disable=SC2034
# Refusals by arm64 and its emulated PMU. Each hint is followed.
GUESTS="arm64"

test_a_group_that_is_too_large_is_named_as_the_cause() {
	for mode in stat record; do
		trace_exits 3 $mode -e '{r8,r8,r8,r8,r8,r8,r8,r8}' true
		contains "$(<err)" "too many members" "after the first 6"
	done
	trace stat -e '{r8,r8,r8,r8,r8,r8},{r8,r8}' true
}

test_the_hint_for_a_branch_stack_does_not_advise_cycles() {
	for event in cycles cpu-clock; do
		trace_exits 3 -e $event/branch_type=any/ true
		contains "$(<err)" "not even cycles" "use -g"
	done
}

test_the_hint_for_too_many_breakpoints_has_this_CPUs_number() {
	for access in w x; do
		events=()
		for ((i = 1; i <= 17; i++)); do events+=(-e "mem:$((i * 4096)):$access"); done
		trace_exits 3 "${events[@]}" -- true
		room=$(sed -n 's/.*room for \([0-9]*\) .*/\1/p' err)
		contains "$(<err)" "none for $(printf 0x%x $(((room + 1) * 4096)))"
		trace "${events[@]:0:2*room}" -- true
	done
}

test_a_breakpoint_in_the_kernel_needs_whole_CPUs() {
	trace_exits 3 -e mem:0xffff800080000000/8:w -- true
	contains "$(<err)" "add --all"
	trace --all -e mem:0xffff800080000000/8:w -- true
}

test_a_probe_inside_an_instruction_is_told_to_move_back() {
	for probe in uprobe:perf2json-workload:workload_function+2 \
		"uprobe:perf2json-workload:workload_function+2 n=%x0"; do
		trace_exits 2 -e "$probe" -- perf2json-workload call 3
		contains "$(<err)" "inside an instruction" "0x0 and 0x4"
		trace -e "${probe/+2/}" -- perf2json-workload call 3
		equal "$(grep -c PERF_RECORD_SAMPLE out)" 3
	done
	trace_exits 3 --exact -e uprobe:perf2json-workload:workload_function+2 -- perf2json-workload call 3
	contains "$(<err)" "multiple of 4" "back by 2"
}
