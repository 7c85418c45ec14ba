# shellcheck shell=bash
# Runs the code blocks of docs/formats.md themselves.

CONDA_ROOT=$ROOT/build/conda

# recipe HEADING: runs the first sh block under that heading, with its output in ./out.
recipe() {
	awk -v heading="$1" '
		/^```/ { inside = !inside; printing = $0 == "```sh" && here && !found; next }
		!inside && /^#/ { here = index($0, heading) }
		printing { print; found = 1 }
		END { exit !found }' "$ROOT/docs/formats.md" >recipe.sh
	bash -euo pipefail recipe.sh >out
}

# Every host is this machine. One has also lost records, long after its first lines.
trace_three_hosts() {
	mkdir bin
	printf '#!/bin/sh\nshift\nexec sh -c "$*"\n' >bin/ssh
	chmod +x bin/ssh
	PATH=$PWD/bin:$PATH recipe "Several hosts"
	{
		yes '{"type":"PERF_RECORD_SWITCH","record":{},"sample":{},"tags":{"host":"web3"}}' | head -n 30000
		echo '{"type":"PERF_RECORD_LOST","record":{"lost":18446744073709551615},"sample":{},"tags":{"host":"web3"}}'
	} >web3.jsonl
}
