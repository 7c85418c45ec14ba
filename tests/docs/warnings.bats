#!/usr/bin/env bats
# No example in the manual draws a warning.

load ../helpers

# The one-line runs that trace a command, without what follows in the pipeline. Those that watch
# every CPU are run in the guests, and those that need some input are left out. Without
# THOROUGH, only those of the README and of the table in perf.md are taken.
examples() {
	local pages=("$ROOT/README.md")
	[[ ! ${THOROUGH:-} ]] || pages+=("$ROOT"/docs/*.md)
	{
		sed -n 's/^\(    \|\$ \)\{0,1\}\(perf2json .*\)/\2/p' "${pages[@]}"
		grep -o '| `perf2json [^`]*` |$' "$ROOT/docs/perf.md" | cut -d '`' -f 2
	} | sed -E 's/ +(\| [a-z]|# |>).*//' | grep -E ' (ls|true|make|\./app|sleep 0\.1|perf2json-workload [a-z0-9 ]+)$' |
		grep -vE ' (-a|--all|--kernel|--pair=runq|diff|check)\b|kprobe|kretprobe|cycles|instructions|intel_pt|:\./app|[A-Z]{4,} ' |
		grep -E ' (-e|-f samples|record|stat|--pair)' | grep -v -e --tracefs | sort -u
}

@test "no one-line example draws a warning, but for a counter that this machine lacks" {
	need_root
	need_pmu uprobe
	ln -s "$ROOT/samples" samples
	mkdir bin
	ln -s "$(type -P true)" app
	ln -s "$(type -P true)" bin/make
	mapfile -t examples < <(examples)
	((${#examples[@]} > 8))
	for example in "${examples[@]}"; do
		# All the system calls take long to open and close, and draw the same warnings as a few.
		PATH=$PWD/bin:$PATH bash -c "${example/\'syscalls:\*/\'syscalls:*read}" </dev/null >out 2>err ||
			echo "$example: $(<err)" >>faults
		if grep "perf2json: warning" err | grep -v "using the fallback" >>faults; then echo "$example" >>faults; fi
	done
	equal "$(<faults)" ""
}
