#!/usr/bin/env bash
# diff of two images against the bare boot of one, and the atlas's survey of one kernel.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

old=$("$ROOT/tests/kernels/fetch" 6.1 "$ROOT/build/kernels")
new=$("$ROOT/tests/kernels/fetch" 6.12 "$ROOT/build/kernels")

# shellcheck disable=SC2016 # the arguments are the inner shell's
ours=$(median wall_seconds sh -c 'perf2json diff "$0" "$1" >differences; [ $? = 1 ]' "$old" "$new")
grep -q '"change":"moved"' differences
bare=$(median bare_boot_seconds "$new")
row "diff of all layouts of two images" "$(calc "$ours" 1) s" "$(calc "$bare" 1) s, the bare boot" \
	"at most three times: $(calc "$ours / $bare" 2)" "$ours <= 3 * $bare"

ours=$(wall_seconds "$ROOT/atlas/measure" "$new" results)
variants=$(jq -s '[.[].rows // empty | .[][] | values] | length' results/answers.jsonl)
row "The survey of $variants variants, with the boot and every layout" "$(calc "$ours" 1) s" "" \
	"under 120 s, for at least 10,000" "$ours < 120 && $variants >= 10000"
