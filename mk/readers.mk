# Other people's readers of perf2json's output, for the tests. Debian 12 has none of them.
#
#   make readers      installs DuckDB and jq 1.8 from conda-forge and speedscope from npm, under build/
#   make test-spark   installs Spark too, which takes over 1 GB, and runs its recipe in the cookbook

SPEEDSCOPE := build/npm/node_modules/speedscope/package.json

.PHONY: readers test-spark

readers: $(CONDA_ROOT)/duckdb/bin/duckdb $(CONDA_ROOT)/jq/bin/jq $(SPEEDSCOPE)

$(CONDA_ROOT)/duckdb/bin/duckdb:
	$(call conda_create,duckdb,duckdb-cli)

$(CONDA_ROOT)/jq/bin/jq:
	$(call conda_create,jq,jq=1.8)

$(CONDA_ROOT)/spark/bin/spark-sql:
	$(call conda_create,spark,pyspark)

# The version is fixed, since tests/output/speedscope.js reaches into the bundle.
$(SPEEDSCOPE):
	echo Installing speedscope
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix build/npm speedscope@1.25.0

test-spark: all $(CONDA_ROOT)/spark/bin/spark-sql
	bats tests/output/spark.bats
