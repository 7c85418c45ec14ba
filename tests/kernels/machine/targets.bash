# shellcheck shell=bash disable=SC2154 # machine.bash sets $tracer
# What a run on cgroups or on every CPU covers, and what it leaves out.

# join_cgroup CGROUP PID
join_cgroup() {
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
	join_cgroup inside/below "$resident"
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

# await_warning TEXT
await_warning() {
	until grep -q "$1" err; do sleep 0.1; done
}

test_a_CPU_is_watched_once_it_comes_online_or_comes_back() {
	offline 1
	start --strict -e "{$LSEEK,$LSEEK/period=0/}" --filter 'fd == -1'
	perf2json-workload pin 2 calls 5
	offline 2
	online 1 2
	await_warning "CPU 1 has come online"
	await_warning "CPU 2 has come online"
	perf2json-workload pin 1 calls 10 pin 2 calls 20
	stop 4
	query "$SAMPLES"' | group_by(.cpu) | map([.[0].cpu, length])' '[[1,10],[2,25]]'
	query 'last.record | [.lost_uncounted, .events[].count]' '[true,35,35]'
}

test_a_CPU_that_only_goes_offline_is_no_loss() {
	start --strict -a -e "$LSEEK" --filter 'fd == -1'
	perf2json-workload pin 1 calls 10
	offline 1
	perf2json-workload pin 2 calls 20
	stop
	equal "$(<err)" ""
	query "$SAMPLES | length" 30
}

test_a_command_is_never_missed_on_a_CPU_that_comes_online() {
	local calls="echo 1 >$CPUS/cpu1/online; exec perf2json-workload pin 1 calls 10"
	trace --strict -e "$LSEEK" --filter 'fd == -1' -- sh -c "echo 0 >$CPUS/cpu1/online; $calls"
	query "$SAMPLES | map(.cpu) | [length, unique]" '[10,[1]]'
	offline 1
	trace --strict -e "$LSEEK" --filter 'fd == -1' -- sh -c "$calls"
	query "$SAMPLES | map(.cpu) | [length, unique]" '[10,[1]]'
}

test_the_manual_s_examples_for_run_queue_latency_draw_no_warning() {
	trace --pair=runq --by comm --weight duration --text perf2json-workload naps 3
	equal "$(<err)" ""
	trace --pair=runq --weight duration --text -- perf2json-workload naps 3
	equal "$(<err)" ""
}
