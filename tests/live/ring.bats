#!/usr/bin/env bats
# The reader of a ring.

load ../helpers

@test "the ring: every wrap offset, forward and backward" {
	unit ring
}
