# shellcheck shell=bash
# This tree against an earlier commit, RELEASE, so that new features do not slow the old ones down.
RUNS=${RUNS:-11}
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

RELEASE=${RELEASE:-509a31d}

mkdir release
git -C "$ROOT" archive "$RELEASE" | tar -xC release
env -u MAKEFLAGS make -s -j"$(nproc)" -C release perf2json

# against WHAT ARG...
against() {
	compare_cpu "CPU for $1" "commit $RELEASE" 1 \
		perf2json "${@:2}" --against release/perf2json "${@:2}"
}

perf record -q -N --no-bpf-event -m 4M -e syscalls:sys_enter_lseek -o plain.data -- \
	perf2json-workload calls 2000000
against "2,000,000 JSON records, from perf.data" decode -q plain.data
CPUS=0-$(($(nproc) - 1)) against "5,000,000 JSON records, live" -q -e syscalls:sys_enter_lseek -- perf2json-workload calls 5000000

perf record -q -N --no-bpf-event -m 32M -g -e syscalls:sys_enter_lseek -o stacks.data -- \
	perf2json-workload calls 1000000
against "1,000,000 symbolised callchains, from perf.data" decode -q --symbols stacks.data
