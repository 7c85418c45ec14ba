# shellcheck shell=bash
# Runs the code blocks of the cookbook themselves, or those of another $PAGE in docs/.

# block HEADING [N]: the Nth block of sh, or of $SYNTAX, under the heading that holds these words.
block() {
	awk -v heading="$1" -v wanted="${2:-1}" -v fence="\`\`\`${SYNTAX:-sh}" '
		/^```/ { inside = !inside; printing = $0 == fence && here && ++count == wanted; next }
		!inside && /^#/ { here = index($0, heading) }
		printing { print; found = 1 }
		END { exit !found }' "$ROOT/docs/${PAGE:-cookbook.md}"
}

# recipe HEADING [N]: runs that block, through $RUNNER if it is set, with its output in ./out
# and ./err. It fails on a warning, unless that is about a counter which this machine lacks.
recipe() {
	block "$@" >recipe.sh
	${RUNNER:-} bash -euo pipefail recipe.sh >out 2>err || { cat err >&2 && return 1; }
	equal "$(grep "perf2json: warning" err | grep -v "using the fallback")" ""
}

# Every host is this machine. One has also lost records, long after its first lines.
trace_three_hosts() {
	mkdir bin
	printf '#!/bin/sh\nshift\nexec sh -c "$*"\n' >bin/ssh
	chmod +x bin/ssh
	PATH=$PWD/bin:$PATH recipe "many hosts"
	{
		yes '{"type":"PERF_RECORD_SWITCH","record":{},"sample":{},"tags":{"host":"web3"}}' | head -n 30000
		echo '{"type":"PERF_RECORD_LOST","record":{"lost":18446744073709551615},"sample":{},"tags":{"host":"web3"}}'
	} >web3.jsonl
}
