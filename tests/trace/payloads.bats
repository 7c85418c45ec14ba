#!/usr/bin/env bats
# Payloads, --names and the sweep.

load ../helpers

@test "every shape of field has its JSON" {
	unit payload
}

@test "print fmt and the built-in tables give names" {
	unit readable
}

@test "this kernel's formats agree with libtraceevent" {
	need_root
	unit formats >totals.json
	query totals.json '.[0] | .events > 100 and .compared == .fields' true
}

@test "the corpus's formats agree with libtraceevent" {
	need_corpus
	for archive in "$PERF2JSON_CORPUS"/tracefs/*.tar.gz; do
		mkdir dump
		tar -xzf "$archive" -C dump --wildcards '*/format'
		unit formats dump >totals.json
		query totals.json '.[0] | .events > 0 and .compared > 0' true
		# libtraceevent drops the fields from a char[][2] on, which only probes have.
		[[ $archive == *probes* ]] || query totals.json '.[0] | .compared == .fields' true
		equal "$(perf2json describe --tracefs dump '*' | jq -cs '[length, (map(.fields[]) | length)]')" \
			"$(jq -c '[.events, .fields]' totals.json)"
		rm -r dump
	done
}

@test "--names: open flags, errno and syscall names" {
	need_root
	perf2json --names -e 'syscalls:sys_*_openat' -e raw_syscalls:sys_exit -o out.json -- perf2json-busy
	query out.json 'map(.sample | select(.raw.mode == 384 and .raw.flags % 4 == 1) | [.raw.dfd, .names.flags])' \
		'[[-100,"O_WRONLY|O_CREAT"]]'
	query out.json 'map(select(.event == "syscalls:sys_exit_openat").sample
		| select(.raw.ret >= -2) | [.raw.ret == -2, .names]) | unique' '[[false,{}],[true,{"ret":"ENOENT"}]]'
	query out.json 'any(.sample.names == {id: "openat", ret: "ENOENT"})' true
}

@test "--names: a task's state" {
	need_root
	perf2json --names -e sched:sched_switch -o out.json -- perf2json-workload naps 5
	query out.json 'map(.sample | select(.raw.prev_state == 1) | .names.prev_state) | unique' '["S"]'
}

@test "--names: TCP states and addresses" {
	need_root
	port=$(perf2json --names -e sock:inet_sock_set_state -o out.json -- perf2json-busy)
	query out.json "map(.sample | select(.raw.dport == $port and .names.family == \"AF_INET\"))[1]
		| [.raw.daddr, .names.daddr, .names.oldstate, .names.newstate]" \
		'["7f000001","127.0.0.1","TCP_SYN_SENT","TCP_ESTABLISHED"]'
}

@test "--names agrees with perf script on the same events" {
	need_root
	need_program perf
	events=(sock:inet_sock_set_state tcp:tcp_probe sched:sched_switch kmem:kmalloc)
	# perf watches the run from outside, so it sees every event that the run sees.
	unshare -m sh -c 'mount -t tracefs nodev /sys/kernel/tracing 2>/dev/null; exec "$@"' - \
		perf record -q -N -B -m 1024 "${events[@]/#/--event=}" -o perf.data -- \
		perf2json --names "${events[@]/#/--event=}" -o out.json -- perf2json-busy
	perf script -i perf.data -F trace:trace >perf.txt

	jq -r '.event as $event | .sample.raw + .sample.names | {
		"sock:inet_sock_set_state": ("family=\(.family) protocol=\(.protocol) sport=\(.sport) "
			+ "dport=\(.dport) saddr=\(.saddr) daddr=\(.daddr) saddrv6=\(.saddr_v6) "
			+ "daddrv6=\(.daddr_v6) oldstate=\(.oldstate) newstate=\(.newstate)"),
		"tcp:tcp_probe": "src=\(.saddr) dest=\(.daddr) ",
		"sched:sched_switch": "prev_pid=\(.prev_pid) prev_prio=\(.prev_prio) prev_state=\(.prev_state) ",
		"kmem:kmalloc": "bytes_alloc=\(.bytes_alloc) gfp_flags=\(.gfp_flags) "
	}[$event // ""] // empty' out.json | sort -u >ours.txt
	query out.json 'map(.event) | unique | length' 4
	equal "$(cut -d = -f 1 ours.txt | sort -u | xargs)" "bytes_alloc family prev_pid src"
	while IFS= read -r line; do
		grep -aqF -- "$line" perf.txt || fail "perf script has no: $line"
	done <ours.txt

	# Kernel symbols: the allocations' call sites.
	jq -r '.sample.names.call_site // empty' out.json | sort -u >sites.txt
	[[ -s sites.txt ]]
	while IFS= read -r site; do
		grep -aqF -- "call_site=$site " perf.txt || fail "perf script has no: $site"
	done <sites.txt
}

@test "a sweep of a few subsystems decodes every field" {
	need_root
	"$ROOT/tests/sweep/run" 'sched:sched_process_*' 'signal:*' 'sock:*' 'task:*' 'filelock:*' \
		'syscalls:sys_enter_*link*' >totals.json
	query totals.json '.[0] | .fired >= 10 and .lost == 0' true
}
