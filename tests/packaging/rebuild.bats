#!/usr/bin/env bats
# What make builds again, in a tree of the real Makefile and a few tiny sources.

load ../helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p lib/base workload
	cp -r "$ROOT"/{Makefile,mk,docs,packaging,schemas} .
	printf '#include <stdio.h>\nint main(void) { return puts(VERSION) < 0; }\n' >perf2json.c
	echo 'int main(void) { return 0; }' >workload/main.c
	echo 'int plain;' >lib/base/plain.c
	echo 'int optional; /* WITHOUT_LIBDW */' >lib/base/optional.c
	builds
}

# builds ARG...: runs make as from a fresh shell, and sets $built to the names of what it compiled or linked.
builds() {
	env -i PATH="$PATH" make V=1 "$@" >log || return
	built=$(sed -n 's|.* -o [^ ]*/\([^ ]*\) .*|\1|p' log | LC_ALL=C sort | xargs)
}

EVERYTHING='optional.o perf2json perf2json-workload perf2json.o plain.o'

@test "a changed setting builds what it affects, once" {
	while IFS='|' read -r setting expected; do
		builds "$setting"
		equal "$setting: $built" "$setting: $expected"
		builds "$setting"
		equal "$built" ""
		builds
		equal "$built" "$expected"
	done <<-END
		CC=gcc|$EVERYTHING
		CFLAGS=-O0|$EVERYTHING
		CPPFLAGS=-DTEXT='"a, #b"'|$EVERYTHING
		VERSION=9.9|perf2json perf2json.o
		LDFLAGS=-Wl,-rpath,'\$\$ORIGIN'|perf2json perf2json-workload
		WITHOUT=libdw|optional.o perf2json perf2json-workload
	END
}

@test "make -n and another variant change nothing in the release build" {
	builds -n CFLAGS=-O0
	builds VARIANT=other CFLAGS=-O0 build/other/perf2json{,-workload}
	equal "$built" "$EVERYTHING"
	builds
	equal "$built" ""
}

@test "a source that is removed or moved leaves no object in the archive" {
	rm lib/base/plain.c
	builds
	equal "$(ar t build/release/libperf2json.a)" optional.o
	mv lib/base/{optional,moved}.c
	builds
	equal "$(ar t build/release/libperf2json.a)" moved.o
}

@test "install keeps the choices of the last build, unless it is given others" {
	builds CFLAGS=-O0 LDFLAGS="-Wl,-rpath,'\$\$ORIGIN'" VERSION=9.9 WITHOUT=libdw
	builds install DESTDIR=root
	equal "$built" ""
	builds install DESTDIR=root CFLAGS=-O1
	equal "$built" "$EVERYTHING"
	builds install DESTDIR=root
	equal "$built $(root/usr/local/bin/perf2json)" " 9.9"
}

@test "install does not keep a default that the Makefile has changed since" {
	sed -i 's/^VERSION := .*/VERSION := 8.8/' Makefile
	builds install DESTDIR=root
	equal "$(root/usr/local/bin/perf2json)" 8.8
}

@test "a library that is missing or too old stops the build at once, and is named" {
	mkdir old
	echo '#define JANSSON_VERSION_HEX 0x020a00' >old/jansson.h
	echo '#define ZSTD_VERSION_NUMBER 10300' >old/zstd.h
	run -2 builds CPPFLAGS=-Iold
	contains "$output" "perf2json needs jansson 2.13" "perf2json needs libzstd 1.4" "make deps"
	run -1 grep -e ' -c ' log
}

@test "a library's flags come from pkg-config" {
	printf '%s\n' 'Name: z' 'Description: z' 'Version: 1' 'Cflags: -I/opt/z/include' 'Libs: -L/opt/z/lib -lz' >zlib.pc
	builds PKG_CONFIG="env PKG_CONFIG_PATH=$PWD pkg-config"
	contains "$(<log)" "-isystem/opt/z/include " "-L/opt/z/lib -lz "
}

@test "make deps installs only the build's packages, and names them where there is no apt" {
	builds -n deps
	contains "$(<log)" libjansson-dev
	run -1 grep -E 'qemu|aarch64|bats' log
	builds -n deps DEPS_FOR=test
	contains "$(<log)" qemu bats

	mkdir bin
	ln -s "$(command -v make)" "$(command -v cat)" "$(command -v grep)" bin
	run -2 env -i PATH="$PWD/bin" make deps
	contains "$output" dnf pacman apk untested
}

@test "make help names every goal" {
	local parts='all|FORCE|help|lint-.*|.*-programs|arm64'
	builds help
	for goal in $(sed -n 's/^\.PHONY://p' Makefile mk/*.mk | xargs -n 1 | grep -vxE "$parts"); do
		grep -qwe "$goal" <(grep '^  make' log) || equal "$goal" "in make help"
	done
}

# includes FOLDER OTHER: gives lib/FOLDER a header that includes one of lib/OTHER.
includes() {
	mkdir -p "lib/$1"
	echo "#include \"lib/$2/x.h\"" >"lib/$1/x.h"
}

@test "lint fails on an include that points up, a circle of three folders, and a path of procfs" {
	includes capture script
	includes script replay
	echo 'char *hint = "/proc/kallsyms lists them";' >lib/base/plain.c
	builds lint-layers
	includes replay capture
	includes base run
	printf '%s\n' 'char *a = "/sys/fs";' 'char *b = PROCFS "/%d/maps";' >lib/base/plain.c
	run -2 make lint-layers
	contains "$output" "a circle" "lib/replay includes lib/capture/x.h" "may not include lib/run/x.h" \
		"plain.c:1: only lib/host" "plain.c:2: only lib/host"
}
