#!/usr/bin/env bats
# The chain of stages between decoding and the output.

load ../helpers

@test "every sample is shown, or the ledger is told why not" {
	unit stages
}

@test "a sample that is printed without being decoded gets the same line, damaged or not" {
	unit repeats
}
