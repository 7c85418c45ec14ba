#!/usr/bin/env bats
# The ways that perf2json reaches a stranger. The packages and the clone are made from
# the last commit, and used from outside it with nothing of the checkout on PATH.

load ../helpers

setup_file() {
	export CLONE=$BATS_FILE_TMPDIR/clone STAGE="$BATS_FILE_TMPDIR/stage dir"
	export PREFIXED=$STAGE/opt/p2j
	[[ -e $ROOT/.git ]] || skip "needs a git clone"
	git -c advice.detachedHead=false clone -q "file://$ROOT" "$CLONE"

	# A compiler that leaves a trace, and flags that show in the programs.
	printf '#!/bin/sh\necho "$*" >>"%s"\nexec cc "$@"\n' "$BATS_FILE_TMPDIR/cc.log" >"$BATS_FILE_TMPDIR/my-cc"
	chmod +x "$BATS_FILE_TMPDIR/my-cc"
	build "$CLONE" LDFLAGS=-Wl,--build-id=0xc0ffee00 all install DESTDIR="$STAGE" PREFIX=/opt/p2j
}

# build DIRECTORY ARG...: make, as from a fresh shell.
build() {
	env -u MAKEFLAGS -u VARIANT nice -n 5 make -s -j2 -C "$1" CC="$BATS_FILE_TMPDIR/my-cc" CFLAGS=-O0 "${@:2}" >/dev/null
}

# works PROGRAM SAMPLES [WORKLOAD]: it prints known samples and passes a shipped check.
works() {
	local PATH=/usr/bin:/bin
	"$1" -q -- "${3:-$1-workload}" touch 50 >faults <<<'{"config": "page-faults", "sample_period": 1,
		"sample_type": "ADDR", "exclude_kernel": true}'
	query faults 'map(select(.sample.addr | startswith("0x00002000"))) | length' 50

	"$1" check "$2/checks/count-page-faults.json" "$2/checks/mmap.json" >tap
	contains "$(<tap)" "ok 1 " "ok 2 " "0 failed, 0 skipped"
}

# complete_in SHELL TEXT...: the line after typing each TEXT and a tab into that interactive shell.
complete_in() {
	PATH=$PREFIXED/bin:/usr/bin:/bin timeout 60 zsh -f "$ROOT/tests/packaging/complete.zsh" "$1" "$PREFIXED/share" "${@:2}"
}

# Lines of "typed => completed".
completes() {
	local cases
	mapfile -t cases
	complete_in "$1" "${cases[@]%% => *}" >completed
	printf '%s\n' "${cases[@]##* => }" | diff - completed
}

completion_cases() {
	mkdir -p saved/events/{demo/first_event,demo/second_event,other/thing} requests
	touch saved/events/{demo/first_event,demo/second_event,other/thing}/{id,format} requests/{one,"two words"}.json
	cat <<-'END'
		perf2json desc => perf2json describe
		perf2json diff runn => perf2json diff running
		perf2json diff running requests/o => perf2json diff running requests/one.json
		perf2json --incl => perf2json --include-self
		perf2json list --te => perf2json list --text
		perf2json list --incl => perf2json list --incl
		perf2json --raw by => perf2json --raw bytes
		perf2json --time=rel => perf2json --time=relative
		perf2json decode --int64 s => perf2json decode --int64 string
		perf2json schema ou => perf2json schema output
		perf2json -f requests/o => perf2json -f requests/one.json
		perf2json -f requests/two\ w => perf2json -f requests/two\ words.json
		perf2json -qe page-f => perf2json -qe page-faults
		perf2json -epage-f => perf2json -epage-faults
		perf2json check requests/o => perf2json check requests/one.json
		perf2json -e page-f => perf2json -e page-faults
		perf2json trace -e close,inotify_add => perf2json trace -e close,inotify_add_watch
		perf2json trace -e %proc => perf2json trace -e %process
		perf2json --tracefs saved -e demo:f => perf2json --tracefs saved -e demo:first_event
		perf2json --tracefs saved -e oth => perf2json --tracefs saved -e other:thing
		perf2json --tracefs=saved --event=demo:s => perf2json --tracefs=saved --event=demo:second_event
		perf2json describe --tracefs saved demo:s => perf2json describe --tracefs saved demo:second_event
		perf2json list --tracefs saved 'demo:s => perf2json list --tracefs saved 'demo:second_event'
		perf2json -e uprobe:perf2json-workload:workload_fu => perf2json -e uprobe:perf2json-workload:workload_function
		perf2json -e cs -- perf2json-wo => perf2json -e cs -- perf2json-workload
		perf2json explain -e cs -- cat requests/o => perf2json explain -e cs -- cat requests/one.json
	END
}

