# The workload that tests and checks trace. It is the same in every variant: a
# sanitizer would add system calls, faults and mappings of its own.

WORKLOAD := build/release/perf2json-workload
WORKLOAD_FLAGS := -fPIE -pie -pthread -fno-omit-frame-pointer -fno-optimize-sibling-calls -Wl,-z,now

all test-programs: $(WORKLOAD)

$(WORKLOAD): $(wildcard tests/workload/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(filter-out -fsanitize% -s,$(CPPFLAGS) $(CFLAGS) $(LDFLAGS)) \
		$(WORKLOAD_FLAGS) -o $@ $(filter %.c,$^)
