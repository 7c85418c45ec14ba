# shellcheck shell=bash disable=SC2034 # the suites use the variables
# What the suites about probes share. Load it after helpers.

FUNCTION=perf2json-workload:workload_function
SOURCES=$ROOT/tests/probe

need_uprobes() {
	need_root
	need_pmu uprobe
}

need_breakpoints() {
	need_pmu breakpoint
}

# values EXPECTED: the arguments of each sample in ./out, without the fields that every probe has.
values() {
	results 'samples | map(.raw | with_entries(select(.key | test("^(common|__probe)_") | not)))' \
		"$(jq -c . <<<"$1")"
}

# refused STATUS EVENT PART...: the event stops the command from running, with these words.
refused() {
	trace_exits "$1" -e "$2" -- touch ran
	contains "$(<err)" "${@:3}"
	[[ ! -e ran ]] || fail "the command ran"
}
