# shellcheck shell=bash disable=SC2034
# --unwind and --lines on arm64. tests/unwind/unwind.bats has the rest, for the machine that it runs on.
GUESTS="arm64"
PROGRAMS="tests/symbols/chain_optimised.c"

FAULTS='{"event": "page-faults", "attr": {"sample_type": "IP|TID|TIME|ADDR"}}'
STEPS=(hot thread signal generated realigned /2 recurse large vdso noreturn)
BELOW='middle outer main libc _start'

# stacks: for each line of "out", the frames' names and then why they were cut.
stacks() {
	jq -r '.sample | [(.frames[] | select(.inlined | not) |
		if .dso | endswith("libc.so.6") or . == "[vdso]" then "libc"
		elif .dso == "[kernel.kallsyms]" then "kernel" else .name // "null" end),
		(.frames_cut // empty | "cut:" + .)] | join(" ")' out |
		sed -E 's/libc( libc)+/libc/g; s/kernel( kernel)+/kernel/'
}

keep() {
	grep "$1" out >kept
	mv kept out
}

staged_stacks_are_right() {
	keep '_SAMPLE.*"addr":"0x00002000'
	equal "$(stacks)" "$(printf '%s\n' "hot $BELOW" "hot thread_main libc" \
		"hot handler libc in_signal $BELOW" "hot from_generated null through_generated $BELOW" \
		"hot realigned $BELOW" "hot recurse recurse recurse $BELOW" "hot large_frame middle cut:stack" \
		"libc in_vdso $BELOW" "hot never_returns last_call $BELOW")"
}

test_every_kind_of_frame_with_its_lines() {
	trace --unwind --lines -- chain_optimised "${STEPS[@]}" <<<"$FAULTS"
	staged_stacks_are_right
	query '.[0].sample.frames[:3] | map([.name, .inlined, .line > 0, (.file | endswith("chain.c"))])' \
		'[["innermost",true,true,true],["inner",true,true,true],["hot",null,true,true]]'
}

test_the_same_frames_from_a_recording() {
	trace --unwind --format perf.data -o perf.data -- chain_optimised "${STEPS[@]}" <<<"$FAULTS"
	trace decode --unwind perf.data
	staged_stacks_are_right
}

test_a_profile_has_the_whole_chain() {
	trace -q --call-graph dwarf -e cycles:u -c 100000 -- chain_optimised 3000000 hot
	keep 'MISC_USER.*"symbol":{"name":"hot"'
	(($(wc -l <out) >= 100))
	equal "$(stacks | sed 's/^kernel //' | sort -u)" "hot $BELOW"
}

test_a_sample_in_the_kernel() {
	trace --call-graph dwarf -e page-faults:k -c 1 -- chain_optimised kernel
	keep '"name":"in_kernel"'
	equal "$(stacks | sort -u)" "kernel libc in_kernel $BELOW"
}
