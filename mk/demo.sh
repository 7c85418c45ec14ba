#!/bin/sh
# Shows real decoded records: the files that cat opens, or page faults for a user who may
# not read tracepoints.
cd "$(dirname "$0")/.." || exit

show() {
	printf '\n$ %s\n' "$1" >&2
	LC_ALL=C sh -c "$1"
}

if ./perf2json explain -q -e syscalls:sys_enter_openat -- true >/dev/null 2>&1; then
	show "./perf2json -q --names -e syscalls:sys_enter_openat -- cat /dev/null"
elif reason=$(./perf2json explain -e page-faults:u -- true 2>&1 >/dev/null); then
	echo "This user may not read tracepoints, so here are page faults; sudo make demo shows more." >&2
	show "./perf2json --symbols -n 5 -e page-faults:u -- cat /dev/null"
else
	echo "$reason" >&2
	exit 3
fi
