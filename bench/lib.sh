# shellcheck shell=bash
# What the benchmarks share. Each prints rows of one Markdown table, measured
# beside the peer in the same run, and runs in a scratch directory of its own.

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PATH=$ROOT/build/release:$PATH
RUNS=${RUNS:-5}

((EUID == 0)) || {
	echo "the benchmarks need root" >&2
	exit 2
}

# perf mounts tracefs when it finds none; in a mount namespace that leaves no trace.
if [[ -z ${BENCH_IN_NAMESPACE:-} ]]; then
	BENCH_IN_NAMESPACE=1 exec unshare --mount bash "$0" "$@"
fi

# $PERF names one or more builds of perf. The newest becomes the benchmarks' "perf".
read -r PERF_VERSION newest < <(for perf in ${PERF:-perf}; do
	echo "$("$perf" --version | cut -d ' ' -f 3) $(realpath "$(command -v "$perf")")"
done | sort -V | tail -n 1)
[[ $newest ]] || {
	echo "the benchmarks need perf; PERF= names it" >&2
	exit 2
}

SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH"
export HOME=$SCRATCH
mkdir bin
ln -s "$newest" bin/perf
PATH=$SCRATCH/bin:$PATH

# calc EXPRESSION [DIGITS]
calc() {
	awk "BEGIN { printf \"%.${2:-0}f\", $1 }"
}

# row WHAT OURS PEER TARGET CONDITION: CONDITION is an awk expression that holds if the target does.
row() {
	local verdict=MISSED peer=$3
	[[ $peer != *perf\ * ]] || peer+=" $PERF_VERSION"
	[[ $5 == *inf* || $5 == *nan* || $(calc "($5)") != 1 ]] || verdict=met
	printf '| %s | %s | %s | %s | %s |\n' "$1" "$2" "$peer" "$4" "$verdict"
}

# median COMMAND...: runs it RUNS times, and prints the median of the numbers that it prints.
median() {
	local run
	for ((run = 0; run < RUNS; run++)); do
		printf "%s\n" "$("$@")"
	done | sort -g | sed -n "$(((RUNS + 1) / 2))p"
}

# cpu_seconds COMMAND...: the CPU time of its own threads, without that of its children.
cpu_seconds() {
	bench-measure cpu "$@"
}

# wall_seconds COMMAND...
wall_seconds() {
	bench-measure wall "$@"
}

# bare_boot_seconds IMAGE: the machine of --kernel with no files, which panics, and so ends, at the
# point where the kernel would start process 1.
bare_boot_seconds() {
	wall_seconds qemu-system-x86_64 -accel "tcg,thread=single" -cpu qemu64 -smp 2 -m 768 -nodefaults \
		-display none -no-reboot -serial null -kernel "$1" \
		-append "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check"
}

# peak_mib COMMAND...: its largest resident size, or that of a child if that is larger.
peak_mib() {
	bench-measure memory "$@"
}

# cpu_ratio OURS... --against PEER...: the ratio of their CPU times, and then the two times. They
# are measured in turn, and on one CPU unless $CPUS lists others, since each CPU of a virtual machine
# changes its speed.
cpu_ratio() {
	local split=1 ours peer
	while [[ ${!split} != --against ]]; do ((split++)); done
	ours=$(taskset -c "${CPUS:-0}" bench-measure cpu "${@:1:split-1}")
	peer=$(taskset -c "${CPUS:-0}" bench-measure cpu "${@:split+1}")
	echo "$(calc "$ours / $peer" 4) $(calc "$ours" 3) $(calc "$peer" 2)"
}

# compare_cpu WHAT PEER'S_NAME DIVISOR OURS... --against PEER...: a row for the median ratio.
compare_cpu() {
	local ratio ours peer
	read -r ratio ours peer < <(median cpu_ratio "${@:4}")
	row "$1" "$ours s" "$peer s, $2" "at most $(calc "1 / $3" 3) times: $ratio" "$ratio <= 1 / $3"
}

# compare_memory WHAT COMMAND...: a row for its peak on large.data, ten times the size of perf.data.
compare_memory() {
	local small large
	small=$(peak_mib "${@:2}" perf.data)
	large=$(peak_mib "${@:2}" large.data)
	row "$1: peak memory at ten times the records" "$large MiB, from $small" "" \
		"level" "$large <= 1.2 * $small + 4"
}
