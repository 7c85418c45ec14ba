# The checks on other kernels, under QEMU. KERNEL names a bzImage, and CHECKS
# the checks to run in place of the whole suite. docs/kernels.md has the rest.

.PHONY: test-kernels

test-kernels: all
	@tests/kernels/run $(addprefix -k ,$(KERNEL)) $(CHECKS)
