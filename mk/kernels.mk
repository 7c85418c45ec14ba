# The checks on other kernels, under QEMU. KERNEL names a kernel of your own; GUESTS some series
# such as 6.12, or arm64, or all; and CHECKS the tests to run in place of the whole suite. ARM64_CHECKS
# does that for the arm64 guest alone. CONTRIBUTING.md has the rest.

.PHONY: test-kernels kernel-coverage kernel-faults guests arm64 sysroots

test-kernels: all
	tests/kernels/run $(addprefix -k ,$(KERNEL)) $(addprefix -g ,$(GUESTS)) \
		$(addprefix -a ,$(ARM64_CHECKS)) $(CHECKS)

# How much of the kernel's code the checks run, and how many seeded faults they catch. SEED chooses
# other faults, and FAULTS runs only those with these numbers.
MEASURED_CHECKS = $(or $(CHECKS),samples/checks tests/kernels/checks)

kernel-coverage: all
	python3 -B tests/kernels/gcov/measure.py coverage $(MEASURED_CHECKS)

kernel-faults: all
	python3 -B tests/kernels/gcov/measure.py faults $(addprefix --seed=,$(SEED)) $(addprefix --only=,$(FAULTS)) $(MEASURED_CHECKS)

# What test-kernels would otherwise download and build when it starts. It opens no event.
guests: arm64
	for series in 5.10 6.12 7.3; do tests/kernels/fetch $$series build/kernels >/dev/null || exit; done
	tests/kernels/mock_pmu/build 6.12 build/mock_pmu >/dev/null

ARM64_GOALS := build/arm64/perf2json build/arm64/perf2json-workload
ARM64_ROOT := build/sysroots/arm64
ARM64_LIBS := $(ARM64_ROOT)/usr/lib/aarch64-linux-gnu

# The programs of the arm64 guest. Optimising them would take longer than it saves there.
arm64:
	packaging/fetch-sysroots build/sysroots arm64 arm64-guest
	$(MAKE) $(JOBS) VARIANT=arm64 CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar CFLAGS='-O0 -g -Werror' \
		CPPFLAGS='-idirafter $(ARM64_ROOT)/usr/include' \
		LDFLAGS='-L$(ARM64_LIBS) -Wl,-rpath-link,$(ARM64_LIBS):$(ARM64_ROOT)/lib/aarch64-linux-gnu' \
		$(ARM64_GOALS)

# Downloads arm64 libraries and old kernel headers for tests/packaging/portable.bats, and the newest
# headers for the tests of names.
sysroots:
	packaging/fetch-sysroots build/sysroots
	tests/kernels/fetch headers build/sysroots
