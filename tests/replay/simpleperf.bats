#!/usr/bin/env bats
# Recordings by Android's simpleperf.

load ../helpers

@test "the formats inside simpleperf's record are read, under its old type and its new one" {
	need_program python3
	for type in 66 32777; do
		python3 "$BATS_TEST_DIRNAME/simpleperf.py" $type >phone.data
		trace decode phone.data
		query out 'map([.event, .sample.raw.level])' '[["phone:hit",-3]]'
		equal "$(<err)" ""
	done
}
