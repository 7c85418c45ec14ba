#!/usr/bin/env bats
# Builds for arm64, and against old kernel headers. Two tests go further once `make sysroots`
# has downloaded what they need, and say so when it has not.

load ../helpers

SYSROOTS=$ROOT/build/sysroots

# build ARG...: make, with everything that it writes in this test's directory.
build() {
	env -u MAKEFLAGS nice -n 5 make -s -j2 -C "$ROOT" VARIANT=release BUILD="$PWD/out" CFLAGS='-O0 -Werror' "$@"
}

machines() {
	readelf -h "$@" | sed -n 's/^ *Machine: *//p' | sort -u
}

@test "it builds and installs for arm64" {
	need_program aarch64-linux-gnu-gcc
	if [[ -d $SYSROOTS/arm64 && -d $SYSROOTS/arm64-guest ]]; then
		env -u MAKEFLAGS make -s -C "$ROOT" arm64 ARM64_GOALS=install DESTDIR="$PWD/root"
		equal "$(machines root/usr/local/bin/perf2json{,-workload})" AArch64
		cmp root/usr/local/share/perf2json/schemas/request.json "$ROOT/schemas/request.json"
	else
		echo "# compiled but not linked: make sysroots fetches the arm64 libraries" >&3
		build CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar CPPFLAGS="-idirafter /usr/include" \
			"$PWD"/out/{libperf2json.a,perf2json.o,perf2json-workload}
		equal "$(machines out/{libperf2json.a,perf2json.o,perf2json-workload})" AArch64
	fi
}

# libbpf's own headers need those of a kernel with BTF.
@test "it builds without linux/perf_event.h or the optional libraries, on the headers of Linux 3.10" {
	local flags="-isystem $PWD/poison"

	mkdir -p poison/{linux,asm}
	for header in linux/{perf_event,hw_breakpoint,bpf}.h asm/perf_regs.h; do
		echo '#error "the ABI comes from lib/abi"' >"poison/$header"
	done
	if [[ -d $SYSROOTS/old-headers && $(uname -m) == x86_64 ]]; then
		flags+=" -isystem $SYSROOTS/old-headers"
		# shellcheck disable=SC2086
		equal "$(printf '#include <linux/version.h>\nLINUX_VERSION_CODE' | cc $flags -E -P - | xargs)" \
			$((3 << 16 | 10 << 8))
	else
		echo "# built with this machine's other headers: make sysroots fetches old ones" >&3
	fi
	build CPPFLAGS="$flags" WITHOUT='libbpf libdw libpfm4' "$PWD"/out/perf2json{,-workload}

	# build_id is from Linux 5.12, and FORMAT_LOST from 6.0.
	out/perf2json -q -- out/perf2json-workload touch 1 >lines <<<'{"event": "dummy",
		"attr": {"build_id": true, "read_format": "LOST", "exclude_kernel": true}}'
	query lines 'map(.record | select(.filename // "" | endswith("/perf2json-workload")).build_id)' \
		"[\"$(readelf -n out/perf2json-workload | sed -n 's/^ *Build ID: //p')\"]"

	run -2 out/perf2json -e dummy:u --unwind -- true
	contains "$output" "needs libdw"
	run -2 out/perf2json describe kprobe:vfs_read
	contains "$output" libbpf
}

@test "the only kernel headers that it includes are ones that every kernel has" {
	cd "$ROOT"
	run grep -rhoE '^#include <(linux|asm)/[^>]+>' --include='*.[ch]' ./*.[ch] cmd lib workload
	equal "$(grep -vE '<linux/(capability|fs|futex|magic|securebits)\.h>' <<<"$output")" ""
}

@test "its stand-ins for glibc's extensions agree with glibc" {
	unit libc

	# As on a kernel before 5.9.
	need_program strace
	strace -o calls -e trace=close_range -e inject=close_range:error=ENOSYS "$BUILD/tests/packaging/unit/libc"
	grep -q INJECTED calls
}
