# The test suite, and the linters.

UNITS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
JOBS = $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: test test-programs lint format

test: all
	$(MAKE) $(JOBS) VARIANT=release test-programs
	$(MAKE) $(JOBS) VARIANT=asan test-programs
	$(MAKE) $(JOBS) VARIANT=tsan build/tsan/perf2json build/tsan/tests/unit/order \
		build/tsan/tests/unit/plan
	tests/run $(PASSES)

test-programs: $(BUILD)/perf2json $(UNITS) build/release/tests/preload.so

build/release/tests/preload.so: tests/programs/preload.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CFLAGS) -shared -fPIC -o $@ $< -ldl

$(UNITS): $(BUILD)/%: %.c $(ARCHIVE)
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP $(LDFLAGS) -o $@ $< $(ARCHIVE) $(LIBS) $(LIBS_$(@F)) $(LDLIBS)

-include $(UNITS:=.d)

FIND_FILES = find . \( -name build -o -name .git \) -prune -o -type f
C_FILES = $(shell $(FIND_FILES) \( -name '*.[ch]' -o -name '*.cc' \) -print)
SHELL_FILES = $(shell $(FIND_FILES) \( -name '*.bats' -o -name '*.bash' -o -name '*.sh' \) -print) \
	$(shell grep -rlIE '^.!.*[ /](ba)?sh$$' --exclude-dir=build --exclude-dir=.git --exclude='*.md' .)

# The analyzer's default of 225,000 nodes for each function takes several minutes in all.
TIDY_FLAGS := -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=20000

lint:
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x $(sort $(SHELL_FILES))
	for cc in gcc clang; do $$cc $(BASE_FLAGS) -Werror -fsyntax-only $(SOURCES) || exit; done
	printf '%s\n' $(filter %.c,$(C_FILES)) | \
		xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(BASE_FLAGS) $(TIDY_FLAGS)

format:
	clang-format -i $(C_FILES)
