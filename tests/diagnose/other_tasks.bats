#!/usr/bin/env bats
# An event on one task that fires in other tasks draws a warning, whose hint gets the missed hits.

load ../helpers

@test "signal_generate on the receiver says that it fires in the sender, and the hint works" {
	need_root
	trace explain -e signal:signal_generate -- true
	contains "$(<err)" "fires in the sender" "-a and --filter 'pid == \$PID'"
	# shellcheck disable=SC2016
	trace -e signal:signal_generate -a --filter 'pid == $PID' -- \
		sh -c 'trap : USR1; sh -c "kill -USR1 $$"'
	equal "$(<err)" ""
	results 'samples | map(select(.raw.sig == 10) | .pid != .raw.pid)' '[true]'
}

@test "a block completion on one task says that it fires in an interrupt" {
	need_root
	tracefs_file events/block/block_rq_complete/id >/dev/null || skip "needs block tracepoints"
	trace explain -e block:block_rq_issue,block:block_rq_complete -- true
	results '.[0].warnings | map([.event, (.message | test("interrupt"))])' '[["block:block_rq_complete",true]]'
}
