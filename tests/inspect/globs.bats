#!/usr/bin/env bats
# A glob of tracepoints, while other runs define and remove probes.

load ../helpers

@test "a glob passes over a system that has just gone, and over another run's probes" {
	for system in kept perf2json_0123; do
		mkdir -p saved/events/$system/one
		printf 'name: one\nID: 7\nformat:\n\nprint fmt: ""\n' >saved/events/$system/one/format
	done
	# Like a directory that is removed after its parent was listed, this link gives ENOENT.
	ln -s nowhere saved/events/gone
	trace list --tracefs saved '*:one'
	results 'map(.event)' '["kept:one"]'
	trace describe --tracefs saved 'perf2json_*:*'
	results 'map(.event)' '["perf2json_0123:one"]'
}
