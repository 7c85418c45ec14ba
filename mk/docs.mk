# `make docs` rewrites what is generated from the source: the tables of the reference and the
# man page, and the schemas. They are committed, and tests/docs/manual.bats fails when they are stale.

GENERATED_PAGES := docs/reference.md docs/perf2json.1
SCHEMAS := request output check

# Where the new files go; the test compares them with the committed ones.
DOCS_OUT ?= .

.PHONY: docs

$(BUILD)/docs-tables: docs/tables.c $(ARCHIVE)
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(LIBS) $(LDLIBS)

docs: $(BUILD)/docs-tables $(BUILD)/perf2json
	@mkdir -p '$(DOCS_OUT)/docs' '$(DOCS_OUT)/schemas'
	for page in $(GENERATED_PAGES); do \
		$(BUILD)/docs-tables <$$page >$(BUILD)/docs.new && \
		cp $(BUILD)/docs.new '$(DOCS_OUT)'/$$page || exit; \
	done
	for name in $(SCHEMAS); do \
		$(BUILD)/perf2json schema $$name >$(BUILD)/docs.new && \
		jq . $(BUILD)/docs.new >'$(DOCS_OUT)'/schemas/$$name.json || exit; \
	done
