#!/usr/bin/env bats
# --kernel with real guests, and tests/kernels/run. A boot takes seconds, so each test asks much of one.

load ../helpers

setup_file() {
	need_program qemu-system-x86_64
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	OLD=$("$ROOT/tests/kernels/fetch" 5.10 "$ROOT/build/kernels") || skip "needs Debian's kernels"
	NEW=$("$ROOT/tests/kernels/fetch" 6.12 "$ROOT/build/kernels") || skip "needs Debian's kernels"
	export OLD NEW
}

LSEEK=syscalls:sys_enter_lseek

# check_file NAME SHELL_TEXT
check_file() {
	jq -n --arg text "$2" '{title: "t", event: "dummy", command: ["sh", "-c", $text],
		expect: [{that: "it runs", jq: "true"}]}' >"$1"
}

qemu_of() {
	pgrep -P "$1" qemu-system
}

has_ended() {
	[[ ! -e /proc/$1 || $(<"/proc/$1/stat") == *") Z "* ]]
}

@test "an ordinary user runs an installed copy on a .deb, with a reproducer and its library" {
	need_program dpkg-deb
	local home
	home=$(mktemp -d /tmp/perf2json-guest.XXXXXX)
	cd "$home"
	mkdir -p bin lib package/{DEBIAN,boot} tmp data/.hidden
	cp "$BUILD"/perf2json{,-workload} bin
	cp "$NEW" package/boot/vmlinuz-test
	printf '%s\n' "Package: k" "Version: 1" "Architecture: all" "Maintainer: none" "Description: k" \
		>package/DEBIAN/control
	dpkg-deb -Znone -b package kernel.deb
	cc -shared -fPIC -o lib/libwork.so -x c - <<<'int work(int n) { return n; }'
	# shellcheck disable=SC2016
	cc -o reproducer -x c - -Llib -lwork -Wl,-rpath,'$ORIGIN/lib' \
		<<<'int work(int); int main(void) { return work(3) + work(4); }'
	echo copied >data/.hidden/file
	printf '#!/bin/sh\ncat data/.h*/file\nuname -r >&2\n./reproducer\n' >script
	chmod -R a+rwx .

	# shellcheck disable=SC2016
	run -7 --separate-stderr as_user env TMPDIR="$home/tmp" bin/perf2json --kernel kernel.deb --copy=data \
		-- ./script <<<'{"event": "uprobe:lib/libwork.so:work n=$arg1:s32", "output": "lines"}'
	cp lines "$BATS_TEST_TMPDIR/out"
	equal "$(ls -A tmp)" ""
	cd "$BATS_TEST_TMPDIR"
	rm -rf "$home"
	equal "$output" copied
	# shellcheck disable=SC2154 # run sets it
	contains "$stderr" "${NEW##*/vmlinuz-}"
	equal "$(jq -cs 'map(.sample.raw.n | values)' out)" "[3,4]"
}

@test "stdin, stdout and a recording come through byte for byte, from a built tree" {
	mkdir -p tree/arch/x86/boot
	cp "$OLD" tree/arch/x86/boot/bzImage
	head -c 100000 /dev/urandom >in

	# perf2json, which is also the guest's process 1, may owe a library to LD_LIBRARY_PATH.
	mkdir lib
	cp "$(cc -print-file-name=libjansson.so.4)" lib
	LD_LIBRARY_PATH=lib perf2json --kernel tree -f <(echo "{\"event\": \"$LSEEK\", \"filter\": \"fd > 2\"}") \
		--format perf.data -o perf.data -- sh -c 'cat; exec perf2json-workload calls 5000' <in >echoed
	cmp in echoed
	equal "$(perf2json decode perf.data | grep -c PERF_RECORD_SAMPLE)" 5000
}

@test "several kernels label their lines, and Ctrl-C ends each run properly" {
	background perf2json --kernel "$OLD" --kernel "$NEW" --meta -e $LSEEK \
		-- sh -c 'perf2json-workload calls 3; echo called; sleep 1000' >out 2>err
	local pid=$! qemus qemu
	WAIT_SECONDS=200 wait_for awk '/: called$/ { n++ } END { exit n != 2 }' err
	qemus=$(qemu_of $pid)
	kill -INT $pid
	wait $pid
	equal "$(jq -r 'select(.type == "PERF2JSON_SUMMARY").kernel' out | sort)" \
		"${OLD##*/vmlinuz-}"$'\n'"${NEW##*/vmlinuz-}"
	equal "$(jq -cs 'map(select(.sample.raw)) | group_by(.kernel) | map(length)' out)" "[3,3]"
	for qemu in $qemus; do has_ended "$qemu"; done
}

