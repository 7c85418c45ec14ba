#!/usr/bin/env bats
# tests/kernels/run, and the statuses that it gives to git bisect.

load ../helpers

setup_file() {
	need_program qemu-system-x86_64
	need_program busybox
	need_program cpio
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
}

need_image() {
	IMAGE=$("$ROOT/tests/kernels/fetch" 6.12 "$ROOT/build/kernels") || skip "needs Debian's kernel 6.12"
}

# check_file NAME FILTER [COMMAND...]
check_file() {
	jq -n --arg jq "$2" '{event: "dummy", command: ($ARGS.positional | .[0] //= "true"), expect: [{$jq}]}' \
		--args "${@:3}" >"$1"
}

boot() {
	"$ROOT/tests/kernels/run" -k "$IMAGE" "$@"
}

@test "a kernel that does not boot is skipped" {
	echo "not a kernel" >bzImage
	run -125 "$ROOT/tests/kernels/run" -k bzImage "$ROOT/samples/checks/exit.json"
	contains "$output" "not ok 1 - bzImage: the kernel does not boot" "0 passed, 1 failed"
}

@test "a missing kernel or check stops the bisection" {
	run -128 "$ROOT/tests/kernels/run" -k missing "$ROOT/samples/checks/exit.json"
	contains "$output" "cannot read the kernel missing"
	touch bzImage
	run -128 "$ROOT/tests/kernels/run" -k bzImage missing.json
}

@test "every operand runs, whatever its name" {
	need_image
	mkdir -p {a,b}/checks
	check_file a/checks/c.json false
	check_file b/checks/c.json true
	check_file .no-suffix false
	run -1 boot {a,b}/checks {a,b}/checks/c.json .no-suffix
	contains "$output" "2 passed, 3 failed"
}

@test "a report in the kernel's log is bad, though it sets no taint" {
	need_image
	echo 'echo "<3>WARNING: possible circular locking dependency detected" >/dev/kmsg' >script
	jq -n --rawfile script script '{event: "dummy", command: ["sh", "-c", $script], expect: [{jq: "true"}]}' >c.json
	run -1 boot c.json
	contains "$output" "circular locking" "1 passed, 1 failed"
}

@test "a command that the guest lacks stops the bisection" {
	need_image
	check_file c.json true perl
	run -128 boot c.json
	contains "$output" "cannot run perl"
}

@test "a script's tests each start from the same machine, and those under lockdown come last" {
	need_image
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
	run -1 boot t.bash
	equal "$(sed -n 's/ - [^ ]*//p' <<<"$output")" "ok 1 has no controller
not ok 2 1 changes things and fails
ok 3 2 sees none of them
ok 4 is locked"
}
