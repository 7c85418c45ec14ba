#!/usr/bin/env bats
# Which fds and rings a run needs.

load ../helpers

@test "the plan: fds and rings for each kind of target" {
	unit plan
}
