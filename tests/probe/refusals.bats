#!/usr/bin/env bats
# Mistakes in a probe's name or arguments. Most tests use `describe`, which needs no root.
# shellcheck disable=SC2016

load ../helpers
load ../probe/helpers

setup_file() {
	cc -g -O1 -o "$BATS_FILE_TMPDIR/subject" "$SOURCES/subject.c"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	cp "$BATS_FILE_TMPDIR/subject" .
}

# undescribed EVENT PART...: `describe` refuses the event, with these words.
undescribed() {
	trace_exits 2 describe "$1"
	contains "$(<err)" "${@:2}"
}

@test "a malformed name is refused, with the form to write" {
	undescribed mem: "a breakpoint needs an address or a symbol" "mem:ADDRESS"
	undescribed mem:0x1000+8 "a breakpoint needs an address or a symbol"
	undescribed mem:0x1000/wide "a breakpoint's length is a number of bytes"
	undescribed mem:0x1000:rq "a breakpoint's access is made of r, w and x"
	undescribed uprobe:./subject "a probe needs a file and a place in it" "uprobe:PATH:SYMBOL"
	undescribed uretprobe:./subject:handle+4 "a return probe inside a function would corrupt its stack"
	undescribed kprobe:+4 "a kprobe needs a function or an address"
	undescribed 'kprobe:vfs_*+4' "a glob takes no offset"
	undescribed 'uprobe:./subject:submit job' 'no function "submit job"' 'must start with $ or NAME='
	undescribed 'kprobe:vfs_read file' 'a probe'\''s first argument must start with $ or NAME='
}

@test "a malformed argument is refused where it goes wrong" {
	local probe=uprobe:./subject:submit
	undescribed "$probe x=+8[job]" 'expected "(" at "[job]"'
	undescribed "$probe x=+8(job" 'expected ")" at its end'
	undescribed "$probe x=@handle+" "expected a symbol, with or without an offset"
	undescribed "$probe x=\\one" "expected a number or a text in quotes"
	undescribed "$probe x=job->corners[i]" 'expected a number and "]"'
	undescribed "$probe x=job;" "the character 0x3b cannot be part of one"
	undescribed "$probe x=$(printf 'a%.0s' {0..200})" "more than 200 characters"
	undescribed "$probe x=\$params:u32" '$params takes no name, type or member'
	undescribed "$probe x=\$retvla" 'there is no $retvla' 'did you mean "$retval"?'
	undescribed "$probe x=\$arg1:b8@30/32" "the bits do not lie in an integer"
	undescribed "$probe x=\$arg1:u8[65]" "an array has 1 to 64 elements"
}

@test "an argument that the function or its types do not have is refused" {
	local probe=uprobe:./subject:submit
	undescribed "$probe x=elephant" 'submit has no parameter "elephant"' "it has job, colour, wait"
	undescribed "$probe x=\$arg4->id" "submit has 3 parameters"
	undescribed "$probe x=@nowhere" 'does not have one variable "nowhere"'
	undescribed "$probe x=\$stack->id" "a value of no known type is not a structure"
	undescribed "$probe x=job->id[1]" "is not an array, or a pointer to one"
	undescribed "$probe x=job->corners[0]->x" "struct point is not a pointer"
	undescribed "$probe x=job->corners" "the array cannot be fetched whole"
	undescribed "$probe x=job[0]" "a value of 56 bytes is not a number"
	undescribed 'uprobe:./subject:mixed x=ratio' "the value is in a floating-point register"
	undescribed 'uretprobe:./subject:submit x=job' "a function's arguments are gone when it returns"
}

@test "a value that cannot be printed as its type gets a warning" {
	cc -g -O1 -shared -fPIC -o odd.so -x c - <<<'
		struct odd { double ratio; int small : 3; };
		double take(struct odd *odd, double scale) { return odd->ratio * scale; }'
	trace describe 'uprobe:./odd.so:take $params odd->ratio odd->small'
	contains "$(<err)" "scale of take is null, because it is in a floating-point register" \
		"ratio of take is a floating-point number, and is given as its bits" \
		"small of take is a signed bit field, and is given as an unsigned number"
}

