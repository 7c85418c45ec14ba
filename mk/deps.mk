# `make deps` installs Debian's packages for the other goals on its command line,
# or for the build alone if there are none. Without apt, it prints mk/packages.txt.

BUILD_PACKAGES := gcc libc6-dev pkg-config $(LIBRARY_PACKAGES) jq
PACKAGES_test := golang-go bats valgrind linux-perf python3 python3-jsonschema libtraceevent-dev \
	systemtap-sdt-dev libc6-dbg binutils bsdutils procps perl libdevel-nytprof-perl \
	man-db zsh bash-completion git dpkg-dev gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
	qemu-system-x86 busybox-static time strace clang g++ lld \
	gfortran rustc gojq
PACKAGES_coverage := $(PACKAGES_test) gcovr
PACKAGES_test-stand-ins := $(PACKAGES_test)
PACKAGES_test-debian := debootstrap
PACKAGES_deb := dpkg-dev
PACKAGES_bench := linux-perf bpftrace
PACKAGES_fuzz := clang libclang-rt-dev
PACKAGES_lint := clang clang-format clang-tidy shellcheck musl-dev libtraceevent-dev systemtap-sdt-dev
PACKAGES_readers = $(if $(shell command -v npm),,npm)
PACKAGES_test-spark = bats $(if $(shell command -v java),,default-jre-headless)
PACKAGES_test-kernels := qemu-system-x86 qemu-system-arm busybox-static binutils clang \
	gcc-aarch64-linux-gnu libc6-dev-arm64-cross
PACKAGES_kernel-coverage := qemu-system-x86 busybox-static python3 linux-source-6.12 xz-utils bc bison flex libelf-dev
PACKAGES_kernel-faults := $(PACKAGES_kernel-coverage)

DEPS_FOR ?= $(or $(filter-out deps,$(MAKECMDGOALS)),all)
PACKAGES = $(sort $(BUILD_PACKAGES) $(foreach goal,$(DEPS_FOR),$(PACKAGES_$(goal))))
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive

# apt's errors go to stderr, and so are still shown.
APT_LOG = $(if $(filter 1,$(V)),,>/dev/null)

.PHONY: deps demo

deps:
	@command -v apt-get >/dev/null || { cat mk/packages.txt >&2; exit 1; }
	@missing=$$(for name in $(PACKAGES); do \
		dpkg-query -Wf '$${db:Status-Status}\n' $$name 2>/dev/null | grep -qx installed || echo $$name; \
	done); \
	[ "$$missing" ] || exit 0; \
	$(AS_ROOT) apt-get update -q $(APT_LOG) || exit; \
	for name in $(OPTIONAL_LIBRARIES); do \
		echo "$$missing" | grep -qx $$name-dev && [ -z "$$(apt-cache madison $$name-dev)" ] || continue; \
		echo "apt has no $$name-dev, so give make WITHOUT=$$name" >&2; \
		missing=$$(echo "$$missing" | grep -vx $$name-dev); \
	done; \
	[ "$$missing" ] || exit 0; \
	echo Installing $$missing; \
	$(AS_ROOT) apt-get install -qy --no-install-recommends $$missing $(APT_LOG)

# Under -j, nothing may start before the packages are there.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

demo:
	$(MAKE) $(JOBS) all
	mk/demo.sh
