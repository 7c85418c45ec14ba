# shellcheck shell=bash disable=SC2154 # machine.bash sets $tracer
# What a run on cgroups or on every CPU covers, and what it leaves out.

# join CGROUP PID
join() {
	echo "$2" >"/sys/fs/cgroup/$1/cgroup.procs"
}

test_a_recording_of_a_cgroup_names_its_own_tasks_and_no_others() {
	local name
	mkdir -p /sys/fs/cgroup/inside/below
	for name in resident newcomer stranger; do
		perf2json-workload name $name ready $name await go calls 5 ready $name.done await end &
		declare "$name=$!"
		until [[ -e $name ]]; do sleep 0.1; done
	done
	join inside/below "$resident"
	perf2json -G inside -e "$LSEEK" -g --format perf.data -o recording -- sh -c "
		echo $newcomer >/sys/fs/cgroup/inside/cgroup.procs
		perf2json-workload name passerby map 1
		touch go
		perf2json-workload await resident.done await newcomer.done sleep 500"
	touch end
	perf2json decode --symbols recording >out
	query "$SAMPLES"' | map(select(.raw.offset == 4) | [.comm, any(.frames[]; .name == "action_calls" or .name == "main")]) | sort' \
		'[["newcomer",true],["resident",true]]'
	query 'map(select(.type | test("COMM|MMAP")).record.pid | select(. > 0)) | unique' "[$resident,$newcomer]"
}

test_stat_keeps_cgroups_apart() {
	mkdir /sys/fs/cgroup/{a,b}
	# shellcheck disable=SC2016
	trace stat -G a,b -e "$LSEEK" --filter 'fd == -1' -- sh -c 'for job in a:3 b:5; do
		sh -c "echo 0 >/sys/fs/cgroup/${job%:*}/cgroup.procs; exec perf2json-workload calls ${job#*:}"; done'
	query 'map(.record | [.cgroup, .value])' '[["a",3],["b",5]]'
}

test_a_trace_of_read_and_write_does_not_feed_on_its_readers() {
	perf2json -a -e 'syscalls:sys_enter_read,syscalls:sys_enter_write' -- sh -c 'echo >file; sleep 1' 2>err |
		cat | cat >out
	equal "$(<err)" ""
	query "$SAMPLES"' | [any(.raw.count == 1), length < 100]' '[true,true]'
}
