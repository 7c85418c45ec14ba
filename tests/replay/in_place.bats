#!/usr/bin/env bats
# A file is decoded where it lies, and its stacks stay in a mapping. A pipe's bytes are copied.

load ../helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	perf2json record -q -m 16M -e page-faults:u -c 1 --call-graph dwarf -o stacks.data -- \
		perf2json-workload touch 1200
	perf2json record -q -e page-faults:u -c 1 -g -o small.data -- perf2json-workload touch 20000
}

# after_first_line FILE COMMAND...: decodes a copy of FILE, and runs COMMAND while decode waits for
# its reader. The outputs are in "out" and "err", and the exit status in "status".
after_first_line() {
	cp "$BATS_FILE_TMPDIR/$1" perf.data
	{ perf2json decode --symbols perf.data 2>err && echo 0 >status || echo $? >status; } | {
		read -r
		"${@:2}"
		cat >out
	}
}

@test "a mapped file gives the lines that its pipe form does" {
	local words options file=$BATS_FILE_TMPDIR/stacks.data
	perf2json decode --format perf.data "$file" | cat >pipe.data
	for words in "" --unwind "--unwind --format folded" "--fields time,stack_user.hex"; do
		read -ra options <<<"$words"
		perf2json decode "${options[@]}" "$file" >mapped
		perf2json decode "${options[@]}" - < <(cat pipe.data) >piped
		cmp mapped piped
	done
	perf2json decode --unwind "$file" >out
	query out 'map(select(.sample.frames[-1].name == "_start")) | length >= 1200' true
}

@test "a sample that is held back keeps a stack that was left in the file" {
	local file=$BATS_FILE_TMPDIR/stacks.data last
	perf2json decode --fields time,stack_user "$file" >expected
	last=$(tail -n 1 expected | sed 's/{"time":\([0-9]*\),.*/\1/')
	perf2json decode --fields time,stack_user --where "time == $last" --before 100s "$file" >out
	query out 'map(.stack_user.size) | unique' '[8192]'
	cmp out expected
}

@test "a file that shrinks while it is read is an error, after whole lines" {
	local name
	for name in stacks.data small.data; do
		after_first_line $name truncate -s 200000 perf.data
		equal "$(<status)" 1
		contains "$(<err)" "perf.data: shrank from $(stat -c %s "$BATS_FILE_TMPDIR/$name") to 200000 bytes"
		query out 'length > 0' true
	done
}

@test "a mapped file that is overwritten while it is read is an error, after whole lines" {
	tr '\0-\377' '\1-\377\0' <"$BATS_FILE_TMPDIR/stacks.data" >other
	after_first_line stacks.data cp other perf.data
	equal "$(<status)" 1
	contains "$(<err)" "perf.data: was written to while it was read"
	query out 'length > 0' true
}

@test "--fields gives the callchain, symbol and frames of whole lines, under any key" {
	local file=$BATS_FILE_TMPDIR/stacks.data
	perf2json decode --unwind "$file" |
		jq -c 'select(.sample.frames).sample | {stack: .frames, callchain, symbol}' >expected
	perf2json decode --unwind --fields stack=frames,callchain,symbol "$file" >out
	query out 'length >= 1200' true
	cmp out expected
}
