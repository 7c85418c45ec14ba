# shellcheck shell=bash disable=SC2034
# The steps of a script that are safe only in a guest.
GUESTS="5.10 6.12"
PROGRAMS="tests/script/bpf_object.sh"

test_an_objects_program_writes_to_the_event_in_its_map() {
	trace <<<'{"events": [{"name": "hook", "attr": {"config": "task:task_rename"}},
		{"name": "out", "attr": {"config": "bpf-output", "sample_period": 1, "sample_type": "RAW"}}],
	"steps": [{"do": "bpf", "event": "out", "program": "/tmp/output.o", "map": "out"},
		{"do": "bpf", "event": "hook", "program": "/tmp/output.o"},
		{"do": "query_bpf", "event": "hook"}, {"do": "work", "run": "name a name b"}]}'
	query "$SAMPLES"' | map(.data[:8] == [136, 119, 102, 85, 68, 51, 34, 17])' '[true,true]'
	query '[.[1].record.id] == .[2].record.ids' true
}

# refused_steps TEXT ATTR STEPS
refused_steps() {
	trace_exits 3 <<<"{\"attr\": {$2}, \"steps\": [$3]}"
	contains "$(<err)" "$1"
}

test_a_program_that_the_event_cannot_take_is_explained() {
	local keep='{"do": "bpf", "program": "keep"}' object='"do": "bpf", "program": "/tmp/output.o"'
	local clock='"config": "cpu-clock"' rename='"config": "task:task_rename"'
	refused_steps "the map out does not take the event" "$clock, \"inherit\": true" "{$object, \"map\": \"out\"}"
	refused_steps "does not take this program" "$clock" "{$object}"
	refused_steps "has a BPF program already" "$clock" "$keep, $keep"
	refused_steps "QUERY_BPF gives at most" "$rename" "$keep"', {"do": "query_bpf", "size": 65}'
	trace_exits 2 <<<"{\"attr\": {$clock}, \"steps\": [{$object, \"map\": \"none\"}]}"
	contains "$(<err)" 'no perf event array named "none"'
}

# Only a kernel from before the middle of 2025 splits the mapping.
test_a_ring_with_a_hole_is_not_read() {
	local cut
	for cut in '"munmap", "offset": 1' '"munmap", "offset": 1, "replace": true' '"mremap", "pages": 9, "shrink_to": 1'; do
		trace <<<'{"attr": {"config": "page-faults", "sample_period": 1, "exclude_kernel": true}, "meta": true,
		"steps": [{"do": "mmap", "pages": 1}, {"do": '"$cut"', "expect": {}},
			{"do": "work", "run": "touch 3"}, {"do": "munmap"}]}'
		query '[(.[].record | select(.step == 1).ret), (last.record.lost_uncounted // false),
			('"$SAMPLES"' | length)] | . == [0, true, 0] or . == [-1, false, 3]' true
	done
}
