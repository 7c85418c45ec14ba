# The benchmarks of docs/performance.md. They need root and jq.

# One or more builds of perf, of which the newest is the peer.
PERF ?= perf
SAMPLY ?= $(CONDA_ROOT)/samply/bin/samply

BENCHES ?= $(filter-out lib,$(basename $(notdir $(wildcard bench/*.sh))))

.PHONY: bench bench-programs

bench-programs: all $(BUILD)/bench-measure

$(BUILD)/bench-measure: bench/measure.c $(COMPILE_SETTINGS) $(LINK_SETTINGS)
	$(COMPILE) $(LDFLAGS) -o $@ $<

$(CONDA_ROOT)/samply/bin/samply:
	$(call conda_create,samply,samply=0.13)

bench: export PERF := $(PERF)
bench: export SAMPLY := $(abspath $(SAMPLY))
bench: bench-programs $(if $(filter unwind,$(BENCHES)),$(SAMPLY))
	@echo '| Measure | perf2json | Peer | Target | |'
	@echo '|---|--:|--:|---|---|'
	@for name in $(BENCHES); do bash bench/$$name.sh || exit; done