@test "QEMU dies with a perf2json that is killed" {
	background perf2json --kernel "$NEW" -e dummy -- sleep 1000
	local pid=$! qemu
	wait_for qemu_of $pid
	qemu=$(qemu_of $pid)
	kill -KILL $pid
	wait_for has_ended "$qemu"
}

@test "a warning makes a kernel bad, though every check passes, and names the check" {
	check_file a.json 'echo "<4>WARNING: possible circular locking dependency" >/dev/kmsg'
	check_file b.json true
	run -1 perf2json check --bisect --kernel "$NEW" a.json <(cat b.json)
	contains "$output" "ok 1 - t" "ok 2 - t" "Bail out!" 'the kernel warned while it ran `a.json' \
		"] WARNING: possible circular locking"
}

@test "a command that stalls after a warning does not hold back the verdict" {
	run -3 timeout 100 perf2json --kernel "$NEW" --guest-timeout 8s -e dummy -- \
		sh -c 'echo "<4>WARNING: something is wrong" >/dev/kmsg; sleep 1000'
	contains "$output" "the kernel warned while it ran" "WARNING: something is wrong"
}

@test "a crash is a failure that quotes the console, and leaves only whole lines" {
	run -3 --separate-stderr perf2json --kernel "$OLD" -e $LSEEK -- \
		sh -c 'perf2json-workload calls 3000; echo c >/proc/sysrq-trigger'
	contains "$stderr" "the kernel crashed while it ran \`perf2json -e $LSEEK" "Kernel panic"
	jq empty <<<"$output"
}

@test "a guest that stops answering has hung, and one that only sleeps has not" {
	local freeze='cd /sys/fs/cgroup; mkdir ice; echo 1 >ice/cgroup.procs; echo 1 >ice/cgroup.freeze'
	run -3 perf2json --kernel "$OLD" --guest-timeout 8s -e dummy -- \
		sh -c "sleep 9; echo '<4>awake' >/dev/kmsg; $freeze"
	contains "$output" "the kernel hung while it ran \`perf2json -e dummy -- sh" "] awake"
}

@test "a kernel that does not boot, or does not take a module, is skipped in a bisection" {
	check_file c.json true
	head -c 1000000 "$NEW" >half
	run -125 perf2json check --bisect --kernel half --guest-timeout 2s c.json
	contains "$output" "half: the kernel" "while it booted"
	run -125 perf2json check --bisect --kernel "$OLD" --module "c.json a=1" c.json
	contains "$output" "cannot load the module c.json"
}

@test "a script's tests each start from the same machine, and those under lockdown come last" {
	need_program busybox
	cat >t.bash <<-'EOF'
		lockdown_test_is_locked() { contains "$(</sys/kernel/security/lockdown)" "[confidentiality]"; }
		pristine_test_has_no_controller() { equal "$(</sys/fs/cgroup/cgroup.subtree_control)" ""; }
		test_1_changes_things_and_fails() {
			offline 1
			echo -1 >$SYSCTL/perf_event_paranoid
			mount -t tracefs tracefs /sys/kernel/tracing
			echo p:probe vfs_read >/sys/kernel/tracing/kprobe_events
			false
			true
		}
		test_2_sees_none_of_them() {
			equal "$(<$CPUS/online) $(<$SYSCTL/perf_event_paranoid) $(ls /sys/kernel/tracing)" "0-2 2 "
			mount -t tracefs tracefs /sys/kernel/tracing
			equal "$(</sys/kernel/tracing/kprobe_events)" ""
		}
	EOF
	run -1 "$ROOT/tests/kernels/run" -k "$NEW" t.bash
	equal "$(sed -n 's/ - [^ ]*//p' <<<"$output")" "ok 1 has no controller
not ok 2 1 changes things and fails
ok 3 2 sees none of them
ok 4 is locked"
}
