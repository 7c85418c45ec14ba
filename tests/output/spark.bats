#!/usr/bin/env bats
# The Spark recipe of docs/cookbook.md, for make test-spark.

load ../helpers
load ../recipes

@test "Spark reads the tagged lines of several hosts as they are" {
	need_root
	trace_three_hosts
	PATH=$ROOT/build/conda/spark/bin:$PATH SPARK_LOCAL_IP=127.0.0.1 HOME=$PWD recipe "Spark"
	equal "$(xargs <out)" "db1 lseek EBADF 100 web1 lseek EBADF 100 web2 lseek EBADF 100"
}
