#!/usr/bin/env bats
# A script that is stopped before an expectation has not passed.

load ../helpers

@test "--count or --duration before an expectation gives status 1" {
	cat >request <<-'EOF'
		{"attr": {"config": "page-faults", "sample_period": 1, "exclude_kernel": true},
		 "steps": [{"do": "work", "run": "touch 5"}, {"do": "work", "run": "await go"},
		           {"do": "read", "expect": {"ret": 8}}]}
	EOF
	for limit in '-n 2' '-d 0.1'; do
		# shellcheck disable=SC2086
		trace_exits 1 --meta $limit -f request
		results 'meta("ERROR") | map(.where)' '["/steps/2/expect"]'
	done
	touch go
	trace -n 1000 -f request
}
