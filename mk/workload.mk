# The workload that tests and checks trace. Every variant has one, without its own flags: a
# sanitizer would add system calls, faults and mappings of its own.

WORKLOAD := $(BUILD)/perf2json-workload
WORKLOAD_FLAGS := -fno-omit-frame-pointer -fno-optimize-sibling-calls

$(WORKLOAD): $(wildcard workload/*.[ch]) $(COMPILE_SETTINGS) $(LINK_SETTINGS)
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(filter-out -fsanitize% -s,$(CPPFLAGS) $(CFLAGS) $(LDFLAGS)) \
		$(WORKLOAD_FLAGS) -fPIE -pie -pthread -Wl,-z,now -o $@ $(filter %.c,$^)

# A script's runner is measured too, so the same holds for the code that it runs between steps.
# Binding every symbol at the start spares it the faults of a function's first call.
RUNNER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter workload/% lib/script/runner%,$(SOURCES)))
$(RUNNER_OBJECTS): FLAGS_$(VARIANT) := $(WORKLOAD_FLAGS)
LIBS += -Wl,-z,now
