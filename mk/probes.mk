# What the tests and the benchmark of probes need.

PACKAGES_test += clang g++ lld systemtap-sdt-dev
PACKAGES_bench += bpftrace
