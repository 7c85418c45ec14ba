# `make` builds ./perf2json. `make help` lists the other goals.

VERSION := 1.0.0

# Each variant has its own directory, so that they never share objects.
VARIANT ?= release
BUILD := build/$(VARIANT)

.DEFAULT_GOAL := all
include mk/settings.mk

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wno-missing-field-initializers -Wno-format-nonliteral

# A sanitizer's report needs only the tables of lines, and those are much quicker to make.
SANITIZED_FLAGS ?= -O1 -g1
FLAGS_asan := $(SANITIZED_FLAGS) -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer
FLAGS_tsan := $(SANITIZED_FLAGS) -fsanitize=thread
FLAGS_fuzz := $(FLAGS_asan) -fsanitize=fuzzer-no-link
FLAGS_coverage := -O0 --coverage -fprofile-update=atomic -fprofile-abs-path -D_exit=coverage_exit

BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. $(WARNINGS)
COMPILE = $(CC) $(BASE_FLAGS) $(WITHOUT_FLAGS) $(CPPFLAGS) $(LIBRARY_FLAGS) $(CFLAGS) $(FLAGS_$(VARIANT))

SOURCES := $(sort $(wildcard *.c cmd/*.c lib/*/*.c lib/*/*/*.c) \
	$(filter-out workload/main.c,$(wildcard workload/*.c)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
ARCHIVE := $(BUILD)/libperf2json.a

# $(call objects_that_use,PATTERN) lets a setting compile only the files that mention its macro.
objects_that_use = $(patsubst %.c,$(BUILD)/%.o,$(shell grep -lwE '$1' $(SOURCES)))

VERSION_FLAG := -DVERSION='"$(VERSION)"'
VERSIONED := $(call objects_that_use,VERSION)
$(VERSIONED): BASE_FLAGS += $(VERSION_FLAG)
$(VERSIONED): $(SETTINGS)/VERSION

JOBS = $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(shell nproc))

# Commands are shown only with V=1. In their place, $(call stage,TEXT) prints a line the first time
# that a recipe with it runs, unless make was given -s.
ifneq ($(V),1)
.SILENT:
stage = $(if $(findstring s,$(firstword -$(MAKEFLAGS)))$(findstring <$1>,$(stages)),,\
	$(info $1)$(eval stages += <$1>))
endif
MAKEFLAGS += --no-print-directory

# Each fragment uses only what is defined above it.
include mk/libraries.mk
include mk/workload.mk

.PHONY: all clean help
.DELETE_ON_ERROR:

all: perf2json perf2json-workload perf2json.jq

perf2json: $(BUILD)/perf2json
	cp -f $< $@

# perf2json looks for the workload beside itself. A link keeps it one file for uprobes.
perf2json-workload: $(WORKLOAD)
	ln -sf $< $@

# `perf2json check` looks for the jq module beside itself too.
perf2json.jq $(BUILD)/perf2json.jq:
	@mkdir -p $(@D)
	ln -sfr samples/perf2json.jq $@

$(BUILD)/perf2json: | $(BUILD)/perf2json.jq
$(BUILD)/perf2json: $(BUILD)/perf2json.o $(ARCHIVE)
	$(call stage,Linking $@)
	$(COMPILE) $(LDFLAGS) -o $@ $^ $(LIBS) $(LDLIBS)

# Everything but main(), for the program, the unit tests and the fuzz targets. They are all linked
# again when the archive is new, so the archive stands for the settings of linking too.
$(ARCHIVE): $(filter-out $(BUILD)/perf2json.o,$(OBJECTS)) $(LINK_SETTINGS)
	rm -f $@
	$(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/%.o: %.c $(COMPILE_SETTINGS)
	$(call stage,Compiling into $(BUILD))
	mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

help:
	@cat mk/help.txt

clean:
	rm -rf build perf2json perf2json-workload perf2json.jq

include mk/install.mk
include mk/docs.mk
include mk/conda.mk
include mk/test.mk
include mk/readers.mk
include mk/coverage.mk
include mk/fuzz.mk
include mk/kernels.mk
include mk/bench.mk
include mk/atlas.mk
include mk/lint.mk
include mk/deps.mk

$(eval $(record_settings))
-include $(OBJECTS:.o=.d)
