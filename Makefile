# `make` builds ./perf2json. README.md and docs/architecture.md list the other targets.

VERSION := 0.1.0

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-missing-field-initializers -Wno-format-nonliteral
LIBS := -ljansson -lelf -lzstd -lz -liberty -pthread

# Each variant has its own directory, so that they never share objects.
VARIANT ?= release
BUILD := build/$(VARIANT)

# A sanitizer's report needs only the tables of lines, and those are much quicker to make.
SANITIZED_FLAGS ?= -O1 -g1
FLAGS_asan := $(SANITIZED_FLAGS) -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer
FLAGS_tsan := $(SANITIZED_FLAGS) -fsanitize=thread
FLAGS_fuzz := $(FLAGS_asan) -fsanitize=fuzzer-no-link

BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' -I. $(WARNINGS)
COMPILE = $(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(FLAGS_$(VARIANT))

SOURCES := $(sort $(wildcard *.c cmd/*.c lib/*/*.c lib/*/*/*.c) \
	$(filter-out workload/main.c,$(wildcard workload/*.c)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
ARCHIVE := $(BUILD)/libperf2json.a

JOBS = $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(shell nproc))

# Commands are shown only with V=1. In their place, $(call stage,TEXT) prints a line the first time
# that a recipe with it runs, unless make was given -s.
ifneq ($(V),1)
.SILENT:
stage = $(if $(findstring s,$(firstword -$(MAKEFLAGS)))$(findstring <$1>,$(stages)),,\
	$(info $1)$(eval stages += <$1>))
endif
MAKEFLAGS += --no-print-directory

.PHONY: all clean
.DELETE_ON_ERROR:

all: perf2json

perf2json: $(BUILD)/perf2json
	cp -f $< $@

$(BUILD)/perf2json: $(BUILD)/perf2json.o $(ARCHIVE)
	$(call stage,Linking $@)
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(LIBS) $(LDLIBS)

# Everything but main(), for the program, the unit tests and the fuzz targets.
$(ARCHIVE): $(filter-out $(BUILD)/perf2json.o,$(OBJECTS))
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/%.o: %.c
	$(call stage,Compiling into $(BUILD))
	mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

clean:
	rm -rf build perf2json

include $(sort $(wildcard mk/*.mk))
-include $(OBJECTS:.o=.d)
