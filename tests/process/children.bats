#!/usr/bin/env bats
# Starting a child, tying its life to its parent's, and signalling its descendants.

load ../helpers

@test "a child dies with its parent, and a stranger with a descendant's pid is not signalled" {
	unit child
}
