#!/usr/bin/env bats
# A mem:SYMBOL breakpoint watches all of its variable, and nothing else, or the run says otherwise.

load ../helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_pmu breakpoint
	need_kernel 5.13
	cat >program.c <<-'EOF'
		#include <stdlib.h>
		#include <unistd.h>
		volatile long NAME = 1, table[4] = { 1 };
		int main(int argc, char **argv)
		{
			table[3] = NAME = system("true");
			NAME = 2;
			return argc > 1 && execv(argv[1], argv + 1);
		}
	EOF
	cc -no-pie -DNAME=word -o first program.c
}

@test "a variable larger than a breakpoint is refused, unless a part of it is named" {
	trace_exits 2 -e mem:table:wu -- ./first
	contains "$(<err)" "table has 32 bytes" mem:table+OFFSET/LENGTH
	trace -e mem:table+24:wu -- ./first
	results length 1
}

@test "after an exec, another program's variable at that address gives no sample, and there is a warning" {
	cc -no-pie -DNAME=other -o second program.c
	for symbols in --meta --symbols; do
		trace --strict $symbols -e mem:word:wu -- ./first
		results 'samples | length' 2
		equal "$(<err)" ""
		trace_exits 4 --strict $symbols -e mem:word:wu -- ./first ./second
		results 'samples | length' 2
		contains "$(<err)" "word is not watched in its new program, second"
	done
}
