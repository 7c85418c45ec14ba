#!/usr/bin/env bats
# Runs the code blocks of docs/cookbook.md themselves, and checks their answers.

load helpers

COOKBOOK=$ROOT/docs/cookbook.md
PATH=$PATH:/usr/share/perl5/Devel/NYTProf

# block HEADING [N]: the Nth sh block under the heading that holds these words.
block() {
	awk -v heading="$1" -v wanted="${2:-1}" '
		/^```/ { inside = !inside; printing = $0 == "```sh" && here && ++count == wanted; next }
		!inside && /^#/ { here = index($0, heading) }
		printing { print; found = 1 }
		END { exit !found }' "$COOKBOOK"
}

# recipe HEADING [N]: runs that block, through $RUNNER if it is set, with its output in ./out.
recipe() {
	block "$@" >recipe.sh
	${RUNNER:-} bash -eu recipe.sh >out
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD
	ln -s "$ROOT/samples" samples
	# Some recipes run as another user.
	umask 0
}

@test "every block of the cookbook is run by a test" {
	equal "$(grep -c '^```sh$' "$COOKBOOK")" \
		"$(grep -oE '(recipe|block) "[^"]+"( [0-9])?' "$BATS_TEST_FILENAME" | grep -v '[[$]' | sort -u | wc -l)"
}

@test "the slowest system calls" {
	need_root
	recipe "are slowest"
	equal "$(grep -E '^(lseek|clock_nanosleep)' out | awk '{ print $1, $2 }' | sort | xargs)" "clock_nanosleep 20 lseek 1000"
	recipe "are slowest" 2
	query out 'map(select(.["entry.names.id"] == "clock_nanosleep").duration >= 6e7)' '[true]'
	query out 'all(.duration >= 5e7)' true
}

# It watches every task's wakeups, so it runs in the guests.
@test "the guests run the recipe for run-queue latency" {
	grep -qF "$(block "wait for a CPU")" "$ROOT/tests/kernels/machine/pairs.bash"
}

@test "flame graphs show the workload's functions, on a CPU and off it" {
	need_program flamegraph.pl
	recipe "Flame graphs"
	contains "$(<cpu.svg)" "<svg" "<title>_start (" "<title>workload_inner (" "<title>step_touch (" "</svg>"
	need_root
	recipe "Flame graphs" 2
	contains "$(<offcpu.svg)" "<title>step_naps ("
	grep -qE '<title>step_sleep \([0-9]{2,3},[0-9]{3},[0-9]{3} ns' offcpu.svg
}

@test "counts for each second, as CSV" {
	recipe "each second"
	equal "$(cut -d , -f 2 out | head -n 5 | xargs)" "event task-clock page-faults task-clock page-faults"
	faults=$(awk -F , '$2 == "page-faults" { sum += $3 } END { print sum }' out)
	((faults >= 1000 && faults < 1500)) || fail "$faults faults for 1000 pages"
}

@test "perf reports on an exact attr" {
	need_program perf
	recipe "perf report"
	grep -qE '^ +9[0-9.]+% +\[\.\] step_touch' out || fail "$(<out)"
}

@test "the writers of a variable, without root" {
	((EUID != 0)) || need_paranoid_2
	RUNNER=as_user recipe "Who writes"
	equal "$(sed 's/;.*;/ /' out)" $'starter step_write 2\nworker step_write 15'
}

@test "the mappings of a command and of a running process, without root" {
	((EUID != 0)) || need_paranoid_2
	RUNNER=as_user recipe "map what"
	equal "$(awk '$5 ~ /\/true$/ && $4 == "r-x"' out | wc -l)" 1
	equal "$(awk '$5 == "[stack]" { print $4 }' out | sort -u)" rw-

	background perf2json-workload map 3 map-data 2 ready started await never
	export pid=$!
	wait_for test -e started
	recipe "map what" 2
	while read -r range permissions _ _ _ path; do
		[[ $path == /* ]] || continue
		printf '%s\t0x%016x\t%d\t%s\n' "$pid" "0x${range%-*}" "$((0x${range#*-} - 0x${range%-*}))" \
			"${permissions:0:3}"
	done <"/proc/$pid/maps" >expected
	[[ -s expected ]]
	equal "$(awk '$5 ~ /^\/[^\/]/' out | cut -f 1-4)" "$(<expected)"
}

@test "layouts that changed between two kernels" {
	need_root
	recipe "tracepoint layouts"
	mv "$(uname -r).jsonl" new.jsonl
	jq -c 'if .event == "sched:sched_switch" then .event = "sched:gone"
	       elif .event == "syscalls:sys_exit_close" then .fields[-1] += {type: "int", size: 4}
	       else . end' new.jsonl >old.jsonl
	recipe "tracepoint layouts" 2
	equal "$(<out)" "removed sched:gone
added sched:sched_switch
changed syscalls:sys_exit_close
  - ret: int, size 4, offset 16
  + ret: long, size 8, offset 16"
}

@test "statistics over several runs" {
	recipe "from run to run"
	query out 'map([.event, .runs])' '[["context-switches",10],["page-faults",10],["task-clock",10]]'
	query out '.[1] | .min >= 1000 and .min <= .mean and .mean <= .max and .max < 1500' true
	query runs.jsonl 'map(.tags.run) | unique | length' 10
	expected=$(jq 'select(.event == "page-faults").record.value' runs.jsonl |
		awk '{ sum += $1; squares += $1 * $1 } END { print sqrt((squares - sum * sum / NR) / (NR - 1)) }')
	query out ".[1].stddev - $expected | fabs < 0.051" true
}

@test "system calls without root, from a saved tracefs" {
	need_root
	need_paranoid_2
	recipe "without root"
	RUNNER=as_user recipe "without root" 2
	query out 'map([.[]])' '[[0,"EBADF"],[1,"EBADF"]]'
}

@test "many hosts, by tag and SQL" {
	need_root
	need_program sqlite3
	# Every host is this machine.
	mkdir bin
	printf '#!/bin/sh\nshift\nexec sh -c "$*"\n' >bin/ssh
	chmod +x bin/ssh
	PATH=$PWD/bin:$PATH recipe "many hosts"
	equal "$(tail -n +3 out | xargs)" "db1 lseek EBADF 100 web1 lseek EBADF 100 web2 lseek EBADF 100"
}
