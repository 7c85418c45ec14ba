#!/usr/bin/env bats
# The arguments of uprobes and USDT probes. Those of kprobes are in kernels/machine/probes*.bash.
# shellcheck disable=SC2016

load ../helpers
load ../probe/helpers

setup_file() {
	cc -g -O1 -o "$BATS_FILE_TMPDIR/subject" "$SOURCES/subject.c"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR/subject" .
	need_uprobes
}

@test "numbers, strings and results arrive typed, and a string that cannot be read is null" {
	trace -e 'uprobe:./subject:handle id=$arg1:s32 bits=$arg1:x16 text=$arg2:string total=@subject_total:s64' \
		-e 'uretprobe:./subject:handle result=$retval:s64 word=$retval:x64' -- ./subject
	values '[{"id": -7, "bits": 65529, "text": "first", "total": 77}, {"result": 14, "word": "0x000000000000000e"},
		{"id": 1, "bits": 1, "text": null, "total": 77}, {"result": -2, "word": "0xfffffffffffffffe"},
		{"id": 2, "bits": 2, "text": "", "total": 77}, {"result": -4, "word": "0xfffffffffffffffc"}]'
	results 'samples[0] | [.raw.__probe_ip == .ip, keys_unsorted]' \
		'[true,["ip","pid","tid","time","cpu","raw","regs_user"]]'
}

@test "args in a request are the same, and a filter and --fields see them" {
	trace --fields raw.id,raw.text -- ./subject <<<'{"event": "uprobe:./subject:handle",
		"args": {"id": "$arg1:s32", "text": "+0($arg2):string"}, "filter": "id < 0 && text ~ \"fir*\""}'
	equal "$(<out)" '{"raw.id":-7,"raw.text":"first"}'
}

@test "argv ends at its NULL, and string[N] reads on" {
	trace -e 'uprobe:./subject:launch all=$arg1:argv two=$arg1:argv[2] five=$arg1:string[5]' -- ./subject
	values '[{"all": ["one", "", "three"], "two": ["one", ""], "five": ["one", "", "three", null, "first"]}]'
}

# parameters COMPILER FLAG...
parameters() {
	need_program "$1"
	"$@" -o subject "$SOURCES/subject.c"
	trace --names -e 'uprobe:./subject:submit colour=colour wait job->title:string job->code
			job->corners[1].y job->level job->weight next=job->next->title:string' \
		-e 'uprobe:./subject:many $params' -e 'uprobe:./subject:mixed after=after at.y' -- ./subject
	values '[{"colour": 5, "wait": true, "title": "first", "code": "abc", "y": -4, "level": 21, "weight": -300, "next": "second"},
		{"colour": 0, "wait": false, "title": "second", "code": "", "y": 0, "level": 0, "weight": 0, "next": null},
		{"a": -1, "b": 65535, "c": -3, "d": 4, "e": 5, "f": 6, "g": 7, "h": 8, "i": -9, "j": 10},
		{"after": 13, "y": -12}]'
	results 'samples[:2] | map(.names.colour)' '["GREEN","RED"]'
}

@test "parameters and members come from gcc's DWARF" {
	parameters gcc -O0 -gdwarf-4
	parameters gcc -O2 -gdwarf-5
}

@test "parameters and members come from clang's DWARF" {
	parameters clang -O0 -gdwarf-5
	parameters clang -O2 -gdwarf-4
}

@test "a pointer parameter is an address, and one that cannot be fetched is null" {
	trace -e 'uprobe:./subject:handle $params' -e 'uprobe:./subject:mixed $params' -- ./subject
	results 'samples | map(.raw) | [.[1].text, .[3].ratio, .[3].after]' '["0x0000000000000000",null,13]'
	contains "$(<err)" "ratio of mixed is null" "floating-point register"
}

@test "a C++ name may have spaces before its arguments" {
	need_program g++
	g++ -g -O1 -o throws "$SOURCES/throws.cc"
	trace -e 'uprobe:./throws:Gate::pass(unsigned int, char const*) n=count this->limit why:string' -- ./throws 1
	values '[{"n": 1, "limit": 3, "why": "too many"}]'
}

# operands COMPILER FLAG...
operands() {
	need_program "$1"
	"$@" -o operands "$SOURCES/operands.c"
	trace -e 'usdt:./operands:operands:[cm]*' -e 'usdt:./operands:operands:registers arg6=$arg6:string' -- ./operands
	values '[{"arg1": -1, "arg2": 4000000000, "arg3": 1099511627776},
		{"arg1": -1, "arg2": 255, "arg3": -3, "arg4": 4000000000, "arg5": -5, "arg6": "text"},
		{"arg1": -5, "arg2": -7, "arg3": 1, "arg4": -2, "arg5": 8}]'
}

@test "USDT arguments have their declared size and sign, wherever gcc leaves them" {
	operands gcc -O0
	operands gcc -O2
	operands gcc -O2 -fno-pie -no-pie
}

@test "USDT arguments have their declared size and sign, wherever clang leaves them" {
	operands clang -O2
}

@test "USDT arguments may be in Intel's syntax" {
	need_x86
	operands gcc -O0 -masm=intel
	operands gcc -O2 -masm=intel
	operands gcc -O2 -masm=intel -fno-pie -no-pie
	trace -e usdt:./operands:operands:hard -- ./operands
	values '[{"arg1": null, "arg2": null, "arg3": 2}]'
}

