#!/usr/bin/env bats
# A format that is one document stays whole, and goes only where it can be read.

load ../helpers
load helpers

LSEEK=syscalls:sys_enter_lseek

@test "Ctrl-C leaves each format whole" {
	need_perf
	for format in folded trace perf.data; do
		background perf2json -q -e $LSEEK --format $format -o $format -- perf2json-workload calls 9 ready $format.ready await never
		wait_for test -e $format.ready
		kill -INT $!
		wait $! || equal $? 130
	done
	equal "$(<folded)" "perf2json-workl;[unknown] 9"
	query trace '.[0].traceEvents | map(select(.ph == "i")) | length' 9
	equal "$(perf script -F event | grep -c $LSEEK)" 9
}

@test "a terminal gets no recording, and a file with contents no second document" {
	need_program script
	run -2 script -qec 'perf2json -e page-faults:u --format perf.data -- touch ran' /dev/null </dev/null
	contains "$output" terminal "-o perf.data"
	for format in trace perf.data; do
		echo before >file
		run -2 sh -c "perf2json -e page-faults:u --format $format -- touch ran >>file"
		contains "$output" "has contents"
		run -2 perf2json -e page-faults:u --format $format --append -o file -- touch ran
		equal "$(<file)" before
		run -2 perf2json --format $format -- touch ran <<<'{"event": "page-faults:u", "matrix": {"/count": [1, 2]}}'
		contains "$output" "a matrix"
	done
	[[ ! -e ran ]]
}
