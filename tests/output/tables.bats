#!/usr/bin/env bats
# The cells of CSV and the columns of text, whatever bytes a program puts in them.

load ../helpers

LSEEK=(-e syscalls:sys_enter_lseek)
W=perf2json-workload

# rename NAME ARG...: traces a thread that takes NAME and then makes one call.
rename() {
	trace "${LSEEK[@]}" "${@:2}" -- $W name "$1" calls 1
}

# cell NAME: the text of that column in the only row of ./out, as Python's csv module reads it.
cell() {
	python3 -c 'import csv, json, sys
(row,) = csv.DictReader(open("out", newline="", encoding="utf-8"), strict=True)
print(json.dumps(row[sys.argv[1]]))' "$1"
}

@test "a text that is not UTF-8 keeps its bytes" {
	need_root
	rename $'a\xff' --fields name=comm
	query out '.[0].name_hex' '"61ff"'
}

@test "a program's text stays one cell of text in CSV" {
	need_root
	need_program python3
	rename $'a,"b"\n;\e[2J\\' --format csv --fields comm,raw,offset --tag 'x,y=1,2'
	equal "$(cell comm)" '"a,\"b\"\n;\u001b[2J\\"'
	equal "$(cell raw | jq 'fromjson.whence')" 0
	equal "$(cell tags.x,y)" '"1,2"'
	for start in = + - @ $'\t' $'\r'; do
		rename "${start}1" --format csv --fields comm
		equal "$(cell comm)" "$(jq -n --arg text "'${start}1" '$text')"
	done
}

@test "in CSV a negative number stays a number, null is empty, and a header is written once" {
	need_root
	for _ in 1 2; do
		trace -e 'syscalls:sys_*_lseek' --format csv --fields offset,ret -o log --append -- $W calls 1
	done
	equal "$(<log)" $'offset,ret\n0,\n,-9\n0,\n,-9'
}

@test "text has columns under a header, with no control byte" {
	need_root
	rename $'a b\e' --text --fields comm,offset,whence
	equal "$(<out)" $'comm       offset  whence\n"a b\\x1b"       0       0'
}
