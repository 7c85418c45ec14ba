# libdw reads unwind tables, source lines and parameters. `make WITHOUT=libdw` leaves them out.
# liblzma unpacks the symbols in .gnu_debugdata.

ifeq ($(filter libdw,$(WITHOUT)),)
LIBS := -ldw $(LIBS)
BUILD_PACKAGES += libdw-dev
else
BASE_FLAGS += -DWITHOUT_LIBDW
endif

LIBS += -llzma
BUILD_PACKAGES += liblzma-dev
