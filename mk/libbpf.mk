# libbpf reads the kernel's types (BTF); no BPF program is loaded. `make WITHOUT=libbpf` leaves it out.

ifeq ($(filter libbpf,$(WITHOUT)),)
LIBS := -lbpf $(LIBS)
BUILD_PACKAGES += libbpf-dev
else
BASE_FLAGS += -DWITHOUT_LIBBPF
endif