@test "install puts everything under DESTDIR and PREFIX" {
	equal "$(cd "$STAGE" && echo *) $(cd "$PREFIXED" && echo bin/*)" "opt bin/perf2json bin/perf2json-workload"
	cd "$PREFIXED/share"
	cmp man/man1/perf2json.1 "$CLONE/docs/perf2json.1"
	cmp doc/perf2json/CHANGELOG.md "$CLONE/CHANGELOG.md"
	diff -r perf2json/samples "$CLONE/samples"
	diff -r -x '*.[1c]' doc/perf2json/docs "$CLONE/docs"
	equal "$(readlink doc/perf2json/{samples,schemas} | xargs)" "../../perf2json/samples ../../perf2json/schemas"
	for name in request output check; do
		query "perf2json/schemas/$name.json" '.[0]' "$(../bin/perf2json schema $name | jq -c .)"
	done
	equal "$(command jq -n -L perf2json/samples 'include "perf2json"; "0x10" | hex_to_number')" 16
	equal "$(find . -type f ! -perm 644 -o -type d ! -perm 755)" ""
}

@test "CC, CFLAGS and LDFLAGS reach both programs" {
	run -1 grep -vE -- ' -O0 |^-dumpmachine$|^-print-' "$BATS_FILE_TMPDIR/cc.log"
	contains "$(<"$BATS_FILE_TMPDIR/cc.log")" " ring.c" " workload/main.c"
	equal "$(readelf -n "$PREFIXED"/bin/* | grep -c 'Build ID: c0ffee00')" 2
}

@test "uninstall removes what install made, and nothing else" {
	build "$CLONE" install DESTDIR="$PWD/a b"
	touch "a b"/usr/local/{bin/other,share/perf2json/samples/mine.json}
	build "$CLONE" uninstall DESTDIR="$PWD/a b"
	equal "$(cd "a b/usr/local" && find . -type f -o -name '*perf2json*' | sort | xargs)" \
		"./bin/other ./share/perf2json ./share/perf2json/samples/mine.json"
}

@test "a tilde that the shell left in PREFIX is the home directory" {
	# shellcheck disable=SC2088
	HOME="$PWD/my home" build "$CLONE" install 'PREFIX=~/.local'
	[[ -x "my home/.local/bin/perf2json" && -f "my home/.local/share/man/man1/perf2json.1" ]]
	equal "$(git -C "$CLONE" status --porcelain)" ""
}

@test "it links statically" {
	cp -a "$CLONE" copy
	build copy LDFLAGS=-static
	equal "$(readelf -d copy/perf2json | grep -c NEEDED)" 0
	[[ $(uname -m) != x86_64 ]] || contains "$(LIBPFM_FORCE_PMU=skl copy/perf2json list 'inst_retired.*')" inst_retired.any_p
	works copy/perf2json copy/samples copy/build/release/perf2json-workload
}

@test "a clone works, in place and installed" {
	works "$CLONE/perf2json" "$CLONE/samples" "$CLONE/build/release/perf2json-workload"
	works "$PREFIXED/bin/perf2json" "$PREFIXED/share/perf2json/samples"
	equal "$(git -C "$CLONE" status --porcelain)" ""
}

@test "the .deb works" {
	need_program dpkg-shlibdeps
	DEBFULLNAME="A Packager" DEBEMAIL="" build "$CLONE" deb
	deb=$CLONE/build/perf2json_$("$CLONE/perf2json" --version | cut -d ' ' -f 2)_$(dpkg --print-architecture).deb
	contains "$(dpkg-deb --field "$deb" Depends)" "libc6 (>=" libjansson4 libelf1 libzstd1 libpfm4 "jq (>= 1.6)"
	equal "$(dpkg-deb --field "$deb" Maintainer)" "A Packager <>"
	equal "$(dpkg-deb --contents "$deb" | awk '{ print $2 }' | sort -u)" root/root
	dpkg-deb -x "$deb" root
	(cd root && dpkg-deb --info "$deb" md5sums | md5sum --quiet --check)
	ls root/usr/share/{man/man1/perf2json.1.gz,zsh/vendor-completions/_perf2json,doc/perf2json/copyright}
	works root/usr/bin/perf2json root/usr/share/perf2json/samples
	contains "$(nm root/usr/bin/perf2json-workload)" workload_global workload_inner
}

@test "the tarball builds and works" {
	build "$CLONE" dist
	tar -xf "$CLONE"/build/perf2json-*.tar.gz
	mv perf2json-[0-9]* source
	git -C "$CLONE" ls-files -z | (cd "$CLONE" && xargs -0 md5sum) | (cd source && md5sum --quiet --check)

	# The sources are the clone's, so its objects will do for most of them.
	mkdir source/build
	cp -a "$CLONE/build/release" source/build
	rm source/build/release/{ring.o,*perf2json*}
	build source install PREFIX="$PWD/prefix"
	rm -r source
	works prefix/bin/perf2json prefix/share/perf2json/samples
}

@test "bash completes subcommands, options, choices, files and events" {
	need_program zsh
	completion_cases >cases
	completes bash <cases
}

@test "bash completes the same with bash-completion" {
	need_program zsh
	[[ -f /usr/share/bash-completion/bash_completion ]] || skip "needs bash-completion"
	completion_cases >cases
	completes bash-completion <cases
}

@test "zsh completes the same" {
	need_program zsh
	completion_cases >cases
	completes zsh <cases
}
