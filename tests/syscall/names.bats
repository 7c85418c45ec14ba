#!/usr/bin/env bats
# The names of system calls, and of the flags and constants in their arguments.

load ../helpers

HEADERS=$ROOT/build/sysroots/new-headers

need_headers() {
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	[[ -d $HEADERS ]] || skip "needs the newest headers, from make sysroots"
}

@test "every flag and constant has the value that the newest headers give it" {
	need_headers
	grep -oE '[A-Z_][A-Z0-9_]+=[0-9][0-9a-fx]*' "$ROOT/lib/trace/argument_tables.c" | grep -v ^SIGRT_ |
		while IFS='=' read -r name value; do echo "$name=$((value))"; done | sort -u >ours
	(($(wc -l <ours) > 450))
	cut -d= -f1 ours | "$BATS_TEST_DIRNAME/header-values" "$HEADERS" | sort | diff - ours
}

@test "a filter knows every call of the newest headers by its number" {
	need_root
	need_headers
	local name number
	while read -r _ name number; do
		trace explain -e raw_syscalls:sys_enter --filter "id == ${name#__NR_}" -- true
		contains "$(<out)" "id == $number"
	done < <(grep -E '__NR_\w+ 4[7-9][0-9]$' "$HEADERS/asm/unistd_64.h")
	[[ -s out ]]
}

@test "--names gives flags, choices, modes and unknown bits" {
	need_root
	need_program python3
	cat >calls.py <<-'END'
		import fcntl, mmap, os, socket
		os.mkdir("made", 0o750)
		s = socket.socket(socket.AF_INET, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK, 17)
		s.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
		fcntl.fcntl(s, fcntl.F_SETFL, os.O_NONBLOCK)
		mmap.mmap(-1, 12345, mmap.MAP_PRIVATE | 0x400000, mmap.PROT_READ)
	END
	trace --names -e 'syscalls:sys_enter_mkdir*' -esyscalls:sys_enter_{socket,setsockopt,fcntl,mmap} -- \
		python3 -IS calls.py
	contains "$(jq -c .sample.names out)" '"mode":"0750"' \
		'{"family":"AF_INET","type":"SOCK_DGRAM|SOCK_CLOEXEC|SOCK_NONBLOCK","protocol":"IPPROTO_UDP"}' \
		'{"level":"SOL_SOCKET","optname":"SO_REUSEADDR"}' \
		'{"cmd":"F_SETFL","arg":"O_RDONLY|O_NONBLOCK"}' \
		'{"prot":"PROT_READ","flags":"MAP_PRIVATE|MAP_ANONYMOUS|0x400000"}'
}

@test "a filter takes the name of a signal" {
	need_root
	# shellcheck disable=SC2016
	trace --names -e signal:signal_generate --filter 'sig == SIGTERM' \
		-e syscalls:sys_enter_kill --filter 'sig == SIGUSR1' -- \
		sh -c 'trap : TERM USR1; kill -USR1 $$; kill -TERM $$'
	query out 'map([.event, .sample.names.sig])' \
		'[["syscalls:sys_enter_kill","SIGUSR1"],["signal:signal_generate","SIGTERM"]]'
}
