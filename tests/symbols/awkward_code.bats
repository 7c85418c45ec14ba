#!/usr/bin/env bats
# Names and stacks for code without frames, without symbols, or in files that cannot be trusted.
# shellcheck disable=SC2016

load ../helpers

# leaf OUTPUT [FLAG...]
leaf() {
	"${COMPILER:-cc}" -O2 -g -fno-omit-frame-pointer -momit-leaf-frame-pointer -o "$1" "${@:2}" \
		"$ROOT/tests/symbols/leaf.c"
}

# under FUNCTION DEPTH EXPECTED: the innermost frames of the samples in FUNCTION, and their number.
under() {
	query out "map(.sample | select(.symbol.name == \"$1\") |
		[(.frames[:$2][].name), .frames_cut // empty] | join(\" \")) | [unique[], length]" "$3"
}

@test "-g finds the caller of a function that has no frame, and adds none where there is one" {
	leaf frameless
	leaf framed -O0 -mno-omit-leaf-frame-pointer
	for program in frameless framed; do
		trace -g -e page-faults:u -- ./$program
		under leaf 3 '["leaf middle main",50]'
		results 'samples | all(has("regs_user") or has("stack_user") | not)' true
	done
}

@test "-g at a probe on a function's entry has the function's caller, once" {
	need_root
	need_pmu uprobe
	leaf frameless
	leaf framed -O0 -mno-omit-leaf-frame-pointer
	leaf guarded -O0 -mno-omit-leaf-frame-pointer -pg -mfentry
	for program in frameless framed guarded; do
		trace -g -e "uprobe:./$program:leaf" -- ./$program
		under leaf 3 '["leaf middle main",50]'
	done
}

@test "a stripped Go program has names, probes and whole stacks" {
	need_root
	need_program go
	local how builds=('' '-ldflags=-s -w')
	[[ -z ${THOROUGH:-} ]] || builds+=('-ldflags=-s -w -linkmode=external')
	for how in "${builds[@]}"; do
		for mode in exe ${THOROUGH:+pie}; do
			GOCACHE=$ROOT/build/go-cache go build -buildmode="$mode" ${how:+"$how"} -o app "$ROOT/tests/symbols/leaf.go"
			trace -g -e page-faults:u -- ./app
			under main.leaf 4 '["main.leaf main.middle main.main runtime.main",50]'
			trace --call-graph dwarf -e page-faults:u -- ./app
			under main.leaf 4 '["main.leaf main.middle main.main runtime.main",50]'
			trace stat -e uprobe:./app:main.leaf --fields value -- ./app
			equal "$(<out)" '{"value":50}'
		done
	done
}

@test "a stack from code that perf inject --jit has put in files reaches _start, or is marked as cut" {
	need_root
	need_program perf
	need_program node
	export HOME=$PWD
	unshare -m perf record -q -N -k mono -e cpu-clock:u -F 299 --call-graph dwarf -o raw.data \
		node --perf-prof -e 'function hot(n) { return n ? hot(n - 1) + hot(n - 1) : 1 }; hot(25)'
	unshare -m perf inject --jit -i raw.data -o jit.data
	trace decode -q --unwind jit.data
	results 'samples | map(select((.symbol.dso | test("jitted-")) and (.frames_cut | not)) | .frames[-1].name) | unique' \
		'["_start"]'
}

@test "a debug file in debuginfod's local cache names a stripped program" {
	leaf app -Wl,--build-id
	local cache
	cache=.cache/debuginfod_client/$(readelf -n app | sed -n 's/.*Build ID: //p')
	mkdir -p "$cache"
	objcopy --only-keep-debug app "$cache/debuginfo"
	strip app
	trace -g -e page-faults:u -- ./app
	under leaf 1 '[0]'
	HOME=$PWD trace -g -e page-faults:u -- ./app
	under leaf 3 '["leaf middle main",50]'
}

@test "split DWARF gives inlined functions, and a warning once its .dwo file has gone" {
	leaf app -gsplit-dwarf
	trace -g --lines -e page-faults:u -- ./app
	under leaf 3 '["store leaf middle",50]'
	[[ $(<err) != *.dwo* ]]
	rm ./*.dwo
	trace -g --lines -e page-faults:u -- ./app
	contains "$(<err)" "inlined functions of $PWD/app are not shown" ".dwo"
}

@test "a program without a build id that was overwritten after the recording gives no names" {
	leaf app -Wl,--build-id=none
	leaf other -Wl,--build-id=none -Dleaf=impostor
	trace -e page-faults:u -g --format perf.data -o faults.data -- ./app
	trace decode --symbols faults.data
	under leaf 1 '["leaf",50]'
	sleep 0.02 # a file's times move in ticks
	cp -p other app
	trace decode --symbols faults.data
	results "samples | map(select(.symbol.dso == \"$PWD/app\").symbol.name) | unique" '[null]'
	contains "$(<err)" "app has changed since it was recorded"
}

@test "a sparse debug file of 1 TB is passed over" {
	leaf app -Wl,--build-id=none
	objcopy --only-keep-debug app app.debug
	objcopy --strip-all --add-gnu-debuglink=app.debug app
	trace -g -e page-faults:u -- ./app
	under leaf 1 '["leaf",50]'
	truncate -s 1T app.debug
	timeout -s KILL 20 perf2json -g -e page-faults:u -- ./app >out
	results "samples | map(select(.symbol.dso == \"$PWD/app\").symbol.name) | unique" '[null]'
}

# generated PREPARATION [WRAPPER...]: the name of a fault in generated code, to ./out. The shell text
# PREPARATION is given the process's map as $1.
generated() {
	rm -f ready go
	background "${@:2}" ./stage ready:ready await:go unlisted:never await:end
	local pid=$!
	wait_for test -e ready
	echo '1000 7fffffff0000 listed' >"/tmp/perf-$pid.map"
	sh -c "$1" sh "/tmp/perf-$pid.map"
	start --symbols -e page-faults:u -p $pid
	touch go
	wait_for grep -q '"addr":"0x00002000' out
	kill $pid
	finish
	rm "/tmp/perf-$pid.map"
	results 'samples | map(select(.addr | startswith("0x00002000")).symbol.name)' "[$NAME]"
}

@test "a JIT map is taken only from root or the task's owner, and only up to 1 GiB" {
	need_root
	cc -o stage "$ROOT/tests/symbols/stage.c" -ldl
	as_user true
	NAME='"listed"' generated true
	NAME='"listed"' generated 'chown 65534 "$1"' setpriv --reuid=65534
	NAME=null generated 'chown 65534 "$1"'
	contains "$(<err)" "is not read: it belongs to user 65534" chown
	NAME=null generated 'truncate -s 1T "$1"'
	contains "$(<err)" "is not read: it is larger than 1 GiB"
}
