#!/usr/bin/env bats
# The survey and the atlas's page, without a guest. tests/kernels/diff.bats has those with one.

load ../helpers

# series NAME A B C AB: the answers of the kinds counter and software, for settings a, b and c.
series() {
	mkdir -p "results/$1"
	jq -nc --args '$ARGS.positional as [$name, $a, $b, $c, $ab] | {release: "\($name).0", settings: ["a", "b", "c"]},
		{user: "root", kind: ("counter", "software"), plain: "", rows: [[$a, $ab, null], [$b, null], [$c]]}' "$@" \
		>"results/$1/answers.jsonl"
	echo "{\"event\": \"only:in$1\", \"fields\": []}" >"results/$1/layouts.jsonl"
}

@test "the survey refuses to run outside a guest" {
	run "$BUILD/atlas-survey"
	equal "$status" 2
	contains "$output" "only in a guest"
}

@test "the survey's request has each bit alone, and in a pair with each other" {
	"$BUILD/atlas-survey" request tracepoint >request.json
	query request.json '.[0].matrix["/attr"] | [length > 4000, (map(select(.inherit and .mmap)) | length),
		(map(select(.inherit and (.sample_type | index("PERF_SAMPLE_READ")))) | length)]' '[true,1,1]'
}

@test "the page has the first series of a setting and of a pair, and what a later series refuses" {
	need_program python3
	series 6.2 "" "" E2BIG EINVAL
	series 6.10 "" "" "" ""
	series 7.0 EACCES "" "" EACCES
	printf '<!-- %s -->\n| stale |\n\n' first taken refused kernels >page.md
	"$ROOT/atlas/page.py" results page.md table.h
	# shellcheck disable=SC2016 # the quotes are Markdown's
	equal "$(grep '^| [0-9s]' page.md)" '| 6.10 | `c` |
| 6.10 | `a` with `b` | EINVAL | opens | root: every kind |
| 7.0 | `a` | opens | EACCES | root: every kind |
| 6.2.0 | 10 | 6 | 1 |  |  |  |
| 6.10.0 | 10 | 10 | 1 | 1 | 1 | 0 |
| 7.0.0 | 10 | 6 | 1 | 1 | 1 | 0 |'
	equal "$(grep '^{' table.h)" '{ "6.10", { "c" } },'
}
