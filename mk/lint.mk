# `make lint` checks the layout and the style of all code, and the types of the source.

FIND_FILES = find . \( -name build -o -name .git \) -prune -o -type f
C_FILES = $(shell $(FIND_FILES) \( -name '*.[ch]' -o -name '*.cc' \) -print)
PYTHON_FILES = $(shell $(FIND_FILES) -name '*.py' -print)
SHELL_FILES = $(shell $(FIND_FILES) \( -name '*.bats' -o -name '*.bash' -o -name '*.sh' \) -print) \
	$(shell grep -rlIE '^.!.*[ /](ba)?sh$$' --exclude-dir=build --exclude-dir=.git --exclude='*.md' .)

LINT_FLAGS = $(BASE_FLAGS) $(VERSION_FLAG) $(LIBRARY_FLAGS)

# The analyzer's default of 225,000 nodes for each function takes several minutes in all.
TIDY_FLAGS := -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=20000

RUFF := $(or $(shell command -v ruff),$(CONDA_ROOT)/ruff/bin/ruff)
ACTIONLINT := $(or $(shell command -v actionlint),$(CONDA_ROOT)/actionlint/bin/actionlint)

.PHONY: lint lint-layers lint-style lint-types lint-musl lint-tidy format

lint: lint-layers lint-style lint-types lint-musl lint-tidy

lint-layers:
	mk/layers.sh $(wildcard *.[ch] cmd/*.[ch] lib/*/*.[ch] lib/*/*/*.[ch] workload/*.[ch])

lint-style: $(RUFF) $(ACTIONLINT)
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x $(sort $(SHELL_FILES))
	$(RUFF) check --quiet --no-cache --select E4,E7,E9,F,B,I,UP $(PYTHON_FILES)
	$(ACTIONLINT) .github/workflows/*.yml

# gcc's warnings. lint-tidy reports clang's.
lint-types:
	gcc $(LINT_FLAGS) $(WITHOUT_FLAGS) -Werror -fsyntax-only $(SOURCES)

# musl's headers come first, then the other libraries'. A header that only glibc has fails among them.
MULTIARCH = $(shell gcc -print-multiarch)

lint-musl:
	gcc $(LINT_FLAGS) $(WITHOUT_FLAGS) -Werror -fsyntax-only -nostdinc \
		-isystem /usr/include/$(MULTIARCH:gnu=musl) -isystem "$$(gcc -print-file-name=include)" \
		-idirafter /usr/include -idirafter /usr/include/$(MULTIARCH) $(SOURCES) workload/main.c

# clang-tidy is slow to start, so each run reads 16 files. Its checks of a va_list work only in a
# run's first file, so a file that has a va_list gets a run of its own.
TIDY_FILES = $(filter-out ./tests/kernels/mock_pmu/%,$(filter %.c,$(C_FILES)))
VA_LIST := 'va_list|MEM_FORMAT_ARGS'

lint-tidy:
	{ grep -LE $(VA_LIST) $(TIDY_FILES) | xargs -n 16 echo '--checks=-clang-analyzer-valist.*'; \
		grep -lE $(VA_LIST) $(TIDY_FILES); } | \
		FLAGS=$$(echo $(LINT_FLAGS) $(TIDY_FLAGS)) \
		xargs -P "$$(nproc)" -L 1 sh -c 'clang-tidy --quiet "$$@" -- $$FLAGS' sh

format:
	clang-format -i $(C_FILES)

$(CONDA_ROOT)/ruff/bin/ruff:
	$(call conda_create,ruff,ruff)

$(CONDA_ROOT)/actionlint/bin/actionlint:
	$(call conda_create,actionlint,actionlint)
