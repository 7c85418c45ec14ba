#!/usr/bin/env bats
# The manual agrees with the program.

load ../helpers

MAN_PAGE=$ROOT/docs/perf2json.1

# The anchors that a Markdown file's headings get.
anchors() {
	awk '/^```/ { inside = !inside } !inside && sub(/^#+ +/, "")' "$1" |
		tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

# broken_links FILE...: the relative links that lead to no file, or to no heading in it.
broken_links() {
	local page link target
	for page; do
		while read -r link; do
			target=$(dirname "$page")/${link%%#*}
			[[ $link != \#* ]] || target=$page
			if [[ ! -e $target ]] ||
				{ [[ $link == *\#* ]] && ! grep -qxF -- "${link#*#}" <<<"$(anchors "$target")"; }; then
				echo "${page#"$ROOT"/}: $link"
			fi
		done < <(awk '/^```/ { inside = !inside } !inside { gsub(/`[^`]*`/, ""); print }' "$page" |
			grep -oE '\]\([^) ]+\)' | sed 's/^](//; s/)$//' | grep -vE '^[a-z]+:')
	done
}

man_text() {
	LC_ALL=C MANWIDTH=200 man --local-file "$MAN_PAGE"
}

@test "generated tables and schemas are up to date" {
	# -o keeps make from building the programs again under the other tests.
	make -s -C "$ROOT" BUILD="$BUILD" -o "$BUILD/perf2json" -o "$BUILD/docs-tables" docs DOCS_OUT="$PWD/new"
	equal "$(cd new && echo */*)" \
		"docs/perf2json.1 docs/reference.md schemas/check.json schemas/output.json schemas/request.json"
	for file in new/*/*; do
		diff -u "$ROOT/${file#new/}" "$file" || fail "${file#new/} is stale: run make docs"
	done
}

@test "the generator replaces a stale table, and refuses broken markers" {
	printf '%s\n' before '<!-- BEGIN TABLE attr -->' stale '<!-- END TABLE -->' after | docs-tables >page
	equal "$(grep -v '^|' page | xargs)" "before <!-- BEGIN TABLE attr --> <!-- END TABLE --> after"
	contains "$(tr -d '`' <page)" '| config3 | 128 | 64 bits | 6.3 |' '| precise_ip | 40, bit 15 | 2 bits |'

	run -1 docs-tables <<<'<!-- BEGIN TABLE nothing -->'
	contains "$output" 'no table "nothing"'
	run -1 docs-tables <<<'<!-- BEGIN TABLE attr -->'
	contains "$output" "has no END TABLE"
}

@test "the man page formats without warnings" {
	need_program man
	LC_ALL=C.UTF-8 MANWIDTH=80 man --warnings=w --local-file "$MAN_PAGE" >page 2>warnings
	equal "$(<warnings)" ""
	equal "$(grep -E '^[A-Z ]+$' page | xargs)" \
		"NAME SYNOPSIS DESCRIPTION OPTIONS REQUEST TARGETS OUTPUT EXIT STATUS EXAMPLES SECURITY FILES SEE ALSO"
}

@test "the man page has every subcommand and option of --help" {
	need_program man
	perf2json --help | grep -oE '^  perf2json [a-z]+|^  (-.,|   ) --[a-z0-9-]+' | sed 's/^ *//' >wanted
	mapfile -t wanted <wanted
	((${#wanted[@]} > 30))
	contains "$(man_text)" "${wanted[@]}"
}

@test "the man page's requests and examples work" {
	need_program man
	need_root
	man_text | sed -n '/^REQUEST/,/An array/p' | grep '^           ' | jq -c . >requests
	equal "$(wc -l <requests)" 3
	while read -r request; do
		perf2json explain -- true <<<"$request" >/dev/null
	done <requests

	man_text | sed -n '/^EXAMPLES/,/^SECURITY/p' | grep '^           ' >examples.sh
	bash -euo pipefail examples.sh >out
	grep -qE '^0x[0-9a-f]{16}$' out
	contains "$(<out)" /libc.so "raw_syscalls:sys_enter" $'\nworkload_inner ' '{"entry.path":"/dev/null","duration":'
}

@test "the README's examples print what it shows" {
	need_root
	ln -s "$BUILD/perf2json" .
	awk '/^```/ { inside = $0 == "```console"; next }
		inside { is_command = sub(/^\$ /, "") || continued; continued = is_command && /\|$/
			sub(/sudo /, ""); print >(is_command ? "examples.sh" : "expected") }' "$ROOT/README.md"
	equal "$(grep -c ./perf2json examples.sh)" 3
	LC_ALL=C bash -euo pipefail examples.sh >got 2>/dev/null
	sed -Ei 's/0x[0-9a-f]{16}/ADDRESS/; s/ id [0-9]+,/ id N,/' got expected
	equal "$(<got)" "$(<expected)"
}

@test "relative links in the manual resolve" {
	printf '%s\n' '# A b?' '[1](#a-b) [2](#c) [3](gone.md) [4](https://example.org) [5](page.md#a-b)' >page.md
	equal "$(broken_links page.md | xargs)" "page.md: #c page.md: gone.md"

	grep -q '](docs/' "$ROOT/README.md"
	equal "$(broken_links "$ROOT"/*.md "$ROOT"/docs/*.md)" ""
}
