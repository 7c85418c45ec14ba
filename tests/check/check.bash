# For the suites of perf2json check.
# shellcheck disable=SC2154 # run sets $status and $output

# check_file NAME [MEMBERS]: a check that anyone can run and that holds, but for MEMBERS.
check_file() {
	jq -n '{title: "T", attr: {config: "PERF_COUNT_SW_PAGE_FAULTS", exclude_kernel: true},
		command: ["true"], expect: [{that: "E", jq: "true"}]} + {'"${2:-}"'}' >"$1"
}

# verdict STATUS MEMBERS PART...: that check ends with STATUS, and its TAP has each PART.
verdict() {
	check_file c.json "$2"
	run --separate-stderr perf2json check c.json
	equal "$status" "$1" || fail "$2" "$output" || return
	contains "$output" "TAP version 13" "${@:3}"
}

points() {
	grep -E '^(not )?ok|^1\.\.' <<<"$output"
}
