# The test suites, the programs that they run, and the sweep.

UNITS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/unit/*.c))
PRELOADS := $(BUILD)/tests/preload.so $(BUILD)/tests/pmu_mock.so
BUSY := $(BUILD)/perf2json-busy

# libtraceevent is the oracle for format files.
LIBS_formats := -ltraceevent

.PHONY: test test-debian test-programs asan-programs tsan-programs test-stand-ins sweep

test:
	$(MAKE) $(JOBS) VARIANT=release all test-programs
	tests/run-passes $(PASSES)

# tests/run-passes makes these two goals while its first passes run.
asan-programs:
	$(MAKE) $(JOBS) VARIANT=asan test-programs

tsan-programs:
	$(MAKE) $(JOBS) VARIANT=tsan build/tsan/perf2json build/tsan/perf2json-workload \
		$(patsubst %.c,build/tsan/%,$(wildcard tests/stream/unit/*.c tests/process/unit/*.c))

# The sanitizers add megabytes of pointers, which a PIE would relocate at each of thousands of starts.
build/asan/perf2json: private FLAGS_asan += -no-pie

# Finds the tests that pass even when perf2json does nothing.
test-stand-ins: test-programs
	tests/run-passes killed silent

# Real builds on the oldest Debian that is supported, and on the newest. Needs root.
DEBIAN_SUITES ?= bullseye sid

test-debian:
	for suite in $(DEBIAN_SUITES); do tests/packaging/on-debian $$suite build/roots/$$suite || exit; done

# Every tracepoint of the running kernel, opened on a busy program. Needs root.
SWEEP_EVENTS ?= *:*

sweep: $(BUILD)/perf2json $(BUSY)
	PATH="$(CURDIR)/$(BUILD):$$PATH" tests/sweep/run '$(SWEEP_EVENTS)'

test-programs: $(BUILD)/perf2json $(WORKLOAD) $(UNITS) $(PRELOADS) $(BUSY) $(BUILD)/docs-tables

$(UNITS): $(BUILD)/%: %.c $(ARCHIVE)
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP $(LDFLAGS) -o $@ $< $(ARCHIVE) $(LIBS) $(LIBS_$(@F)) $(LDLIBS)

$(PRELOADS): $(BUILD)/tests/%.so: tests/programs/%.c $(COMPILE_SETTINGS)
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CFLAGS) -shared -fPIC -o $@ $< -ldl

$(BUSY): tests/sweep/busy.c $(COMPILE_SETTINGS) $(LINK_SETTINGS)
	$(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

-include $(UNITS:=.d)
