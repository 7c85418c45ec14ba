#!/bin/bash
# Builds signatures.py's C program with $CC at two levels, in ./O0 and ./O2, for a guest.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
functions=12
[[ ! ${THOROUGH:-} ]] || functions=100

for level in O0 O2; do
	mkdir "$level"
	cd "$level"
	python3 "$here/signatures.py" c 1 $functions
	"$CC" -w -Wno-psabi -g "-$level" -o signatures signatures.c
	cp "$here/signatures.jq" .
	cd ..
done
