#!/usr/bin/env bats
# The rules of other CPUs' drivers, with a mock of each. Every hint is followed, and must open.
# shellcheck disable=SC2030,SC2031,SC2034 # each test sets its own $PMU_MOCK, and trace reads $AS

load ../helpers

PMUS=sys/bus/event_source/devices

setup() {
	need_root
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p $PMUS/cpu/{format,events}
	for file in type=4 format/event=config:0-7 format/umask=config:8-15 events/slots=umask=4 \
		events/topdown-retiring=umask=0x80 events/mem-loads=event=0xcd,umask=1 \
		events/mem-loads-aux=event=3,umask=0x82; do
		echo "${file#*=}" >"$PMUS/cpu/${file%%=*}"
	done
	AS=mocked
}

# mocked COMMAND...: with the made-up PMU in sysfs, and the driver in $PMU_MOCK behind it.
mocked() {
	# shellcheck disable=SC2016
	ASAN_OPTIONS=verify_asan_link_order=0 unshare --mount sh -c \
		'mount --bind "$0" "/$0" && exec env "$@"' $PMUS LD_PRELOAD="$ROOT/build/release/tests/pmu_mock.so" "$@"
}

# refused "ERRNO FIELD" ARG...: sets $hint.
refused() {
	trace_exits 3 explain "${@:2}" -- true
	results '.[0].error | "\(.errno) \(.fields[0])"' "\"$1\""
	hint=$(jq -r .error.hint out)
}

opens() {
	trace explain "$@" -- true
	results '.[0].events | all(.fds > 0)' true
}

# The text between the hint's single quotes.
quoted() {
	cut -d "'" -f 2 <<<"$hint"
}

@test "Apple's PMU needs exclude_guest, and is not taken for a machine without counters" {
	export PMU_MOCK=apple
	refused "EOPNOTSUPP exclude_guest" -e cycles
	contains "$hint" cycles:H '"exclude_guest": true'
	opens -e cycles:H
	opens <<<'{"type": "hardware", "exclude_guest": true}'
	trace doctor
	results '.[0].can | map(select(.name == "hardware").ok)' '[true]'
	trace list cycles
	results 'map(.kind)' '["hardware"]'
}

@test "a topdown event must count, under slots" {
	export PMU_MOCK=intel
	refused "EINVAL group" stat -e topdown-retiring
	refused "EINVAL group" stat -e '{cycles,topdown-retiring}'
	refused "EINVAL sample_period" -e '{slots,topdown-retiring}'
	refused "EINVAL group" -e cpu/topdown-retiring/
	equal "$hint" "count the two as a group: perf2json stat -e '{cpu/slots/,cpu/topdown-retiring/}'"
	opens stat -e "$(quoted)"
}

@test "mem-loads needs mem-loads-aux before it" {
	export PMU_MOCK=intel
	attr='{"sample_type": "IP|DATA_SRC"}'
	refused "ENODATA group" <<<"{\"event\": \"mem-loads:pp\", \"attr\": $attr}"
	equal "$(quoted)" '{cpu/mem-loads-aux/,mem-loads:pp}'
	opens <<<"[{\"event\": \"cpu/mem-loads-aux/\", \"group\": \"g\"}, {\"event\": \"mem-loads:pp\", \"attr\": $attr, \"group\": \"g\"}]"
}

@test "precise_ip: AMD stops at 2, for cycles in every mode, and Intel needs a period" {
	export PMU_MOCK=amd
	refused "EOPNOTSUPP precise_ip" -e cycles:ppp
	equal "$hint" "use precise_ip 2, which is :pp"
	opens -e cycles:pp
	refused "EOPNOTSUPP precise_ip" -e cycles:uppp
	contains "$hint" "use precise_ip 2" ":u and :k"
	refused "EINVAL precise_ip" -e cycles:upp
	contains "$(<err)" "cannot leave out a CPU mode"
	refused "ENOENT precise_ip" -e instructions:p
	contains "$hint" "remove precise_ip"
	opens -e instructions:P
	PMU_MOCK=intel refused "EINVAL precise_ip" stat -e cycles:p
	contains "$(<err)" "only counts"
}

@test "a group with too many members is the group's fault" {
	export PMU_MOCK=intel
	refused "EINVAL group" stat -e '{r1,cs,r2,r3,r4,r5,r6}'
	contains "$(<err)" "r5: " "too many members" "after the first 4"
	opens stat -e '{r1,cs,r2,r3,r4},{r5,r6}'
}

@test "a branch stack: another kind of branch, another event, or none" {
	export PMU_MOCK=intel
	refused "EOPNOTSUPP branch_sample_type" -e cycles/branch_type=cond/
	contains "$hint" "use ANY"
	refused "EOPNOTSUPP sample_type" -e cpu-clock/branch_type=any/
	contains "$hint" "sample cycles"
	opens -e cycles/branch_type=any/
	PMU_MOCK=amd refused "EOPNOTSUPP sample_type" -e cycles/branch_type=any/
	contains "$hint" "use -g"
	PMU_MOCK=amd opens -g -e cycles
}

@test "the default events, :P and a weak group find what each driver takes" {
	export PMU_MOCK=apple
	opens record
	results '.[0].events | map(.name)' '["cycles:H"]'
	opens stat
	results '.[0].events | map(.name) | contains(["cycles:H", "instructions:H"])' true
	PMU_MOCK=amd opens -e cycles:P
	results '.[0].events[0].attr.precise_ip' 2
	export PMU_MOCK=intel
	opens <<<'[{"event": "mem-loads-aux", "group": "g"},
		{"event": "mem-loads:P", "group": "g", "attr": {"sample_type": "DATA_SRC"}}]'
	results '.[0].events[1].attr.precise_ip' 3
	opens stat -e '{r1,r2,r3,r4}:W,{r1,r2,r3,r4,r5}:W'
	results '.[0].events | map(select(.group)) | length' 4
}

@test "an event that the CPU has no counter for is not taken for a machine without counters" {
	export PMU_MOCK=amd
	refused "ENOENT config" stat -e bus-cycles
	contains "$(<err)" "this CPU has no counter for type 0, config 0x6"
}

@test "two events that need the same counter go in different groups" {
	export PMU_MOCK=intel
	refused "EINVAL group" stat -e '{cpu/slots/,r400}'
	contains "$(<err)" "cannot be in one group with cpu/slots/" "different groups"
	opens stat -e cpu/slots/,r400
}

@test "a PMU that serves several CPUs cannot follow a task" {
	mkdir $PMUS/uncore
	echo 4000 >$PMUS/uncore/type
	echo 0 >$PMUS/uncore/cpumask
	refused "EINVAL pid" --exact <<<'{"type": 4000}'
	contains "$(<err)" "the uncore PMU serves several CPUs at once" --all
	opens --exact --all <<<'{"type": 4000}'
}
