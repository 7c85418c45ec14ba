# The sweep: every tracepoint of the running kernel, opened on a busy program. Needs root.

SWEEP_EVENTS ?= *:*

.PHONY: sweep

build/release/perf2json-busy: tests/sweep/busy.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $<

test-programs: build/release/perf2json-busy

sweep: $(BUILD)/perf2json build/release/perf2json-busy
	PATH="$(CURDIR)/$(BUILD):$(CURDIR)/build/release:$$PATH" tests/sweep/run '$(SWEEP_EVENTS)'

# libtraceevent is the oracle for format files.
LIBS_formats := -ltraceevent
