#!/usr/bin/env bash
# A uprobe with one integer and one string, against bpftrace printing the same as JSON; and pairs of
# calls and returns, against the commit RELEASE, which uses the kernel's return probe.
# shellcheck source=bench/lib.sh disable=SC2016
source "$(dirname "$0")/lib.sh"

HITS=${HITS:-1000000}
RUNS=$((RUNS < 3 ? RUNS : 3))

cc -O2 -o subject "$ROOT/tests/probe/subject.c"
mount -t tracefs none /sys/kernel/tracing 2>/dev/null || true

# The workload times itself, so that neither tracer's start is counted against it.
cat >timed <<EOF
#!/bin/bash
TIMEFORMAT=%R
{ time $PWD/subject handle $HITS; } 2>$PWD/seconds
EOF

ours() {
	perf2json --strict -o ours.jsonl -e 'uprobe:./subject:handle id=$arg1:s32 text=$arg2:string' -- bash timed
	cat seconds
}

peer() {
	bpftrace -f json -o peer.jsonl -e "uprobe:$PWD/subject:handle { print(((int32)arg0, str(arg1))); }" \
		-c "/bin/bash timed" >/dev/null
	cat seconds
}

our_seconds=$(median ours)
peer_seconds=$(median peer)
right=$(awk -F '"id":' -v tail=",\"text\":\"$PWD/subject\"," \
	'index($2, NR - 1 tail) == 1 { right++ } END { print right + 0 }' ours.jsonl)

row "1,000,000 hits of a uprobe with a number and a string" "$right right" \
	"$(grep -c '"value"' peer.jsonl) from bpftrace" "none lost" "$right == $HITS"
row "The workload's time under that probe" "$our_seconds s" "$peer_seconds s under bpftrace" "no slower" \
	"$our_seconds <= $peer_seconds"

RELEASE=${RELEASE:-f78f9fa}

mkdir release
git -C "$ROOT" archive "$RELEASE" | tar -xC release
env -u MAKEFLAGS make -s -j"$(nproc)" -C release perf2json

# pairs PROGRAM OUTPUT
pairs() {
	"$1" --strict --pair -o "$2" -e 'uprobe:./subject:handle id=$arg1:s32' \
		-e 'uretprobe:./subject:handle result=$retval:s64' -- bash timed
	cat seconds
}

our_seconds=$(median pairs perf2json pairs.jsonl)
release_seconds=$(median pairs release/perf2json release.jsonl)
right=$(awk -F '"id":' '/"duration":/ && $2 + 0 == NR - 1 { right++ } END { print right + 0 }' pairs.jsonl)

row "1,000,000 pairs of a uprobe and a return probe" "$right right" "" "none lost" "$right == $HITS"
row "The workload's time under that pair" "$our_seconds s" "$release_seconds s under commit $RELEASE" "no slower" \
	"$our_seconds <= $release_seconds"

# The kernel single-steps a probed ret. So no tracer that leaves return addresses alone can cost less
# than two plain uprobes, on the function's first instruction and on its ret.
read -r start < <(nm subject | awk '$3 == "handle" { print "0x" $1 }')
read -r ret < <(objdump -d --disassemble=handle subject | awk '$NF ~ /^retq?$/ { print "0x" substr($1, 1, length($1) - 1) }')

plain_uprobes() {
	release/perf2json --strict -o plain.jsonl -e 'uprobe:./subject:handle id=$arg1:s32' \
		-e "uprobe:./subject:handle+$((ret - start)) stack=\$stack" -- bash timed
	cat seconds
}

plain_seconds=$(median plain_uprobes)
row "The same" "$our_seconds s" "$plain_seconds s under plain uprobes on those two instructions" "at most 1.1 times" \
	"$our_seconds <= 1.1 * $plain_seconds"
