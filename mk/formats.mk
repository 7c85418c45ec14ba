# Other people's readers of perf2json's output, for tests/formats.bats. Debian has none of them.
#
#   make readers      installs DuckDB from conda-forge and speedscope from npm, under build/
#   make test-spark   installs Spark too, which takes over 1 GB, and runs its recipe of docs/formats.md

READERS := build/readers
CONDA ?= micromamba

PACKAGES_test += time
PACKAGES_readers = $(if $(shell command -v npm),,npm)
PACKAGES_test-spark = bats $(if $(shell command -v java),,default-jre-headless)

.PHONY: readers test-spark

readers: $(READERS)/duckdb/bin/duckdb $(READERS)/node_modules/speedscope/package.json

# $(call conda_create,DIRECTORY,PACKAGE)
conda_create = command -v $(CONDA) >/dev/null || \
	{ echo "$(2) needs micromamba; or set CONDA to conda or mamba" >&2; exit 1; }; \
	$(CONDA) create -q -y -p "$(CURDIR)/$(READERS)/$(1)" -c conda-forge $(2)

$(READERS)/duckdb/bin/duckdb:
	@$(call conda_create,duckdb,duckdb-cli)

$(READERS)/spark/bin/spark-sql:
	@$(call conda_create,spark,pyspark)

# The version is fixed, since tests/formats/speedscope.js reaches into the bundle.
$(READERS)/node_modules/speedscope/package.json:
	@npm install --silent --no-audit --no-fund --ignore-scripts --prefix $(READERS) speedscope@1.25.0

test-spark: all $(READERS)/spark/bin/spark-sql
	bats tests/formats/spark.bats
