#!/usr/bin/env bats
# --symbols. Most tests run tests/symbols/stage.c, whose faults come at known places.

load ../helpers

PROFILE='{"event": "cpu-clock", "attr": {"sample_type": "IP|TID|TIME|CALLCHAIN"}}'
FAULTS='{"event": "page-faults", "attr": {"sample_type": "IP|TID|TIME|ADDR|CALLCHAIN",
	"exclude_kernel": true, "exclude_callchain_kernel": true}}'
STAGED='map(.sample | select(.addr // "" | startswith("0x00002000")))'

# stage OUTPUT [FLAG...]
stage() {
	cc -O0 -fno-omit-frame-pointer -fPIE -pie -Wl,--build-id -o "$1" "${@:2}" \
		"$ROOT/tests/symbols/stage.c" -ldl
}

# plugin OUTPUT SYMBOL
plugin() {
	cc -O0 -shared -fPIC -Wl,--build-id -DNAME="\"$2\"" -o "$1" "$ROOT/tests/symbols/plugin.c"
}

setup_file() {
	mkdir "$BATS_FILE_TMPDIR/bin"
	cd "$BATS_FILE_TMPDIR/bin" || return
	stage stage
	stage fixed -fno-PIE -no-pie
	stage other -fno-PIE -no-pie -DINNER=other_inner
	plugin plugin.so plugin_inner
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/bin/* .
}

# faults ARG...: traces into the files out and err.
faults() {
	perf2json --symbols "$@" <<<"$FAULTS" >out 2>err || fail "status $?" "$(<err)"
}

# named NAME...: the functions that took the staged faults, in order.
named() {
	equal "$(jq -rs "$STAGED"' | map(.symbol.name // "null") | join(" ")' out)" "$*"
}

# attach PID: traces it from when it has made the file ready, and lets it go on.
attach() {
	wait_for test -e ready
	[[ -z ${2:-} ]] || eval "$2"
	background perf2json --symbols --meta -p "$1" <<<"$FAULTS" >out 2>err
	local tracer=$!
	wait_for grep -q PERF2JSON_START out
	touch go
	wait "$tracer"
}

need_kernel_addresses() {
	need_root
	[[ $(grep -m1 ' _text$' /proc/kallsyms) == f* ]] || skip "needs addresses in /proc/kallsyms"
}

need_namespaces() {
	need_root
	unshare --mount --pid --fork true || skip "needs mount and pid namespaces"
}

@test "ranges, symbol tables and demangling" {
	unit ranges
}

@test "address spaces and file identity, from made-up records" {
	unit symbolizer "$PWD/plugin.so"
}

@test "modules, hidden addresses and a relocated kernel, from a made-up procfs" {
	unit kernel_symbols
}

@test "a profile folds into the known hot path, under a thread's odd name" {
	perf2json --symbols -- perf2json-workload threads 1 name 'a b;c' spin 300 <<<"$PROFILE" >out
	jq -r '.sample | select(.frames) | [.comm] + [.frames | reverse[] | .name // "[unknown]"] |
		map(gsub(";"; ":")) | join(";")' out | sort | uniq -c | sort -rn >folded
	[[ $(head -1 folded) =~ ^\ *[0-9]+\ a\ b:c\;.*\;step_spin\;workload_outer\;workload_inner$ ]] ||
		fail "$(<folded)"
	query out 'map(.sample | select(.symbol.name == "workload_inner") | .comm) | unique' '["a b;c"]'
	query out 'map(.sample | .frames[0] == .symbol and (.frames | length) ==
		(.callchain | map(select(startswith("0x"))) | length)) | unique' '[true]'
}

@test "PIE, non-PIE and static programs" {
	stage static -static -no-pie 2>/dev/null
	for program in stage fixed static; do
		faults -- "./$program" static exported
		named stage_inner stage_exported
		query out "$STAGED | map([.comm, .symbol.dso, .frames[1].name]) | unique" \
			"[[\"$program\",\"$PWD/$program\",\"main\"]]"
		equal "$(<err)" ""
	done
}

@test "the offset is from the symbol's start, and follows --int64" {
	local ip offset start
	faults --int64 string -- ./fixed static
	read -r ip offset < <(jq -rs "$STAGED"'[0] | "\(.ip) \(.symbol.offset | strings)"' out)
	start=$(nm fixed | awk '$3 == "stage_inner" { print "0x" $1 }')
	((offset > 0))
	equal "$offset" $((ip - start))
}

@test "the records that symbols need are printed only if asked for" {
	faults -- ./stage static
	query out 'map(.type) | unique' '["PERF_RECORD_SAMPLE"]'

	for attr in '"mmap": true' '"mmap": true, "mmap2": true, "mmap_data": true, "comm": true'; do
		perf2json --symbols -- ./stage static >out \
			<<<"$FAULTS {\"attr\": {\"config\": \"PERF_COUNT_SW_DUMMY\", \"exclude_kernel\": true, $attr}}"
		named stage_inner
		query out 'map(select(.record.filename == "[vdso]")) | length' 1
	done
}

@test "libc, and libraries that replace each other at one address" {
	plugin second.so second_inner
	faults -- ./stage libc dlopen:./plugin.so dlopen:./second.so dlopen:./plugin.so
	named sigemptyset plugin_inner second_inner plugin_inner
	query out "$STAGED | .[1:] | map(.ip) | unique | length" 1
}

@test "the vdso" {
	[[ $(uname -m) == x86_64 ]] || skip "needs a vdso with time()"
	faults -- ./stage vdso
	query out "$STAGED | map(.symbol.dso)" '["[vdso]"]'
	[[ $(jq -rs "$STAGED | .[0].symbol.name" out) == *time ]] || fail "$(<out)"
}

@test "PLT stubs are named after their targets" {
	need_root
	[[ $(uname -m) == x86_64 && -d /sys/bus/event_source/devices/uprobe ]] || skip "needs uprobes on x86-64"
	for flag in -Wl,-z,lazy -Wl,-z,ibtplt; do
		stage stubs $flag
		offset=$(objdump -dF stubs | sed -n 's/^[0-9a-f]* <sigemptyset@plt> (File Offset: \(.*\)):/\1/p')
		perf2json --symbols -e "uprobe:./stubs:$offset" -- ./stubs libc >out
		query out 'map(.sample.symbol | [.name, .offset])' '[["sigemptyset@plt",0]]'
	done
}

@test "C++ and Rust names are demangled" {
	plugin cxx.so _ZN4shop4CartIiE3addERKi
	plugin legacy.so _ZN4shop4cart3pay17h0123456789abcdefE
	plugin v0.so _RNvNtCs1234_4shop4cart5empty
	faults -- ./stage dlopen:./cxx.so dlopen:./legacy.so dlopen:./v0.so
	named 'shop::Cart<int>::add' shop::cart::pay shop::cart::empty
}

@test "a name that is not UTF-8 keeps its bytes" {
	objcopy --redefine-sym stage_inner=$'in\xff"' stage
	faults -- ./stage static
	query out "$STAGED | map(.symbol | [.name, .name_hex])" '[["in�\"","696eff22"]]'
}

@test "generated code, from a map that grows during the run" {
	background ./stage ready:ready await:go 'jit:first one' await:more jit:second
	local pid=$!
	(wait_for grep -q 'first one' out && touch more) 3>&- &
	attach "$pid"
	rm "/tmp/perf-$pid.map"
	named 'first one' second
	query out "$STAGED | map(.symbol.dso) | unique" "[\"/tmp/perf-$pid.map\"]"
}

@test "a map that is written afresh, in place or as a new file, is read again" {
	background ./stage ready:ready await:go jit:first await:1 rewrite:other await:2 \
		'rewrite:a longer line' await:3 jit:replaced
	local pid=$!
	(wait_for grep -q '"first' out && touch 1 && wait_for grep -q '"other' out && touch 2 &&
		wait_for grep -q '"a longer' out && rm "/tmp/perf-$pid.map"; touch 1 2 3) 3>&- &
	attach "$pid"
	rm "/tmp/perf-$pid.map"
	named first other 'a longer line' replaced
}

@test "a map that is written only at exit gets a warning" {
	background ./stage ready:ready await:go unlisted:late await:more list
	local pid=$!
	(wait_for grep -q '"addr":"0x00002000' out && touch more) 3>&- &
	attach "$pid"
	rm "/tmp/perf-$pid.map"
	named null
	contains "$(<err)" "/tmp/perf-$pid.map was written too late" "decode --symbols"
}

@test "a call that never returns is in its own function, not the next" {
	cc -O0 -g -fno-omit-frame-pointer -o chain "$ROOT/tests/symbols/chain.c" -ldl -pthread
	faults -- ./chain noreturn
	query out "$STAGED | map(.frames[:3] | map(.name))" '[["hot","never_returns","last_call"]]'

	# The offset is still that of the return address, which here is the function's size.
	query out "$STAGED | .[0].frames[2].offset" \
		$((16#$(nm -S chain | awk '$4 == "last_call" { print $2 }')))
}

@test "a stripped program's symbols in .gnu_debugdata" {
	need_program xz
	objcopy --only-keep-debug stage symbols
	xz symbols
	objcopy --strip-all --add-section .gnu_debugdata=symbols.xz stage packed
	truncate -s -40 symbols.xz
	objcopy --strip-all --add-section .gnu_debugdata=symbols.xz stage damaged
	faults -- ./packed static exec:./damaged static
	named stage_inner null
}

@test "an LBR call stack gives the frames, and any branch has its ends named" {
	need_program python3
	local name offsets=()
	for name in stage_inner run_plugin main; do
		offsets+=("$(objdump -dF stage | sed -n "s/^[0-9a-f]* <$name> (File Offset: \(.*\)):/\1/p")")
	done
	for kind in calls branches; do
		python3 "$ROOT/tests/symbols/recording.py" $kind "$PWD/stage" "${offsets[@]}" >$kind.data
		trace decode --symbols $kind.data
		results 'samples[0].branch_stack | map([.from_symbol.name, .to_symbol.name])' \
			'[["run_plugin","stage_inner"],["main","run_plugin"]]'
		mv out $kind
	done
	query calls 'map(.sample.frames // empty | map(.name))' '[["stage_inner","run_plugin","main"]]'
	query branches 'map(.sample.frames // empty | map(.name))' '[["stage_inner"]]'
}

@test "the ends of real branches are in the files that perf script gives" {
	need_corpus
	need_program perf
	for file in "$PERF2JSON_CORPUS"/perfdata/perf.data.branch{-4.14,_stack_hw_index}; do
		perf script -f -i "$file" -F ip,dso,brstack 2>/dev/null |
			grep -oE '0x[0-9a-f]+\([^)]*\)' >theirs
		(($(wc -l <theirs) > 200))
		trace decode --symbols "$file"
		jq -r '.sample.branch_stack[]? | "\(.from)(\(.from_symbol.dso))", "\(.to)(\(.to_symbol.dso))"' out |
			sed -E 's/^0x0*([0-9a-f])/0x\1/' | diff - theirs
	done
}

@test "200,000 mappings and 10,000 children that each add one fit in little memory" {
	need_program python3
	python3 "$ROOT/tests/symbols/recording.py" mappings 200000 random 10000 >many.data
	(
		[[ $VARIANT != release ]] || ulimit -v 400000
		perf2json decode --symbols many.data | grep PERF_RECORD_SAMPLE >out
	)
	query out 'map(.sample.symbol.dso[6:-1])' '["0","0","9","0","child","9"]'
}

@test "a stripped program has its exported names, and no others" {
	stage stripped -s -rdynamic
	faults -- ./stripped static exported
	named null stage_exported
	equal "$(<err)" ""
}

@test "a debug file is found by debuglink, and only if it belongs" {
	mkdir .debug
	for id in sha1 none; do
		stage linked -Wl,--build-id=$id
		objcopy --only-keep-debug linked .debug/linked.debug
		objcopy --strip-all --add-gnu-debuglink=.debug/linked.debug linked
		faults -- ./linked static
		named stage_inner

		stage wrong -Wl,--build-id=$id -DINNER=wrong_inner
		objcopy --only-keep-debug wrong .debug/linked.debug
		faults -- ./linked static libc
		named null sigemptyset
	done
}

@test "a debug file is found by build id" {
	need_namespaces
	[[ -d /usr/lib/debug ]] || skip "needs the directory /usr/lib/debug"
	stage known -Wl,--build-id=0x0123456789abcdef
	mkdir -p debug/.build-id/01
	objcopy --only-keep-debug known debug/.build-id/01/23456789abcdef.debug
	strip known
	unshare --mount sh -c 'mount --bind debug /usr/lib/debug &&
		exec perf2json --symbols -- ./known static' <<<"$FAULTS" >out
	named stage_inner
}

@test "exec replaces the mappings, at the same addresses" {
	faults -- ./fixed static exec:./other static exec:./fixed static
	named stage_inner other_inner stage_inner
	query out "$STAGED | map(.comm)" '["fixed","other","fixed"]'
}

@test "children and threads have their parent's mappings" {
	faults -- perf2json-workload forks 3 threads 2 touch 5
	query out "$STAGED | map([.comm, (.frames | any(.name == \"step_touch\"))]) | [length, unique]" \
		'[30,[["perf2json-workl",true]]]'
}

@test "processes that live for a millisecond" {
	# shellcheck disable=SC2016
	faults -- sh -c 'for i in $(seq 200); do ./fixed static; ./other static; done'
	query out "$STAGED | group_by(.comm) | map([length, (map(.symbol.name) | unique)])" \
		'[[200,["stage_inner"]],[200,["other_inner"]]]'
}

@test "an attached process starts from procfs, and is followed from there" {
	background ./stage ready:ready await:go static libc dlopen:./plugin.so
	attach $!
	named stage_inner sigemptyset plugin_inner
	query out "$STAGED | map(.comm) | unique" '["stage"]'
	query out 'map(select(.type | startswith("PERF_RECORD")) | .type) | unique' '["PERF_RECORD_SAMPLE"]'
}

@test "a program that was deleted or replaced before the run" {
	background ./fixed ready:ready await:go static
	attach $! 'mv other fixed'
	named stage_inner
}

@test "a program that deletes itself, with or without a build id" {
	for id in sha1 none; do
		stage doomed -Wl,--build-id=$id
		rm -f out go
		(wait_for grep -q 0x00002000 out && touch go) 3>&- &
		faults -- ./doomed unlink:doomed static await:go static
		named stage_inner stage_inner
	done
}

@test "a program overwritten in place has its own names or none" {
	# Once the samples of the quick runs are printed, each version waits for its own.
	# shellcheck disable=SC2016
	faults --duration 30 -- sh -c 'cp fixed same
		printed() { until [ "$(grep -c "addr.:.0x00002000" out)" = $1 ]; do sleep 0.05; done; }
		for i in $(seq 20); do
			cat fixed >same; ./same static; cat other >same; ./same static
		done
		printed 40; cat fixed >same; ./same static
		printed 41; cat other >same; ./same static
		printed 42; rm fixed other'
	query out "$STAGED"' | map(.symbol.name) | [length, .[40:], (to_entries |
		all(.value == null or .value == ["stage_inner", "other_inner"][.key % 2]))]' \
		'[42,["stage_inner","other_inner"],true]'
}

@test "another mount and pid namespace, where the same path is another file" {
	need_namespaces
	mkdir inside
	cp other inside/program
	(wait_for grep -q generated out && touch go) 3>&- &
	# shellcheck disable=SC2016
	faults -- unshare --mount --pid --fork sh -c 'exec 4<fixed && mount -t tmpfs none inside &&
		cat <&4 >inside/program && chmod +x inside/program && mkdir -p inside/tmp &&
		mount --no-canonicalize --rbind inside/tmp /tmp &&
		exec inside/program static jit:generated await:go'
	named stage_inner generated
}

@test "short-lived processes in another mount namespace" {
	need_namespaces
	mkdir inside
	(wait_for grep -q 0x00002000 out && touch go) 3>&- &
	faults -- unshare --mount sh -c 'mount -t tmpfs none inside && cp fixed inside/program &&
		inside/program static && until [ -e go ]; do sleep 0.05; done'
	named stage_inner
}

@test "a damaged ELF file gives null names and one warning" {
	truncate -s -100 stage
	faults -- sh -c './stage static static; ./stage static libc'
	named null null null sigemptyset
	equal "$(grep -c "$PWD/stage is a damaged ELF file" err)" 1
	query out "$STAGED | .[0].symbol | [(.offset | type), .dso]" "[\"number\",\"$PWD/stage\"]"
}

@test "kernel frames are named as in kallsyms, and lead on to user frames" {
	need_kernel_addresses
	perf2json --symbols -- perf2json-workload naps 5 >out \
		<<<'{"event": "context-switches", "attr": {"sample_type": "IP|TID|CALLCHAIN"}}'
	query out 'map(.sample.frames | map(.name) | select(any(. == "do_nanosleep")) |
		any(. == "clock_nanosleep")) | unique' '[true]'

	jq -r '.sample | [(.callchain | map(select(startswith("0x")))), .frames] | transpose[] |
		select(.[1].dso == "[kernel.kallsyms]") | "\(.[0]) \(.[1].offset) \(.[1].name)"' out |
		sort -u | while read -r address offset name; do
		printf '%016x %s\n' $((address - offset)) "$name"
	done | sort -u >ours
	[[ -s ours ]]
	equal "$(awk '{ print $1, $3 }' /proc/kallsyms | grep -Fxf ours | sort -u)" "$(<ours)"
}

@test "hidden kernel addresses give null names and one warning" {
	need_namespaces
	echo '0000000000000000 T _text' >hidden
	unshare --mount sh -c 'mount --bind hidden /proc/kallsyms &&
		exec perf2json --symbols -e context-switches -- perf2json-workload naps 5' >out 2>err
	query out 'map(.sample.symbol) | unique' '[{"name":null,"offset":0,"dso":"[kernel.kallsyms]"}]'
	equal "$(grep -c "hides the kernel's addresses" err)" 1
}

@test "a CPU-wide run knows the processes that were there before it" {
	need_namespaces
	unshare --pid --fork --mount-proc "$BUILD/tests/symbols/unit/symbolizer" survey
}

@test "deferred user callchains are joined to their samples" {
	need_root
	local request='{"event": "context-switches", "attr": {"sample_type": "IP|TID|CALLCHAIN",
		"defer_callchain": true, "defer_output": true}}'
	need_kernel 6.19
	need_x86
	perf2json --symbols -- perf2json-workload threads 2 naps 10 <<<"$request" >out
	query out 'map(.sample | select(.frames // [] | any(.name == "do_nanosleep")) |
		.frames | any(.name == "clock_nanosleep")) | [length > 0, unique]' '[true,[true]]'
}

@test "an unprivileged user gets names" {
	need_paranoid_2
	as_user perf2json --symbols -- ./stage static dlopen:./plugin.so libc <<<"$FAULTS" >out
	named stage_inner plugin_inner sigemptyset
}

@test "names in python3 agree with addr2line" {
	local python
	python=$(realpath /usr/bin/python3) || skip "needs /usr/bin/python3"
	readelf -h "$python" | grep -q EXEC || skip "needs a python3 that is not PIE"
	perf2json --symbols -- "$python" -c 'import json
for i in range(60000): json.loads(json.dumps({str(i): [i, i / 3]}))' <<<"$PROFILE" >out
	jq -r --arg dso "$python" '.sample | select(.symbol.dso == $dso and (.symbol.name // "@plt" | endswith("@plt") | not)) |
		"\(.ip) \(.symbol.name)"' out | sort -u >ours
	(($(wc -l <ours) >= 10))

	# With debug information, the last of the functions inlined at an address is the symbol.
	cut -d' ' -f1 ours | addr2line -afi -e "$python" |
		awk '/^0x/ { if (at) print at, name; at = $1; n = 0; next } n++ % 2 == 0 { name = $1 }
			END { print at, name }' >theirs
	equal "$(sed 's/\..*//' ours)" "$(sed 's/\..*//' theirs)"
}
