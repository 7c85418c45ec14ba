# The test suite.

UNITS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/unit/*.c))


.PHONY: test test-programs

test:
	$(MAKE) $(JOBS) VARIANT=release all test-programs
	$(MAKE) $(JOBS) VARIANT=asan test-programs
	$(MAKE) $(JOBS) VARIANT=tsan build/tsan/perf2json build/tsan/tests/stream/unit/order \
		build/tsan/tests/plan/unit/plan
	tests/run-passes $(PASSES)

test-programs: $(BUILD)/perf2json $(UNITS) build/release/tests/preload.so

build/release/tests/preload.so: tests/programs/preload.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CFLAGS) -shared -fPIC -o $@ $< -ldl

$(UNITS): $(BUILD)/%: %.c $(ARCHIVE)
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP $(LDFLAGS) -o $@ $< $(ARCHIVE) $(LIBS) $(LIBS_$(@F)) $(LDLIBS)

-include $(UNITS:=.d)
