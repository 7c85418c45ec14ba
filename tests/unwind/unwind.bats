#!/usr/bin/env bats
# --unwind and --lines. Most tests run tests/symbols/chain.c, whose call chains are known.

load ../helpers

CHAIN=$ROOT/tests/symbols/chain.c
FAULTS='{"event": "page-faults", "attr": {"sample_type": "IP|TID|TIME|ADDR"}}'
STAGED='map(.sample | select(.addr // "" | startswith("0x00002000")))'

# A stack's names, and then why it was cut. The C library's depend on its version and debug file.
NAMES='def names: [(.frames[] | if .dso | test("libc\\.so|vdso") then "libc"
		elif .dso == "[kernel.kallsyms]" then "kernel" else .name // "null" end),
	(.frames_cut // empty | "cut:" + .)] | join(" ") | gsub("libc( libc)+"; "libc") |
	gsub("kernel( kernel)+"; "kernel");'
BELOW='middle outer main libc _start'

# chain OUTPUT [FLAG...]: $COMPILER is cc unless it is set.
chain() {
	"${COMPILER:-cc}" -O2 -fomit-frame-pointer -Wl,--build-id -o "$1" "${@:2}" "$CHAIN" -ldl -pthread
}

setup_file() {
	mkdir "$BATS_FILE_TMPDIR/bin"
	cd "$BATS_FILE_TMPDIR/bin" || return
	chain chain -g
	cc -O2 -fomit-frame-pointer -shared -fPIC -o plugin.so "$ROOT/tests/symbols/plugin.c"
}

setup() {
	[[ $(uname -m) == @(x86_64|aarch64) ]] || skip "needs x86-64 or arm64"
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR"/bin/* .
}

unwind() {
	trace --unwind "$@" <<<"$FAULTS"
}

# stacks STACK...: those of the staged faults, in order.
stacks() {
	equal "$(jq -rs "$NAMES $STAGED | .[] | names" out)" "$(printf '%s\n' "$@")"
}

# line MARK: the number of the line of chain.c that ends in that comment.
line() {
	grep -n "/\* $1 \*/" "$CHAIN" | cut -d: -f1
}

# record ARG...: perf record, which keeps its cache of files under this directory.
record() {
	need_root
	need_program perf
	export HOME=$PWD
	unshare --mount perf record -q --no-bpf-event -o perf.data "$@"
}

# overwrite FILE SECTION BYTE: fills the section with that octal byte, in place.
overwrite() {
	local size offset
	read -r size offset < <(objdump -h "$1" | awk -v name="$2" '$2 == name { print $3, $6 }')
	head -c $((16#$size)) /dev/zero | tr '\0' "\\$3" |
		dd of="$1" bs=1 seek=$((16#$offset)) conv=notrunc status=none
}

profile_is_whole() {
	trace --call-graph dwarf -e cpu-clock:u -F 4000 -- "./$1" 150000000 hot
	query out "$NAMES"' map(.sample | select(.symbol.name == "hot") | names) |
		[length >= 100, (map(select(. == "hot '"$BELOW"'")) | length) >= 0.99 * length]' \
		'[true,true]'
}

every_kind_of_frame() {
	unwind -- "./$1" hot thread signal library generated realigned /2 recurse noreturn
	stacks "hot $BELOW" "hot thread_main libc" "hot handler libc in_signal $BELOW" \
		"hot plugin_call through_library $BELOW" \
		"hot from_generated null through_generated $BELOW" "hot realigned $BELOW" \
		"hot recurse recurse recurse $BELOW" "hot never_returns last_call $BELOW"
	equal "$(<err)" ""
}

lines_are_right() {
	unwind --lines -- "./$1" hot
	query out "$STAGED"'[0].frames[:7] | map("\(.name):\(.line)\(if .inlined then "*" else "" end)") |
		join(" ")' "\"innermost:$(line store)* inner:$(line call_innermost)* hot:$(line call_inner) $(
		)middle:$(line call_next) wrapper:$(line call_middle)* outer:$(line call_wrapper) $(
		)main:$(line call_outer)\""
	query out "$STAGED"'[0].frames[:7] | map(.file) | unique' "[\"$CHAIN\"]"
}

@test "rules and expressions, applied to made-up stacks" {
	unit frame_rules
}

@test "gcc: threads, signals, libraries, generated code, and a profile's whole chain" {
	every_kind_of_frame chain
	profile_is_whole chain
	query out 'map(.sample | has("regs_user") or has("stack_user")) | unique' '[false]'
}

@test "clang: the same" {
	need_program clang
	COMPILER=clang chain other
	every_kind_of_frame other
	profile_is_whole other
}

@test "fixed addresses, .debug_frame, and frame pointers in place of tables" {
	chain fixed -fno-PIE -no-pie
	chain debug -g -fno-asynchronous-unwind-tables -fno-unwind-tables
	chain pointers -O0 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables
	objcopy --only-keep-debug debug debug.dbg
	objcopy --strip-all --add-gnu-debuglink=debug.dbg debug apart
	unwind -- sh -c './fixed hot; ./debug hot; ./apart hot; ./pointers hot'
	stacks "hot $BELOW" "hot $BELOW" "hot $BELOW" "hot $BELOW"
}

@test "code without tables, whose prologue has other instructions in it" {
	need_x86
	cat >bare.s <<-'END'
		.globl plugin_call
		plugin_call: mov %rdi,%rax; push %rbp; xor %esi,%esi; mov %rsp,%rbp; call *%rax; leave; ret
		.section .note.GNU-stack
	END
	cc -shared -o plugin.so bare.s
	unwind -- ./chain library
	stacks "hot plugin_call through_library $BELOW"

	# Here rbp is not next to the return address.
	sed -i 's/xor %esi,%esi/push %rdi; push %rdi/; s/leave/pop %rdi; pop %rdi; pop %rbp/' bare.s
	cc -shared -o plugin.so bare.s
	unwind -- ./chain library
	stacks "hot plugin_call cut:tables"
}

@test "a function whose frame is found from a register that its callee saved" {
	need_x86
	cat >saved.s <<-'END'
		.globl plugin_call
		plugin_call: .cfi_startproc; push %rbx; .cfi_offset %rbx,-16; mov %rsp,%rbx; .cfi_def_cfa %rbx,16
		sub $64,%rsp; call inner; mov %rbx,%rsp; pop %rbx; ret; .cfi_endproc
		inner: .cfi_startproc; push %rbx; .cfi_offset %rbx,-16; .cfi_def_cfa_offset 16
		xor %ebx,%ebx; call *%rdi; pop %rbx; ret; .cfi_endproc
		.section .note.GNU-stack
	END
	cc -shared -o plugin.so saved.s
	unwind -- ./chain library
	stacks "hot inner plugin_call through_library $BELOW"
}

@test "samples in the kernel and the vdso, with and without a callchain" {
	need_root
	for flag in -g --unwind; do
		trace --unwind $flag -e page-faults -c 1 -- ./chain kernel
		query out "$NAMES"' map(.sample | names | select(contains("in_kernel")) |
			select(startswith("kernel"))) | unique' "[\"kernel libc in_kernel $BELOW\"]"
	done
	unwind -- ./chain vdso
	query out "$STAGED | map(.symbol.dso)" '["[vdso]"]'
	stacks "libc in_vdso $BELOW"
}

# every_instruction PROGRAM SYMBOL STEP: a probe on each instruction of SYMBOL that STEP runs.
every_instruction() {
	local start address events=()
	read -r start address < <(objdump -dF "$1" |
		sed -n "s/^\([0-9a-f]*\) <$2> (File Offset: \(.*\)):/\1 \2/p")
	start=$((16#$start - address))
	while read -r address; do
		events+=(-e "uprobe:./$1:$((16#$address - start))")
	done < <(objdump -d --no-show-raw-insn "$1" | sed -n "/<$2>:/,/^\$/p" |
		awk '/^ / && !/nop|xchg|endbr|int3/ { sub(":", ""); print $1 }')
	trace --unwind "${@:4}" "${events[@]}" -- "./$1" "$3"
}

@test "every instruction of a prologue, an epilogue and a PLT stub" {
	need_root
	need_x86
	[[ -d /sys/bus/event_source/devices/uprobe ]] || skip "needs uprobes"
	for function in realigned through_library; do
		every_instruction chain $function ${function#through_}
		query out "$NAMES map(.sample | names) | [length > 10, unique]" \
			"[true,[\"$function $BELOW\"]]"
	done
	query out 'map(.sample.regs_user.regs | keys) | unique' '[["cx","di","dx","r8","r9","si"]]'

	# Some linkers write no tables for the PLT.
	for flag in --ld-generated-unwind-info --no-ld-generated-unwind-info; do
		chain lazy -Wl,-z,lazy,$flag
		every_instruction lazy dlclose@plt library
		query out "$NAMES map(.sample | names) | [length, unique]" \
			"[3,[\"dlclose@plt through_library $BELOW\"]]"
	done
}

@test "without tables, an epilogue ends the walk and skips no caller" {
	need_root
	need_x86
	need_pmu uprobe
	cat >bare.s <<-'END'
		.globl plugin_call
		plugin_call: .skip 100, 0x90; push %rbp; mov %rsp,%rbp; call *%rdi
		before: pop %rbp
		after: xor %eax,%eax; ret
		.type plugin_call, @function
		.size plugin_call, . - plugin_call
		.section .note.GNU-stack
	END
	cc -shared -o plugin.so bare.s
	trace --unwind -e uprobe:./plugin.so:before -e uprobe:./plugin.so:after -- ./chain library
	query out "$NAMES map(.sample | names)" "[\"plugin_call through_library $BELOW\",\"plugin_call cut:tables\"]"
}

@test "a stack that a return probe or a call through null has broken is marked as cut" {
	need_root
	need_pmu uprobe
	trace record --unwind -e uprobe:./chain:hot -e uretprobe:./chain:outer -- ./chain hot
	query out "$NAMES map(.sample | names) | [first, last]" "[\"hot $BELOW\",\"main libc _start\"]"

	# A raw attr takes the kernel's return probe.
	perf2json explain --exact -e uretprobe:./chain:outer -- true 2>/dev/null |
		jq '[{event: "uprobe:./chain:hot"}, .events[0].attr]' >request
	trace record --unwind -f request -- ./chain hot
	query out "$NAMES .[0].sample | names" '"hot middle outer cut:tables"'
	contains "$(<err)" "a return probe has replaced a return address"

	cc -o null -x c - <<<'#include <signal.h>
		#include <unistd.h>
		void (*volatile nothing)(void);
		void handler(int number) { _exit(0); }
		int main(void) { signal(SIGSEGV, handler); nothing(); }'
	trace --unwind -e uprobe:./null:handler -- ./null
	results 'samples | map(.frames_cut)' '["tables"]'
}

@test "lines that those of a discarded function overlap are null, not that function's" {
	need_root
	need_pmu uprobe
	{
		echo 'volatile long sink; void dead(void) {'
		seq -f 'sink += %g;' 1500
		echo '} int main(void) { sink++; sink++; return 0; }'
	} >gc.c
	cc -O1 -g -ffunction-sections -Wl,--gc-sections -o gc gc.c
	every_instruction gc main "" --lines
	results 'samples | map(.symbol.line) | all(IN(null, 1502))' true
}

@test "a short stack copy and a deep stack end the walk, and say so" {
	unwind -- ./chain large
	query out "$NAMES $STAGED"' | map(names | sub(" middle"; ""))' '["hot large_frame cut:stack"]'
	unwind --call-graph dwarf,40000 -- ./chain large /2000 recurse
	query out "$STAGED | map([(.frames | length), .frames[-1].name, .frames_cut])[1]" \
		'[1024,"recurse","depth"]'
	query out "$NAMES $STAGED | .[0] | names" "\"hot large_frame $BELOW\""
}

@test "damaged or missing tables end the walk, though an outer function has a frame pointer" {
	for byte in 000 101 377; do
		cp chain damaged
		overwrite damaged .eh_frame $byte
		unwind -- ./damaged hot realigned
		stacks "hot cut:tables" "hot cut:tables"
	done
	cc -O2 -fomit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables -shared -fPIC \
		-o plugin.so "$ROOT/tests/symbols/plugin.c"
	chain pointers -fno-omit-frame-pointer
	unwind -- ./pointers library
	stacks "hot plugin_call cut:tables"
}

@test "a raw attr keeps its registers and stack, and gets a warning without them" {
	need_x86
	local attr='"config": "page-faults", "sample_period": 1, "exclude_kernel": true'
	trace --unwind -- ./chain hot <<<"{$attr, \"sample_type\": \"IP|TID|ADDR|REGS_USER|STACK_USER\",
		\"sample_regs_user\": \"ip|sp|bp\", \"sample_stack_user\": 4096}"
	stacks "hot $BELOW"
	query out "$STAGED | map([.stack_user.size, (.regs_user.regs | keys)])" '[[4096,["bp","ip","sp"]]]'

	trace --unwind -- ./chain hot <<<"{$attr, \"sample_type\": \"IP|TID|ADDR\"}"
	query out "$STAGED | map([.symbol.name, has(\"frames\")])" '[["hot",false]]'
	equal "$(grep -c 'no user registers and stack' err)" 1
}

@test "decode: perf's cache stands in for a rebuilt file, and without it the walk ends" {
	record -e page-faults:u -c 1 -d --call-graph dwarf -- ./chain library
	chain chain -O1
	trace decode --unwind perf.data
	stacks "hot plugin_call through_library $BELOW"
	equal "$(<err)" ""
	results 'samples | map(has("stack_user")) | unique' '[false]'
	trace decode --unwind --fields stack_user.size perf.data
	query out 'map(.["stack_user.size"]) | unique' '[8192]'

	rm -r .debug
	trace decode --unwind perf.data
	stacks "null cut:file"
	contains "$(<err)" "its build id differs"
}

@test "a callchain through code without frame pointers gets one warning" {
	trace -g -e cpu-clock:u -F 4000 -- ./chain 50000000 hot
	equal "$(grep -c 'keeps no frame pointer' err)" 1
	contains "$(<err)" "--call-graph dwarf" "$PWD/chain"

	chain pointers -O0 -fno-omit-frame-pointer
	trace -g -e cpu-clock:u -F 4000 -- ./pointers 20000000 hot
	query out 'any(.sample.frames[1].name == "middle")' true
	equal "$(<err)" ""
}

@test "lines and inlined functions, from each compiler and version of DWARF" {
	need_program clang
	for compiler in gcc clang; do
		for flags in -gdwarf-4 "-gdwarf-5 -gz"; do
			# shellcheck disable=SC2086
			COMPILER=$compiler chain other $flags
			lines_are_right other
		done
	done
}

@test "lines from a separate, compressed debug file, and null ones without it" {
	objcopy --only-keep-debug --compress-debug-sections=zlib chain chain.debug
	objcopy --strip-debug --add-gnu-debuglink=chain.debug chain
	lines_are_right chain
	query out "$STAGED"'[0] | [.symbol.name, .symbol.line, (.symbol | has("inlined")),
		([.symbol, .frames[:3][]] | map([.offset, .dso]) | unique | length)]' \
		"[\"hot\",$(line store),false,1]"

	rm chain.debug
	trace --lines -- ./chain hot <<<"$FAULTS"
	query out "$STAGED | map(.symbol | del(.offset, .dso))" '[{"name":"hot","file":null,"line":null}]'
}

@test "--text and --format folded show unwound and inlined frames" {
	perf2json --unwind --lines --text -- ./chain hot large <<<"$FAULTS" >out
	contains "$(<out)" "source=$CHAIN:$(line store)" frames_cut=stack \
		"=innermost (inlined) at chain.c:$(line store) < inner (inlined) at chain.c:"
	perf2json --unwind --lines --format folded -- ./chain hot <<<"$FAULTS" >out
	grep -q '^chain;_start;.*;main;outer;wrapper;middle;hot;inner;innermost 1$' out || fail "$(<out)"
}

@test "python3's frames agree with perf script, and the C library's lines with addr2line" {
	need_program /usr/bin/python3
	record -N -e cpu-clock:u -F 999 --call-graph dwarf,32768 -- /usr/bin/python3 -c 'import json
for i in range(40000): json.loads(json.dumps({str(i): [i, i / 3, "x" * 5000]}))'
	/usr/bin/python3 "$ROOT/tests/symbols/compare.py" perf.data >compared || fail "$(<compared)"
}
