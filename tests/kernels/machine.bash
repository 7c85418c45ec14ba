# shellcheck shell=bash disable=SC2034 # the tests use the variables
# machine.bash PREFIX FILE...: runs the functions of machine/ whose names have that
# prefix. They change the machine, and so run only in a guest.
#
# Each test_* function of machine/NAME.bash is one test point, titled by its name. It runs as root
# under set -e, in an empty directory, with address randomisation off, since that slows emulation.
# Afterwards its process group is killed, and the sysctls, CPUs, mounts and cgroups are put back, as
# are the probes of a tracefs that it leaves mounted. A pristine_test_* runs first, before any cgroup
# controller is enabled, and a lockdown_test_* last, with lockdown at confidentiality.
#
# A file may set:
#   GUESTS    the guests that run it, oldest first; "5.10 6.12 7.3" by default. Under
#             `make test-kernels GUESTS=all`, so does every series after the first.
#   PROGRAMS  more for the guest's /bin: a name on PATH, a path in the checkout, or a C file there to
#             compile. A JSON file goes into /tmp, and a .sh script runs on the host to fill /tmp,
#             with the guest's compiler in $CC.

[[ $(</proc/cmdline) == *rdinit=/run/perf2json/init* ]] || {
	echo "$0: this runs only inside a guest of tests/kernels/run" >&2
	exit 2
}

PREFIX=$1
SYSCTL=/proc/sys/kernel
CPUS=/sys/devices/system/cpu
LSEEK=syscalls:sys_enter_lseek
SAMPLES='map(select(.type == "PERF_RECORD_SAMPLE").sample)'
SKIPPED=77
TEST_SECONDS=180
SLOW_SECONDS=10

# HELPERS FOR THE TESTS

equal() {
	[[ $1 == "$2" ]] || ! printf '%s\n' "expected: $2" "     got: $1"
}

# contains TEXT PART...
contains() {
	local part
	for part in "${@:2}"; do
		[[ $1 == *"$part"* ]] || ! printf '%s\n' "expected to find: $part" "in: $1" || return
	done
}

# query FILTER EXPECTED: on the lines in the file "out". Here jq 1.6 takes half a second to start,
# so this prefers the jq 1.8 in /opt.
query() {
	equal "$(PATH=/opt/bin:$PATH jq -cs "$1" out)" "$2"
}

skip() {
	echo "$1"
	exit $SKIPPED
}

# need_kernel VERSION
need_kernel() {
	printf '%s\n' "$1" "$(<$SYSCTL/osrelease)" | sort -cV 2>/dev/null || skip "needs Linux $1"
}

as_nobody() {
	setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

# offline CPU..., online CPU...
offline() {
	local cpu
	for cpu; do echo 0 >"$CPUS/cpu$cpu/online"; done
}

online() {
	local cpu
	for cpu; do echo 1 >"$CPUS/cpu$cpu/online"; done
}

# trace_exits STATUS ARG...: perf2json, with stdout in "out" and stderr in "err".
trace_exits() {
	local status=0
	perf2json "${@:2}" >out 2>err || status=$?
	equal "status $status" "status $1"
}

trace() {
	trace_exits 0 "$@"
}

# start ARG...: the same under --meta and in the background, until its events are live.
start() {
	: >out
	perf2json --meta "$@" >out 2>err <&0 &
	tracer=$!
	until [[ -s out ]]; do
		kill -0 $tracer
		sleep 0.1
	done
}

# stop [STATUS]
stop() {
	local status=0
	kill -TERM "$tracer"
	wait "$tracer" || status=$?
	equal "status $status" "status ${1:-0}"
}

# UNDOING WHAT A TEST DID

# The sample rate can be set only while perf_cpu_time_max_percent is between 1 and 99.
SETTINGS=("$SYSCTL"/{perf_cpu_time_max_percent,perf_event_*,kptr_restrict,perf_user_access,randomize_va_space})
declare -A usual
for file in "${SETTINGS[@]}"; do
	[[ ! -e $file ]] || read -r "usual[$file]" <"$file"
done
mapfile -t usual_mounts </proc/mounts

restore_settings() {
	local file value
	for file in "${SETTINGS[@]}"; do
		read -r value <"$file" || continue
		[[ $value == "${usual[$file]}" ]] || echo "${usual[$file]}" >"$file"
	done
	for file in "$CPUS"/cpu[1-9]*/online; do
		[[ ! -e $file ]] || echo 1 >"$file"
	done
}

restore_mounts() {
	local mounts i point type
	mapfile -t mounts </proc/mounts
	for ((i = ${#mounts[@]} - 1; i >= ${#usual_mounts[@]}; i--)); do
		read -r _ point type _ <<<"${mounts[i]}"
		[[ $type != tracefs ]] || : >"$point/dynamic_events"
		umount -l "$point"
	done
}

restore_cgroups() {
	local cgroups=(/sys/fs/cgroup/*/)
	[[ ! -d ${cgroups[0]} ]] || find "${cgroups[@]}" -depth -type d -exec rmdir {} +
	[[ $PREFIX != test_ ]] || echo +pids >/sys/fs/cgroup/cgroup.subtree_control
}

# RUNNING THE TESTS

# run_test FILE FUNCTION: job control gives the test a process group, which ends with it.
run_test() {
	local title=${2#*test_} place=/tmp/${1##*/}.$2 began=$SECONDS test watchdog status
	mkdir -m 777 "$place"
	echo "<1>perf2json runs: ${1##*/}: $2" >/dev/kmsg
	set -m
	(
		set +m -e
		cd "$place"
		# shellcheck source=/dev/null
		source "$1"
		"$2"
	) >/tmp/log 2>&1 &
	test=$!
	{ sleep $TEST_SECONDS && echo "it took more than $TEST_SECONDS s" >>/tmp/log && kill -KILL -- -$test; } &
	watchdog=$!
	set +m
	disown $watchdog
	wait $test
	status=$?
	kill -KILL -- -$test -$watchdog 2>/dev/null
	case $status in
	0) echo "ok - ${title//_/ }" ;;
	"$SKIPPED") echo "ok - ${title//_/ } # SKIP $(</tmp/log)" ;;
	*)
		echo "not ok - ${title//_/ }"
		cat /tmp/log "$place/err" 2>/dev/null | sed 's/^/# /'
		;;
	esac
	((SECONDS - began < SLOW_SECONDS)) || echo "# that took $((SECONDS - began)) s"
	{ restore_settings && restore_mounts && restore_cgroups; } 2>/dev/null
}

for script in "${@:2}"; do
	# shellcheck source=/dev/null
	names=$(source "$script" && { compgen -A function "$PREFIX" || true; }) ||
		echo "not ok - ${script##*/} can be read"
	for name in $names; do
		if [[ $PREFIX == lockdown_* && ! -e /sys/kernel/security/lockdown ]]; then
			echo "ok - ${name//_/ } # SKIP needs SECURITY_LOCKDOWN_LSM"
		else
			run_test "$script" "$name"
		fi
	done
done