@test "a USDT argument that cannot be fetched is null, with a warning" {
	need_x86
	gcc -O2 -o operands "$SOURCES/operands.c"
	trace -e usdt:./operands:operands:hard -- ./operands
	values '[{"arg1": null, "arg2": null, "arg3": 2}]'
	contains "$(<err)" "arg1 of operands:hard is null" "two registers" "arg2 of operands:hard is null" thread-local
}

@test "a mistake in an argument is refused, with the way forward" {
	local probe=uprobe:./subject:submit
	refused 2 "$probe x=job->titel" 'struct job has no member "titel"' 'did you mean "title"?'
	refused 2 "$probe x=jbo" 'did you mean "job"?'
	refused 2 "$probe x=colour->id" "enum colour is not a structure"
	refused 2 "$probe x=\$arg1:str" 'did you mean "string"?'
	refused 2 "$probe x=\$arg0" "numbered from 1"
	refused 2 "$probe x=:u32" "single quotes"
	refused 2 "$probe x=\$arg1 x=\$arg2" "two arguments are called x"
	refused 2 "$probe common_pid=\$arg1" "cannot be its name"
	refused 2 "$probe \$retval" uretprobe:
	refused 2 'uretprobe:./subject:submit $arg1' --pair
	local starts
	mapfile -t starts < <(objdump --disassemble=main --no-show-raw-insn subject | grep -oP '^ +\K[0-9a-f]+(?=:)')
	refused 2 "uprobe:./subject:main+$((0x${starts[1]} - 0x${starts[0]})) \$arg1" "first instruction"
	refused 2 "$probe $(printf 'a%d=$arg1 ' {0..128})" "128 arguments at most"
	strip -g subject
	refused 2 "$probe \$params" "has no DWARF" -g
}

@test "the kernel's refusal quotes its reason, and names the argument" {
	refused 3 'uprobe:./subject:handle good=$arg1 bad=%nosuch more=$arg2' \
		"the argument bad=%nosuch" '"Invalid register name"'
}

@test "a raw attr and --exact take no arguments" {
	trace_exits 2 --exact -e 'uprobe:./subject:handle $arg1' -- true
	contains "$(<err)" --exact "takes no arguments"
	trace_exits 2 -- true <<<'{"attr": {"type": "uprobe", "uprobe_path": "subject"}, "args": {"a": "$arg1"}}'
	contains "$(<err)" 'only a named probe takes "args"'
}

@test "a recording keeps the arguments and their types" {
	trace --format perf.data -o recording -e 'uprobe:./subject:handle id=id text:string' \
		-e 'uprobe:./subject:launch words=words:argv' -- ./subject
	trace decode recording
	values '[{"id": -7, "text": "first"}, {"id": 1, "text": null}, {"id": 2, "text": ""}, {"words": ["one", "", "three"]}]'
}

@test "--pair joins a probe's arguments with its result" {
	trace --pair -e 'uprobe:./subject:descend $params' -e 'uretprobe:./subject:descend $retval:s64' -- ./subject descend 3
	results 'samples | map([.entry.raw.depth, .raw.retval])' '[[1,1],[2,2],[3,3]]'
}

@test "rows of arrays, results in memory, and parameters that are assigned at once" {
	need_x86
	need_program clang
	for compiler in 'gcc -O0' 'clang -O2'; do
		$compiler -g -o shapes "$SOURCES/shapes.c"
		trace -e 'uprobe:./shapes:take_table row=table->cells[1] cell=table->cells[1][2] name=table->names[1]:string' \
			-e 'uretprobe:./shapes:give_large a=$retval.a c=$retval.c' -e 'uprobe:./shapes:give_packed $params' \
			-e 'uprobe:./shapes:swap $params' -- ./shapes
		values '[{"row": [10, 11, 12, 13], "cell": 12, "name": "two"}, {"a": 1, "c": 3}, {"a": 1, "b": 2}, {"a": 1, "b": 2}]'
	done
}

@test "what cannot be fetched or compared rightly is refused" {
	need_x86
	gcc -g -o shapes "$SOURCES/shapes.c"
	refused 2 'uprobe:./subject:mixed x=ratio' "floating-point register"
	refused 2 'uprobe:./shapes:take_table x=+0x100000000($arg1)' "2 GiB"
	refused 2 'uprobe:./shapes:take_table x=+0(-0x80000001($arg1))' "2 GiB"
	refused 2 'uprobe:./shapes:take_table x=table[0x10000000].cells[0][0]' "2 GiB"
	trace -e 'uprobe:./shapes:take_small x=s.x y=s.y' --filter 'x < 0 && y < 0' -- ./shapes
	values '[{"x": -1, "y": -2}]'
	gcc -g1 -o shapes "$SOURCES/shapes.c"
	refused 2 'uprobe:./shapes:swap $params' "no DWARF for this function"
}

@test "perf reads a recording of a probe that has no arguments" {
	need_program perf
	trace record -e uprobe:./subject:handle --format perf.data -o perf.data -- ./subject
	equal "$(<err)" ""
	equal "$(HOME=$PWD unshare --mount perf script -F sym,ip | grep -c ' handle$')" 3
}
