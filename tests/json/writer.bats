#!/usr/bin/env bats
# The JSON writer.

load ../helpers

@test "the JSON writer: numbers, and any bytes as text" {
	unit jsonw
}
