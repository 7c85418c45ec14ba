#!/usr/bin/env bats
# Runs the recipes of docs/probes.md themselves, and checks their answers.

load helpers
load probes/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_uprobes
	ln -s "$ROOT/samples" samples
}

# recipe HEADING: runs the sh block under the heading that holds these words, into ./out.
recipe() {
	sed -n "/^### .*$1/,/^\`\`\`\$/p" "$ROOT/docs/probes.md" | sed '1,/^```sh$/d; $d' >recipe.sh
	[[ -s recipe.sh ]]
	bash -euo pipefail recipe.sh >out
}

@test "files opened" {
	[[ -d /sys/bus/event_source/devices/kprobe ]] ||
		tracefs_file events/syscalls/sys_enter_openat/format | grep -q __filename_val ||
		skip "needs kprobes, or a kernel that records the strings of system calls"
	recipe "Files opened"
	grep -qx /etc/passwd out
	grep -q '/libc.so.6$' out
}

@test "commands executed, with their arguments and parents" {
	recipe "Commands executed"
	query out 'map(.argv)' '[["/bin/echo","one","two words"],["/bin/true"]]'
	query out '[.[0].parent == .[1].parent, .[0].parent > 0, .[0].pid != .[1].pid] | all' true
}

@test "allocation sizes, with their callers" {
	recipe "Allocation sizes"
	# opendir() allocates a buffer of 32 KiB and a header.
	awk '$1 > 32768 && $3 ~ /dir/' out | grep -q . || fail "$(<out)"
}

@test "one function's latency" {
	recipe "latency"
	query out 'map([.duration >= 20e6, .["raw.result"]])' '[[true,0],[true,0]]'
}
