# shellcheck shell=bash disable=SC2016,SC2034
# Probes with arguments, where kernels and architectures differ. REPEATS=50 repeats the counts.
GUESTS="6.1 6.12 arm64"
PROGRAMS="tests/probe/subject.c tests/probe/operands.c samples/opened-files.json"
REPEATS=1

FUNCTION=perf2json-workload:workload_function

# rows FIELDS ARG...: runs perf2json, and prints those fields of its samples on one line.
rows() {
	trace --format csv --fields "$@"
	tail -n +2 out | tr -d '\r' | tr '\n' ' '
}

test_a_program_gives_its_parameters_and_its_result() {
	trace --text -e 'uprobe:subject:handle id=$arg1:s32 text=$arg2:string' \
		-e 'uretprobe:subject:submit title=$retval:string' \
		-e 'uprobe:subject:many last=$arg10:u64' -e 'uprobe:subject:launch words=$arg1:argv' -- subject
	contains "$(<out)" 'id=-7 text=first' 'id=1 text=-' title=second last=10 'words=[one,"",three]'
}

test_USDT_operands_have_their_size_and_sign() {
	contains "$(rows raw.arg1,raw.arg2,raw.arg3 -e 'usdt:operands:operands:*' -- operands)" \
		"-1,4000000000,1099511627776 -1,255,-3 -5,-7,1 "
}

test_kernel_parameters_and_members_come_from_BTF() {
	echo 12345 >five
	contains "$(rows raw.name,raw.size,raw.count,raw.result \
		-e 'kprobe:vfs_read $params name=file->f_path.dentry->d_name.name:string size=file->f_inode->i_size' \
		-e 'kretprobe:vfs_read result=$retval:s64' -- dd if=five of=/dev/null bs=77 count=1)" \
		"five,6,77, ,,,6 "
}

test_the_sample_gives_the_files_that_a_command_opens() {
	local long
	printf -v long 'long%0100d' 0
	touch "$long"
	trace -f /tmp/opened-files.json -- sh -c "cat /etc/passwd $long; cat /no/such/file; true"
	contains "$(<out)" '"path":"/etc/passwd"' "\"path\":\"$long\"" '"path":"/no/such/file"'
}

# hits COUNT COMMAND...: an inherited uprobe gives exactly that many samples, in every run.
hits() {
	local run
	for ((run = 0; run < REPEATS; run++)); do
		trace --strict --format csv --fields tid -e "uprobe:$FUNCTION \$arg1" -- "${@:2}"
		equal "$(($(wc -l <out) - 1)) hits in ${*:2}" "$1 hits in ${*:2}"
	done
}

# An inherited uprobe once lost the hits of whichever child ran after another had exited.
test_a_uprobe_follows_threads_and_children() {
	local calls=$((REPEATS > 1 ? 1000 : 100))
	hits $((4 * calls)) perf2json-workload threads 4 call $calls
	hits $((4 * calls)) perf2json-workload forks 4 call $calls
	hits $((2 * calls)) perf2json-workload call $calls exec call $calls
	hits $((2 * calls)) sh -c "perf2json-workload call $calls; perf2json-workload call $calls; true"
}

test_a_kretprobe_has_room_for_every_call() {
	trace --strict --format csv --fields event -a -e kprobe:do_nanosleep -e kretprobe:do_nanosleep \
		-- perf2json-workload threads 50 sleep 500
	equal "$(grep -c ^kprobe out) $(grep -c ^kretprobe out)" "50 50"
}
