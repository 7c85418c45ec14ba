#!/usr/bin/env bash
# Holds the source to the layers of docs/architecture.md. Fails on:
#
#   - an include that points up the layers;
#   - a circle of includes between the folders of one layer;
#   - a path under /proc or /sys that is built outside lib/host and workload/.
#
#   mk/layers.sh FILE...
set -euo pipefail

# From the top down. A module at the top of the tree counts as part of the folder that it heads.
layers='
cmd
lib/check lib/inspect lib/diff
lib/guest
lib/run
lib/capture lib/script lib/replay
lib/live
lib/pipeline
lib/syscall
lib/pair lib/where
lib/output lib/output/json lib/output/text lib/output/table lib/output/folded lib/output/chrome lib/output/calls
lib/select
lib/perfdata
lib/stream
lib/diagnose
lib/plan
lib/request
lib/event
lib/probe
lib/filter
lib/symbols
lib/unwind
lib/elf
lib/process
lib/host
lib/record
lib/trace lib/btf
lib/abi
workload
lib/json lib/base'
top_modules='perf2json=cmd ring=lib/live decode=lib/record request=lib/request attr_parse=lib/request options=lib/request'

awk -v layers="$layers" -v top_modules="$top_modules" '
	function folder(path) {
		if (!sub(/\/[^\/]*$/, "", path)) sub(/\.[ch]$/, "", path)
		return path in folder_of ? folder_of[path] : path
	}
	function complain(what) { print FILENAME ":" FNR ": " what; failed = 1 }

	# Searches depth first from the last folder on trail[], and reports each include that leads back.
	function find_circles(steps,    from, to, count, targets, i, at, circle) {
		from = trail[steps]
		position[from] = steps
		count = split(includes[from], targets, " ")
		for (i = 1; i <= count; i++) {
			to = targets[i]
			if (!(to in position)) {
				trail[steps + 1] = to
				find_circles(steps + 1)
			} else if (position[to]) {
				circle = "a circle of includes:"
				for (at = position[to]; at <= steps; at++)
					circle = circle "\n\t" example[trail[at], at < steps ? trail[at + 1] : to]
				print circle
				failed = 1
			}
		}
		position[from] = 0
	}

	BEGIN {
		for (n = split(layers, rows, "\n"); n; n--)
			for (m = split(rows[n], names, " "); m; m--) depth[names[m]] = n
		for (n = split(top_modules, names, "[ =]"); n; n -= 2) folder_of[names[n - 1]] = names[n]
	}
	FNR == 1 && !((own = folder(FILENAME)) in depth) { complain(own " is in no layer") }
	/^#include "/ && own in depth {
		split($0, parts, "\"")
		other = folder(parts[2])
		if (!(other in depth) || depth[other] < depth[own])
			complain(own " may not include " parts[2] ", which is above it")
		else if (other != own && depth[other] == depth[own] && !((own, other) in example)) {
			example[own, other] = FILENAME ":" FNR ": " own " includes " parts[2]
			includes[own] = includes[own] " " other
		}
	}

	# A string with a space in it is a message. PROCFS and the like are the roots that lib/host defines.
	own != "lib/host" && own != "workload" && !/^[ \t]*\/?\*/ &&
	/"\/(proc|sys)(\/[^" ]*)?"|(PROCFS|SYSFS|CPUS_ROOT|PMU_ROOT) "[^" ]*"/ {
		complain("only lib/host may build a path under /proc or /sys")
	}
	END {
		for (trail_start in depth)
			if (!(trail_start in position)) {
				trail[1] = trail_start
				find_circles(1)
			}
		exit failed
	}' "$@"
