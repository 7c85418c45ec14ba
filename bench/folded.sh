# shellcheck shell=bash
# --format folded against perf script alone, which has yet to be collapsed, on one recording.
RUNS=${RUNS:-3}
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

ROUNDS=50000

# record FILE ROUNDS: kernel and user callchains, several for each round.
record() {
	perf record -q -N --no-bpf-event -g -m 32M -e kmem:kmem_cache_alloc -o "$1" -- \
		sh -c "i=0; while [ \$((i += 1)) -le $2 ]; do : </dev/null; done"
}

record perf.data $ROUNDS
record large.data $((ROUNDS * 10))
fold=(perf2json decode -q --format folded)
samples=$("${fold[@]}" perf.data | awk '{ total += $NF } END { print total }')

# The two are measured in turn, so that a change in the machine's speed hits both.
cpu_pair() {
	local ours peer
	ours=$(cpu_seconds "${fold[@]}" perf.data)
	peer=$(cpu_seconds perf script --no-inline -i perf.data)
	echo "$(calc "$ours / $peer" 3) $(calc "$ours" 2) $(calc "$peer" 2)"
}
read -r ratio ours peer < <(median cpu_pair)
row "\`--format folded\`: CPU for $samples callchains" "$ours s" "$peer s, \`perf script\`" \
	"at most 0.2 times: $ratio" "$ratio <= 0.2"

small=$(peak_mib "${fold[@]}" perf.data)
large=$(peak_mib "${fold[@]}" large.data)
row "\`--format folded\`: peak memory at ten times the records" "$large MiB" "$small MiB, at one time" \
	"level" "$large <= 1.2 * $small + 4"
