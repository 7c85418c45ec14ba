#!/usr/bin/env bats
# What --kernel refuses before any guest boots. tests/kernels/guests.bats has the real guests.

load ../helpers

# image FILE OFFSET MAGIC: a file with just the header by which a kernel is known.
image() {
	{ head -c "$2" /dev/zero && echo "$3"; } >"$1"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need_x86
	image bzImage 514 HdrS
}

# refused TEXT ARG...
refused() {
	run -2 perf2json "${@:2}"
	contains "$output" "$1"
}

@test "without QEMU, the error names its package, and stops a bisection" {
	mkdir bin
	ln -s "$(command -v ldd)" "$BUILD/perf2json" bin
	echo '{"event": "dummy"}' >c.json
	run -3 env PATH="$PWD/bin" perf2json --kernel bzImage -e dummy -o lines -- perf2json-workload calls 1
	contains "$output" qemu-system-x86_64 "install the package qemu-system-x86"
	[[ ! -e lines ]]
	run -128 env PATH="$PWD/bin" perf2json check --bisect --kernel bzImage c.json
}

@test "what is no kernel is refused, with what to name instead" {
	mkdir tree
	echo '!<arch>' >bad.deb
	image Image 56 ARMd
	refused "cannot read the kernel missing" list --kernel missing
	refused "build the kernel first" list --kernel tree
	refused "in place of vmlinux" list --kernel "$BUILD/perf2json"
	refused "cannot take a kernel out of bad.deb" list --kernel bad.deb
	refused "give --root a directory" list --kernel Image
	refused "no perf2json in the root tree" list --kernel Image --root tree
}

@test "what a guest cannot have or do is refused" {
	truncate -s 2G huge
	echo '{"event": "dummy"}' >c.json
	refused "--copy: cannot read missing" list --kernel bzImage --copy missing
	refused "outside /dev, /proc and /sys" list --kernel bzImage --copy /proc/version
	refused "would exceed 1024 MiB" list --kernel bzImage --copy huge
	refused "--module: cannot read missing.ko" list --kernel bzImage --module "missing.ko a=1"
	# shellcheck disable=SC2046 # a list of words
	refused "at most 64 kernels" list $(yes -- --kernel bzImage | head -n 65)
	refused "add --kernel" list --boot quiet
	refused "none of this machine's processes" --kernel bzImage -e dummy -p $$
	refused "give --kernel once" --kernel bzImage --kernel bzImage -e dummy --format perf.data -o x -- true
	refused "none of this machine's threads" --kernel bzImage -e dummy -t $$
	refused "are about one kernel" check --ktap --kernel bzImage --kernel bzImage c.json
	refused "which kernel a line is from" --kernel bzImage --kernel bzImage -e dummy --format csv --fields pid -- true
	refused "has its header already" --kernel bzImage -e dummy --format csv --fields pid --append -o x -- true
	refused "has no use for --kernel" decode --kernel bzImage x
}

@test "a request cannot choose the kernel or QEMU's arguments" {
	refused qemu <<<'{"event": "dummy", "qemu": "-S", "command": ["true"]}'
}

@test "QEMU's own complaint is quoted, and stops a bisection" {
	need_program qemu-system-x86_64
	echo '{"event": "dummy"}' >c.json
	run -128 perf2json check --bisect --kernel bzImage --qemu "-name 'two words' -no-such-option" c.json
	contains "$output" "QEMU failed" "-no-such-option: invalid option"
}

@test "a guest that cannot be prepared or started is reported, with the cause" {
	need_program qemu-system-x86_64
	need_program strace
	mkdir bin
	ln -s "$(command -v qemu-system-x86_64)" bin
	run -3 env PATH="$PWD/bin" "$BUILD/perf2json" list --kernel bzImage
	contains "$output" "needs ldd" libc-bin
	AS="failing_calls memfd_create EMFILE" trace_exits 3 list --kernel bzImage
	contains "$(<err)" "Too many open files"
	AS="failing_calls readlink,readlinkat EIO" trace_exits 3 list --kernel bzImage
	contains "$(<err)" "cannot follow /proc/self/exe"
}
