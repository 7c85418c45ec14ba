#!/usr/bin/env bash
# How the time of a script grows with its steps.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

# script N: N steps that make a sample, read it and check the count, over and over.
script() {
	jq -cn --argjson n "$1" '{
		attr: {config: "page-faults", exclude_kernel: true, disabled: true,
			sample_period: 1, sample_type: "ADDR"},
		steps: [range($n / 4) | {do: "enable"}, {do: "work", run: "touch 1"}, {do: "disable"},
			{do: "read", expect: {read: {value: (. + 1)}}}]}'
}

script 10000 >short.json
script 100000 >long.json
perf2json -f long.json >lines
[[ $(grep -c PERF2JSON_STEP lines) == 100000 && $(grep -c PERF_RECORD_SAMPLE lines) == 25000 ]]

short=$(median wall_seconds perf2json -f short.json)
long=$(median wall_seconds perf2json -f long.json)
row "A script of 100,000 steps" "$(calc "$long" 2) s" "$(calc "$short" 3) s, for 10,000" \
	"ten times, within a fifth: $(calc "$long / $short" 1)" "$long <= 12 * $short"

# rounds N: a repeat of N rounds, each with one sample. `touch` would keep a page for each round.
rounds() {
	jq -cn --argjson n "$1" '{
		attr: {config: "syscalls:sys_enter_lseek", disabled: true, sample_period: 1, sample_type: "RAW"},
		steps: [{do: "repeat", times: $n,
			steps: [{do: "enable"}, {do: "work", run: "calls 1"}, {do: "disable"}, {do: "read"}]}]}'
}

rounds 10000 >short.json
rounds 100000 >long.json
[[ $(perf2json -f long.json | grep -c PERF_RECORD_SAMPLE) == 100000 ]]

short=$(median wall_seconds perf2json -f short.json)
long=$(median wall_seconds perf2json -f long.json)
row "A repeat of 100,000 rounds" "$(calc "$long" 2) s" "$(calc "$short" 3) s, for 10,000" \
	"ten times, within a fifth: $(calc "$long / $short" 1)" "$long <= 12 * $short"

short=$(median peak_mib perf2json -f short.json)
long=$(median peak_mib perf2json -f long.json)
row "Its peak memory" "$(calc "$long" 1) MiB" "$(calc "$short" 1) MiB, for 10,000" \
	"level, within a fifth" "$long <= 1.2 * $short"
