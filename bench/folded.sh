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

compare_cpu "\`--format folded\`: CPU for $samples callchains" "\`perf script\`" 5 \
	"${fold[@]}" perf.data --against perf script --no-inline -i perf.data
compare_memory "\`--format folded\`" "${fold[@]}"
