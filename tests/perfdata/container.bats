#!/usr/bin/env bats
# The reader and the writer of perf.data, on recordings whose every byte is known.

load ../helpers

@test "the reader gives every whole record of damaged, compressed and disordered recordings" {
	unit perfdata
}

@test "the writer's limits, on records that no run here gives" {
	unit perfdata_writer
}
