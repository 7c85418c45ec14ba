#!/usr/bin/env bats
# Parameters and results that C's usual calling convention does not find, one language at a time.
# signatures.bats tries random ones.
# shellcheck disable=SC2016

load ../helpers
load ../probe/helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_uprobes
	need_x86
}

@test "C: vectors, packed and aligned structures, ms_abi, and the types of results" {
	cat >c.c <<-'EOF'
		#define PROBED __attribute__((noinline, weak))
		typedef int vector __attribute__((vector_size(8)));
		struct __attribute__((packed)) packed { char c; int i; };
		struct __attribute__((aligned(32))) aligned { long n; };
		struct span { const char *text; long n; };
		struct small { char code[3]; short pair[2]; };
		volatile long sink;
		PROBED void after_vector(vector v, long a, long b) { sink = a + b + v[0]; }
		PROBED void after_packed(struct packed p, long a, long b) { sink = a + b + p.i; }
		PROBED __attribute__((ms_abi)) void windows(long a, long b) { sink = a + b; }
		PROBED void aligned(long a, struct aligned s) { sink = a + s.n; }
		PROBED struct span spans(struct span s, struct small t) { s.n += t.pair[1]; return s; }
		PROBED int fails(void) { return -11; }
		PROBED void nothing(void) { sink = 0; }
		int main(void)
		{
			after_vector((vector){ 1, 2 }, 11, 22);
			after_packed((struct packed){ 1, 2 }, 11, 22);
			windows(11, 22);
			aligned(11, (struct aligned){ 22 });
			spans((struct span){ "text", 7 }, (struct small){ "ab", { 3, -4 } });
			fails();
			nothing();
		}
	EOF
	for level in -O0 -O2; do
		gcc -g -Wno-psabi $level c.c -o c
		trace -e 'uprobe:./c:after_* a=a b' -e 'uprobe:./c:windows $params' -e 'uprobe:./c:aligned b=s.n' \
			-e 'uprobe:./c:spans n=s.n s.text:string t.code t.pair' -e 'uretprobe:./c:spans n=$retval.n' \
			-e 'uretprobe:./c:fails $retval' -e 'uretprobe:./c:nothing $retval' -- ./c
		values '[{"a": 11, "b": 22}, {"a": 11, "b": 22}, {"a": 11, "b": 22}, {"b": 22},
			{"n": 7, "text": "text", "code": "ab", "pair": [3, -4]}, {"n": 3}, {"retval": -11}, {"retval": null}]'
		contains "$(<err)" "returns nothing"
	done
	trace -e 'uretprobe:./c:fails r=$retval' --filter 'r > 0' -- ./c
	results 'samples | length' 0
	strip -g c
	trace -e 'uretprobe:./c:fails $retval' -- ./c
	values '[{"retval": "0x00000000fffffff5"}]'
}

@test "C++: classes that are passed by their address" {
	need_program g++
	cat >c.cc <<-'EOF'
		volatile long sink;
		struct Owner { long n; ~Owner() { sink = n; } };
		struct Plain { long n; long get() const { return n; } };
		__attribute__((noinline, weak)) Owner pass(Owner o, Plain p, long a, long b) { return { o.n + p.get() + a + b }; }
		int main() { pass({ 1 }, { 2 }, 11, 22); }
	EOF
	for compiler in 'g++ -O0' 'g++ -O2' 'clang++ -O0' 'clang++ -O2'; do
		$compiler -g c.cc -o c
		trace -e 'uprobe:./c:pass o=o.n p=p.n a b' -- ./c
		values '[{"o": 1, "p": 2, "a": 11, "b": 22}]'
	done
}

@test "an argument that clang's callers do not pass, or that DWARF may confuse with another, is null" {
	need_program clang
	cat >c.c <<-'EOF'
		volatile long sink;
		__attribute__((noinline)) void global(long unused, long b) { sink = b; }
		__attribute__((noinline)) static void local(long a, long b) { a = b; b = 0; sink = a + b; }
		__attribute__((noinline)) void assigns(long a, long b) { a = 5; sink = a + b; }
		int main(int count, char **words) { global(11, 21 + count); local(10 + count, 21 + count); assigns(11, 21 + count); }
	EOF
	clang -g -O2 c.c -o c
	trace -e 'uprobe:./c:global $params' -e 'uprobe:./c:local $params' -e 'uprobe:./c:assigns $params' -- ./c
	values '[{"unused": null, "b": 22}, {"a": null, "b": null}, {"a": null, "b": 22}]'
}

@test "Fortran: parameters that are passed by reference" {
	need_program gfortran
	printf '%s\n' 'subroutine add(a, b)' 'integer a, b' 'print *, a + b' 'end' >add.f90
	printf '%s\n' 'call add(11, 22)' 'end' >main.f90
	for level in -O0 -O2; do
		gfortran -g $level add.f90 main.f90 -o f
		trace -e 'uprobe:./f:add_ $params' -- ./f
		values '[{"a": 11, "b": 22}]'
	done
}

@test "Rust: a result in memory, small arrays, and strings" {
	need_program rustc
	cat >r.rs <<-'EOF'
		#[no_mangle] pub fn spread(a: i64, b: i64, pair: [u16; 2]) -> [i64; 4] { [a, b, pair[0] as i64, 0] }
		#[no_mangle] pub fn greet(name: &str, owned: &String) -> usize { name.len() + owned.len() }
		fn main() { spread(11, 22, [3, 4]); greet(&"alice-and-bob"[..5], &"carol".to_string()); }
	EOF
	rustc -g r.rs
	trace -e 'uprobe:./r:spread $params' -e 'uprobe:./r:greet name=name other=owned[0]' -- ./r
	values '[{"a": 11, "b": 22, "pair": [3, 4]}, {"name": "alice", "name_len": 5, "other": "carol", "other_len": 5}]'
}

@test "Go: arrays, strings by their length, and no results among the parameters" {
	need_program go
	cat >g.go <<-'EOF'
		package main
		import "strings"
		type user struct { id int; name string }
		//go:noinline
		func add(row [2]int, one [1]int32, _ int, a, b int) (sum int) { return row[1] + int(one[0]) + a + b }
		//go:noinline
		func greet(name string, u *user) int { return len(name) + u.id }
		func main() {
			add([2]int{1, 2}, [1]int32{-3}, 4, 11, 22)
			for _, name := range []string{"alice-and-bob"[:5], "", "a\x00b", strings.Repeat("x", 300)} {
				greet(name, &user{1, "carol"})
			}
		}
	EOF
	GOCACHE=$BATS_SUITE_TMPDIR/go go build g.go
	trace -e 'uprobe:./g:main.add $params' -- ./g
	values '[{"row": [1, 2], "one": [-3], "a": 11, "b": 22}]'
	trace --format perf.data -o recording -e 'uprobe:./g:main.greet text=name other=u->name:string' -- ./g
	trace decode recording
	results 'samples | map(.raw | [.text[:6], (.text | length), .text_len, .other])' \
		'[["alice",5,5,"carol"],["",0,0,"carol"],["a\u0000b",3,3,"carol"],["xxxxxx",256,300,"carol"]]'
}

@test "--text shows a probe's arguments in place of its registers" {
	cc -g -O1 -o subject "$SOURCES/subject.c"
	trace --text -e 'uprobe:./subject:handle id=id text:string' -e uprobe:./subject:launch -- ./subject
	contains "$(head -n 1 out)" "id=-7 text=first"
	equal "$(grep -c regs_user out) $(grep -c __probe_whole out)" "1 0"
	contains "$(tail -n 1 out)" launch regs_user
}
