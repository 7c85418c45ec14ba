#!/usr/bin/env bats
# Pairs and waits of made-up histories, against a model of what really happened.

load ../helpers

@test "random histories give no false pair, lose no true one, and add up" {
	unit histories "$([[ ${THOROUGH-} ]] && echo 5000 || echo 200)"
}
