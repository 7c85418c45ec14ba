#!/usr/bin/env bats
# CSV under DuckDB.

load ../helpers
load helpers

LSEEK=syscalls:sys_enter_lseek

PATH=$ROOT/build/conda/duckdb/bin:$PATH

@test "DuckDB reads CSV with its types, its empty cells and a hostile name" {
	need_root
	need_program duckdb
	perf2json -q -e $LSEEK -e syscalls:sys_exit_lseek --fields comm,offset,ret,wall --format csv -o calls.csv -- \
		perf2json-workload calls 2 name $'=a,"b"\n;\e' calls 4
	duckdb -json -c "SELECT comm, count(*) AS lines, sum(\"offset\")::INT AS offsets, sum(ret)::INT AS results,
		count_if(abs(epoch(wall) - epoch(now())) < 600)::INT AS recent FROM 'calls.csv' GROUP BY comm ORDER BY lines" >out
	query out '.[0] | map([.[]]) == [["perf2json-workl",4,1,-18,4], ["\u0027=a,\"b\"\n;\u001b",8,6,-36,8]]' true
}
