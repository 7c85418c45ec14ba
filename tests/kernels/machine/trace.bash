# shellcheck shell=bash
# What perf2json trace gets from kprobes.
# shellcheck disable=SC2016,SC2034
GUESTS="5.10 6.12 7.3 arm64"

test_trace_has_whole_paths_and_the_arguments_of_execve() {
	printf -v long 'a\n%0240d' 1
	touch "$long"
	trace trace --strict -e 'rename*,execve' bash -c \
		'mv "$1" "b$1"; perf2json-workload calls 1 calls 2 calls 3 calls 4 calls 5 calls 6; :' bash "$long"
	equal "$(<err)" ""
	query 'map(select(.syscall // "" | startswith("rename")) | [.names.oldname, .names.newname, .cut])' \
		"$(jq -cn --arg long "$long" '[[$long, "b" + $long, null]]')"
	query 'map(select(.names.argv) | [.names.argv[0], (.names.argv | length), .cut])' \
		'[["mv",3,null],["perf2json-workload",12,["argv"]]]'
}

test_trace_has_the_address_of_connect() {
	trace trace -e connect bash -c '(: </dev/tcp/127.0.0.1/1) 2>/dev/null; :'
	query 'map(select(.errno and .names.uservaddr == "127.0.0.1:1")) | length' 1
}

test_trace_names_the_signal_that_kills_a_child() {
	trace trace -e kill bash -c 'bash -c "kill -HUP \$\$"; bash -c "kill -SEGV \$\$"; bash -c "exit 143"; :'
	query 'map(select(.killed) | .killed_by)' '["SIGHUP","SIGSEGV"]'
}

test_a_fetch_that_faults_is_never_counted_as_a_lost_hit() {
	trace --meta -a -e 'kprobe:ksys_sync word=@0x8:u64' -- sync
	query "[($SAMPLES | length), last.record.lost]" '[1,0]'
	(need_kernel 5.14) || contains "$(<err)" "may have missed"
}
