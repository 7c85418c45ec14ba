#!/usr/bin/env bats
# A user's text stays inside its part of a kernel filter.

load ../helpers

LSEEK=syscalls:sys_enter_lseek

@test "a filter cannot escape its parentheses, and any name can hide itself" {
	need_root
	trace_exits 3 -a -- true <<<"{\"event\": \"$LSEEK\", \"filter\": \"fd == 987654) || (fd == 987655\"}"
	contains "$(<err)" filter
	unshare -pf --mount-proc true || skip "needs pid namespaces"
	for name in 'a"b' "1\"'*"; do
		cp "$BUILD/perf2json" "$name"
		jq -n --arg name "?${name:1:1}*" '{event: "syscalls:sys_enter_write", all: true,
			filter: "comm ~ \u0027\($name)\u0027 || comm == \"p2j-writer\""}' >request
		ln -sf "$(command -v sh)" p2j-writer
		unshare -pf --mount-proc "./$name" -f request --meta -- ./p2j-writer -c 'echo x' >out 2>err
		results 'samples | map(.raw.count)' '[2]'
	done
}
