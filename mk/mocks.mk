# The mock of other CPUs' drivers, for tests/diagnose/cpu_drivers.bats.

test-programs: build/release/tests/pmu_mock.so

build/release/tests/pmu_mock.so: tests/programs/pmu_mock.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CFLAGS) -shared -fPIC -o $@ $< -ldl
