#!/usr/bin/env bash
# How long the shipped checks take in a guest.
# shellcheck source=bench/lib.sh
source "$(dirname "$0")/lib.sh"

image=$("$ROOT/tests/kernels/fetch" 6.12 "$ROOT/build/kernels")
module=$("$ROOT/tests/kernels/mock_pmu/build" 6.12 "$ROOT/build/mock_pmu")

SECONDS=0
perf2json check --kernel "$image" --module "$module" "$ROOT/samples/checks" >tap
row "The shipped checks in a guest, with the mock PMU" "$SECONDS s" "$(tail -n 1 tap | cut -c 3-)" \
	"under 180 s" "$SECONDS < 180"
