# shellcheck shell=bash disable=SC2034
# C functions with random signatures on arm64: every value that a probe fetches is right, or null.
GUESTS="arm64"
PROGRAMS="tests/probe/signatures.sh"

# signatures LEVEL MOST_NULL
signatures() {
	cp /tmp/"$1"/* .
	trace -f request.json -- ./signatures
	jq -cs --slurpfile expected expected.json -f signatures.jq out >verdict
	cat verdict
	equal "$(jq -c "[.wrong, .null_percent <= $2]" verdict)" '[[],true]'
}

test_random_signatures_at_O0() {
	signatures O0 35
}

test_random_signatures_at_O2() {
	signatures O2 35
}