@test "a value that no probe can fetch is refused, or null, with the reason" {
	need_x86
	need_program gcc
	gcc -g -O1 -shared -fPIC -o far.so -x c - <<<'
		struct __attribute__((packed)) wide { char low : 4; unsigned long bits : 64; };
		struct node { char room[100000]; struct node *n; };
		long take(struct wide *wide, struct node *n) { return wide->bits; }
		long by_value(struct wide wide) { return wide.bits; }'
	undescribed 'uprobe:./far.so:take x=wide->bits' "is a bit field that no integer holds"
	undescribed 'uprobe:./far.so:by_value x=wide.bits' "is a bit field that no integer holds"
	undescribed "uprobe:./far.so:take x=n$(printf -- '->n%.0s' {1..40})" "behind more pointers than the kernel follows"

	gcc -O2 -o cloned -x c - <<<'
		static __attribute__((noinline)) int scaled(int a, int by) { return a * by; }
		int main(int count) { return scaled(count, 7) + scaled(count + 1, 7); }'
	trace describe 'uprobe:./cloned:scaled $arg1'
	contains "$(<err)" "arg1 of scaled is null" "may have been moved by the compiler"
}

@test "a USDT probe's arguments are numbered, and no more than its note has" {
	cc -o marks "$ROOT/tests/symbols/marks.c"
	undescribed 'usdt:./marks:marks:twice x=count' "a USDT probe's arguments have no names"
	undescribed 'usdt:./marks:marks:twice $arg9' "marks:twice has no argument 9" "it has no arguments"
	cc -include sys/sdt.h -o one -x c - <<<'int main(void) { STAP_PROBE1(one, only, 7); }'
	undescribed 'usdt:./one:one:only $arg2' 'its arguments are "-4@'
}

@test "a 32-bit function's arguments must be named by their place" {
	need_x86
	cc -m32 -nostdlib -shared -o narrow.so -x c - <<<'int take(int a) { return a; }'
	undescribed 'uprobe:./narrow.so:take $arg1' "only in 64-bit code" '+4(%sp):u32'
	trace describe 'uprobe:./narrow.so:take a=+4(%sp):u32'
}

@test "a kernel address or a rewritten function has no named parameters" {
	undescribed 'kprobe:0x1000 $params' "BTF cannot say what parameters a bare address has"
	undescribed 'kprobe:vfs_read.isra.0 $params' "a function that the compiler rewrote"
}

@test "DWARF that libdw cannot read is refused, with the reason" {
	objcopy --remove-section '.debug_*' subject stripped
	touch empty
	objcopy --add-section .debug_info=empty stripped damaged
	undescribed 'uprobe:./damaged:submit $params' "the DWARF in $PWD/damaged cannot be read"

	objcopy --compress-debug-sections=zstd subject packed
	if (($(cc -E -P -include elfutils/version.h - <<<_ELFUTILS_VERSION) < 189)); then
		undescribed 'uprobe:./packed:submit $params' "compressed with zstd" "debug-sections=zlib"
	else
		trace describe 'uprobe:./packed:submit $params'
		contains "$(<out)" colour
	fi
}

@test "a breakpoint's symbol must have one address" {
	need_breakpoints
	echo 'static long twice = 1; long *first(void) { return &twice; }' >one.c
	echo 'static long twice = 2; int main(void) { return twice - 2; }
		static void *choose(void) { return main; }
		int chosen(void) __attribute__((ifunc("choose")));' >two.c
	cc -o program one.c two.c
	trace_exits 2 -e mem:twice:w -- ./program
	contains "$(<err)" "2 symbols in $PWD/program match \"twice\"" mem:ADDRESS
	trace_exits 2 -e mem:chosen:x -- ./program
	contains "$(<err)" "chosen is an IFUNC" "name one of its implementations"
}

