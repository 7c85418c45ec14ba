#!/usr/bin/env bats
# What make demo shows.

load ../helpers

@test "the demo shows tracepoint records to root, and page faults to an ordinary user" {
	need_root
	need_paranoid_2
	mkdir mk
	cp "$ROOT/mk/demo.sh" mk
	cp "$BUILD/perf2json" .
	mk/demo.sh >out
	results 'map(.event) | unique' '["syscalls:sys_enter_openat"]'
	as_user mk/demo.sh >out
	results 'map(.event) | [length, unique]' '[5,["page-faults:u"]]'
}
