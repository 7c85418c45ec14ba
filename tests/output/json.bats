#!/usr/bin/env bats
# The JSON sink, on values that no live run can be made to give.

load ../helpers

@test "a number's kept text is never stale, at any width or place" {
	unit stencil
}
