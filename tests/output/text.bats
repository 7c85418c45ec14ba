#!/usr/bin/env bats
# The --text view, on records that no live run can be made to give.

load ../helpers

@test "--text: columns, values and dumps" {
	unit text
}
