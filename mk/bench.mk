# The benchmarks of docs/performance.md. They need root, perf and jq.

BENCHES ?= $(filter-out lib,$(basename $(notdir $(wildcard bench/*.sh))))

.PHONY: bench bench-programs

bench-programs: all $(BUILD)/bench-measure

$(BUILD)/bench-measure: bench/measure.c $(COMPILE_SETTINGS) $(LINK_SETTINGS)
	$(COMPILE) $(LDFLAGS) -o $@ $<

bench: bench-programs
	@echo '| Measure | perf2json | Peer | Target | |'
	@echo '|---|--:|--:|---|---|'
	@for name in $(BENCHES); do bash bench/$$name.sh || exit; done
