# libpfm4 knows the names that vendors give their events. `make WITHOUT=libpfm4` leaves them out.

ifeq ($(filter libpfm4,$(WITHOUT)),)
LIBS += -lpfm
BUILD_PACKAGES += libpfm4-dev
else
BASE_FLAGS += -DWITHOUT_LIBPFM4
endif
