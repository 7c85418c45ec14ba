#!/usr/bin/env bats
# A terminal or a stdout that takes no more output holds up nothing else.

load ../helpers

LSEEK=syscalls:sys_enter_lseek

# on_terminal COMMAND: starts it with stderr on a terminal, whose keyboard is fd 4 and screen ./screen.
on_terminal() {
	need_program script
	mkfifo keys
	exec 4<>keys
	TERM=xterm background script -qfec "$1" /dev/null <keys >screen
	terminal=$!
}

@test "a stopped terminal holds up neither the draining nor the end" {
	need_root
	on_terminal "perf2json --meta -e $LSEEK -m 64 -o out -- perf2json-workload await go sleep 800 \
		$(printf 'calls 500 sleep 10 %.0s' {1..16}); touch ended"
	wait_for grep -q START out
	printf '\023' >&4
	touch go
	wait_for test -e ended
	printf '\021' >&4
	wait "$terminal"
	results '[summary.samples, summary.lost]' '[8000,0]'
}

@test "a warning waits for a stopped terminal, and the records do not wait for the warning" {
	need_root
	echo "{\"event\": \"$LSEEK\", \"interval\": \"1h\"}" >request
	on_terminal "touch ready; perf2json-workload await go; perf2json --meta -f request -o out -- perf2json-workload calls 100"
	wait_for test -e ready
	printf '\023' >&4
	sleep 0.1
	touch go
	wait_for grep -q SUMMARY out
	run -1 grep warning screen
	printf '\021' >&4
	wait "$terminal"
	results '[summary.samples, (meta("WARNING") | length)]' '[100,1]'
	contains "$(<screen)" "warning: --interval"
}

@test "the status line shows loss while stdout is stalled" {
	need_root
	on_terminal "perf2json -e $LSEEK -m 1 --buffer 1B -- perf2json-workload \
		$(printf 'calls 5000 sleep 20 %.0s' {1..9}) await go | { perf2json-workload await go; cat >out; }"
	wait_for grep -qE '[1-9][0-9]* records, .* [1-9][0-9]{3,} lost, buffer' screen
	touch go
	wait "$terminal"
}