@test "without BTF, a kernel function's parameters have no names" {
	need_root
	# libbpf looks for a vmlinux in each of these.
	run -3 unshare --mount bash -c '
		for place in /sys/kernel/btf /boot /lib/modules /usr/lib/debug; do
			[[ ! -d $place ]] || mount -t tmpfs none "$place"
		done
		exec perf2json describe "kprobe:vfs_read \$params"'
	contains "$output" "cannot read the BTF of this kernel" CONFIG_DEBUG_INFO_BTF
}

@test "a kernel function that does not exist is refused" {
	need_root
	undescribed 'kprobe:no_such_function_*' "no kernel function matches no_such_function_*"
	[[ -e /sys/kernel/btf/vmlinux ]] || return 0
	undescribed 'kprobe:vfs_raed $params' 'has no function "vfs_raed"' 'did you mean "vfs_read"?'
}

@test "code whose exits or instructions cannot be found is refused, with the reason" {
	need_x86
	need_uprobes
	cc -nostdlib -shared -o odd.so "$SOURCES/odd_code.S"
	while read -r function reason; do
		trace_exits 2 explain -a -e "uretprobe:./odd.so:$function"
		contains "$(<err)" "the exits of $function cannot be probed" "$reason" "could abort any C++ program"
	done <<-'END'
		chain leads to too many tail calls
		prefixed_return is not a plain return
		far_return is not a plain return
		prefixed_jump cannot be probed, as the code at
		there_and_back calls the function again, by a jump
		into_nowhere jumps to code whose extent is not known
		retpoline calls into its own function
		undecodable has bytes that are not instructions
		unended runs on past the end of its symbol
	END
	trace_exits 2 explain -a -e 'uretprobe:./odd.so:prefixed_*'
	contains "$(<err)" "no function that matches prefixed_* has a return that can be probed safely"
	trace_exits 2 explain -a -e uprobe:./odd.so:undecodable+2
	contains "$(<err)" "may be inside an instruction" "some bytes before it are not instructions"
	trace_exits 2 explain -a -e "uprobe:./odd.so:0x$(nm odd.so | awk '$3 == "nowhere" { print $1 }')"
	contains "$(<err)" "no symbol or unwind table says where its function starts"
}

@test "a definition that is longer than the kernel takes is refused" {
	need_uprobes
	refused 2 "uprobe:./subject:submit $(seq -s ' ' -f 'a_long_name_for_argument_%g=job->id' 120)" \
		"characters, and the kernel takes 4094"
}

@test "a function of which only a split part is left, without DWARF, is refused" {
	need_uprobes
	cc -o split -x c - <<<'static void part(void) __asm__("_Z5splitv.part.0");
		static void part(void) {}
		int main(void) { part(); }'
	refused 2 uprobe:./split:split "the start of split is inlined in every caller" "build it with -g"
}

@test "a static program with exception handlers gets no kernel's return probe" {
	need_x86
	need_uprobes
	cc -nostdlib -static -o handlers -x assembler - <<-'END'
		.globl _start
		_start: call dispatch
		.type dispatch, @function
		dispatch: jmp *%rax
		.size dispatch, . - dispatch
		.section .gcc_except_table, "a"
		.byte 0
	END
	refused 2 uretprobe:./handlers:dispatch "aborts the program if an exception passes" "handlers has handlers"
}

@test "a USDT operand of an odd size is null, with a warning" {
	need_x86
	cc -include sys/sdt.h -o odd -x c - <<<'int main(void) { __asm__(STAP_PROBE_ASM(odd, size, 3@%eax)); }'
	trace describe 'usdt:./odd:odd:size $arg1'
	contains "$(<err)" "has a size that a probe cannot fetch" 3@%eax
}

@test "a filter on a probe's own field needs a definition, and says so under --exact" {
	trace --no-inherit -e uprobe:perf2json-workload:workload_function --filter '__probe_ip > 1' -- perf2json-workload call 3
	results 'samples | length' 3
	trace_exits 3 --exact -e uprobe:perf2json-workload:workload_function --filter '__probe_ip > 1' -- true
	contains "$(<err)" "the probe PMU has no field __probe_ip" "without --exact"
}
