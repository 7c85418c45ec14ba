# libFuzzer targets: tests/fuzz/NAME.c, with seeds and past findings in tests/fuzz/NAME/.

FUZZ_TARGETS ?= $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZ_SECONDS ?= 600
FUZZ_FLAGS ?= -max_total_time=$(FUZZ_SECONDS)

.PHONY: fuzz fuzz-programs

fuzz-programs:
	$(MAKE) VARIANT=fuzz CC=clang $(FUZZ_TARGETS:%=build/fuzz/fuzz-%)

build/fuzz/fuzz-%: tests/fuzz/%.c $(ARCHIVE)
	$(COMPILE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $< $(ARCHIVE) $(LIBS)

fuzz: fuzz-programs
	for target in $(FUZZ_TARGETS); do \
		mkdir -p build/fuzz/corpus/$$target && \
		build/fuzz/fuzz-$$target -timeout=10 -artifact_prefix=build/fuzz/$$target- \
			$(FUZZ_FLAGS) build/fuzz/corpus/$$target tests/fuzz/$$target || exit; \
	done
