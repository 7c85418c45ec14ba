#!/usr/bin/env bash
# Fails on an include that points up the layers of docs/architecture.md.
#
#   mk/layers.sh FILE...
set -euo pipefail

# From the top down. The members of one layer may include each other.
layers='
perf2json cmd
lib/check lib/inspect
lib/run
lib/capture lib/script lib/replay
lib/live ring
lib/pipeline
lib/pair
lib/output lib/output/json lib/output/text lib/output/table lib/output/folded lib/output/chrome lib/select
lib/perfdata
lib/stream
lib/diagnose
lib/plan
lib/request request attr_parse options
lib/event lib/probe
lib/filter
lib/symbols
lib/elf lib/unwind
lib/process
lib/host
lib/record decode
lib/trace lib/btf
lib/abi
workload
lib/json lib/base'

awk -v layers="$layers" '
	function module(path) {
		if (!sub(/\/[^\/]*$/, "", path)) sub(/\.[ch]$/, "", path)
		return path
	}
	function complain(what) { print FILENAME ":" FNR ": " what; failed = 1 }
	BEGIN {
		for (n = split(layers, rows, "\n"); n; n--)
			for (m = split(rows[n], names, " "); m; m--) depth[names[m]] = n
	}
	FNR == 1 && !((own = module(FILENAME)) in depth) { complain(own " is in no layer") }
	/^#include "/ && own in depth {
		split($0, parts, "\"")
		other = module(parts[2])
		if (!(other in depth) || depth[other] < depth[own])
			complain(own " may not include " parts[2] ", which is above it")
	}
	END { exit failed }' "$@"
