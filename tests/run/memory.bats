#!/usr/bin/env bats
# Runs under limits on memory.

load ../helpers

LSEEK=syscalls:sys_enter_lseek

@test "when memory is short, the run goes on and every call is accounted for" {
	need_root
	[[ $VARIANT == release ]] || skip "sanitizers need more address space"
	(
		ulimit -v 30000
		exec perf2json --meta -e $LSEEK -- perf2json-workload calls 150000 ready ready 2>err
	) | {
		wait_for test -e ready
		tail -n 1 >out
	}
	results 'summary | [.samples + .lost, .lost > 0]' '[150000,true]'
	contains "$(<err)" "raise ulimit -v"
}

@test "when memory is short, --by and --lines give what they can, and a SUMMARY" {
	need_root
	[[ $VARIANT == release ]] || skip "sanitizers need more address space"
	ulimit -v 30000
	perf2json -e $LSEEK --meta --by offset -- perf2json-workload calls 200000 >out 2>err
	contains "$(<err)" "in no row, since memory was short"
	contains "$(tail -n 1 out)" PERF2JSON_SUMMARY
	perf2json -e $LSEEK --meta --call-graph dwarf --lines -- perf2json-workload calls 20 >out 2>err
	contains "$(<err)" "is not read, since memory is short"
	contains "$(tail -n 1 out)" PERF2JSON_SUMMARY
}

@test "a huge ulimit -s does not stop a run" {
	[[ $VARIANT == release ]] || skip "sanitizers need more address space"
	ulimit -s 4000000 -v 1000000
	trace -e page-faults:u -- true
	results 'samples | length > 0' true
}

@test "dumps wait for room in the buffer" {
	need_root
	mkfifo pipe
	background sh -c 'exec <pipe; perf2json-workload await read; cat >out'
	reader=$!
	echo "{\"event\": \"$LSEEK\", \"attr\": {\"write_backward\": true}}" >request
	background sh -c 'exec "$@" >pipe 2>err' sh perf2json -f request -m 256 --buffer 1B -- sh -c \
		'for i in 1 2 3 4 5 6 7 8; do perf2json-workload pin 0 calls 9000; kill -USR2 $PPID; sleep 0.02; done; touch read'
	# shellcheck disable=SC2034 # finish reads it
	tracer=$!
	finish
	wait "$reader"
	contains "$(<err)" "SIGUSR2 came while the buffer was full"
	(($(wc -l <out) > 9000 && $(wc -l <out) < 8 * 9000))
}
