# shellcheck shell=bash disable=SC2034,SC2154
# perf2json on a PMU with an AUX area: mock_trace, of ../mock_pmu. samples/checks/mock has scripts.
GUESTS="6.12"

TRACE=mock_trace/narrow/

# Clearing the default 8 MiB for each CPU is slow in a guest.
SMALL=(--pages 4 --aux-pages 4)

need_mock() {
	[[ -d /sys/bus/event_source/devices/mock_trace ]] || skip "needs the mock PMU"
}

# The hex of every AUX record in "out", joined.
data() {
	sed -n 's/.*"data":"\([0-9a-f]*\)".*/\1/p' out | tr -d '\n'
}

# words FIRST LAST: what the mock writes for those hits.
words() {
	awk "BEGIN { for (i = $1; i <= $2; i++) printf \"%016x\", i }"
}

test_the_bytes_of_an_AUX_area_are_delivered_as_it_goes_round() {
	need_mock
	# Each round writes 1,600 bytes, and then waits until perf2json has printed them.
	start -e mock_trace/words=100,every=2/ --aux-pages 1 --latency 20ms --strict -a -C 0
	for round in $(seq 6); do
		perf2json-workload pin 0 calls 2
		until (($(grep -c '"data"' out) == round)); do sleep 0.1; done
	done
	stop
	equal "$(data)" "$(for _ in $(seq 6); do words 0 199; done)"
	equal "$(<err)" ""
}

test_an_AUX_record_may_have_more_bytes_than_any_record_holds() {
	need_mock
	trace -e mock_trace/words=9000,every=1/ --pages 4 --aux-pages 64 --strict -- perf2json-workload pin 0 calls 1 pin 1 calls 2
	equal "$(data | md5sum)" "$({ words 0 8999 && words 0 17999; } | md5sum)"
}

test_a_truncated_trace_is_whole_up_to_there_and_is_reported() {
	need_mock
	trace_exits 4 -e mock_trace/words=1000/ --pages 4 --aux-pages 1 --strict --meta -- perf2json-workload pin 1 calls 1
	equal "$(data)" "$(words 0 510)"
	contains "$(<out)" '"flags":1' '"lost_uncounted":true'
	contains "$(<err)" truncated --aux-pages
	equal "$(grep -c warning err)" 1
}

test_a_bare_attr_gets_its_AUX_area_and_no_advice() {
	need_mock
	for period in 0 1; do
		trace -- perf2json-workload calls 3 <<<"{\"type\": \"mock_trace\", \"sample_period\": $period}"
		equal "$(data) $(<err)" "$(words 0 2) "
	done
}

test_an_ordinary_user_gets_an_AUX_area_that_fits() {
	need_mock
	ulimit -l 0
	as_nobody perf2json -e "$TRACE"u -- perf2json-workload calls 3 >out
	equal "$(data)" 000102
	! as_nobody perf2json -e "$TRACE"u --aux-pages 1024 -- true 2>err || false
	contains "$(<err)" EPERM "lower --aux-pages"
}

test_a_CPU_that_comes_online_and_comes_again_has_its_AUX_area() {
	need_mock
	offline 1
	start -e mock_trace/narrow,every=2/ "${SMALL[@]}" -a
	online 1
	until perf2json-workload pin 1 calls 2 && [[ $(data) == *0001 ]]; do sleep 0.1; done
	offline 1
	online 1
	until perf2json-workload pin 1 calls 4 && [[ $(data) == *0203 ]]; do sleep 0.1; done
	stop
}

test_the_threads_of_a_process_share_each_CPUs_AUX_area() {
	need_mock
	perf2json-workload threads 3 ready ready await go calls 2 &
	local target=$!
	perf2json-workload await ready
	start -e mock_trace/narrow,every=2/ "${SMALL[@]}" --strict -p $target
	touch go
	wait $target
	wait "$tracer"
	equal "$(data)" 000100010001
}

test_an_address_filter_follows_its_file_into_the_command() {
	need_mock
	trace -e mock_trace/ranges/ "${SMALL[@]}" --filter "filter 0x10/0x20@/bin/perf2json-workload" -- \
		perf2json-workload map 1 calls 1
	equal "$(data)" "$(printf %016x 1 2 0x210000000010 0x20)"
	equal "$(grep -c MMAP out)" 0
}

test_a_bad_address_filter_is_explained() {
	need_mock
	trace_exits 3 -e $TRACE --filter "pid == 1" -- true
	contains "$(<err)" "only address filters" START/SIZE
	trace_exits 3 -e $TRACE --filter "start 1@/nowhere" -- true
	contains "$(<err)" "cannot be found"
}

test_AUX_bytes_are_never_dropped_by_a_format_or_a_backward_ring() {
	need_mock
	trace_exits 2 -e $TRACE --format perf.data -o perf.data -- true
	contains "$(<err)" "perf.data would lose"
	trace_exits 2 -e mock_trace/overwrite/ -- true
	contains "$(<err)" aux_sample_size
}

test_a_recording_keeps_the_snapshots_of_an_AUX_area() {
	need_mock
	trace -e "{$TRACE,mock/period=9,aux-sample-size=8/}" "${SMALL[@]}" --format perf.data -o perf.data -- \
		perf2json-workload calls 10
	trace decode perf.data
	contains "$(<out)" '"aux":{"size":8,"hex":"0102030405060708"}'
	equal "$(<err)" ""
}

test_an_uncore_event_is_opened_once_and_outlasts_another_CPU() {
	need_mock
	equal "$(</sys/bus/event_source/devices/mock_uncore/cpumask)" 0
	trace stat -e mock_uncore/hits/ -a -- sh -c \
		"perf2json-workload pin 1 calls 5; echo 0 >$CPUS/cpu1/online; perf2json-workload calls 7"
	contains "$(<out)" '"value":12,'
}
