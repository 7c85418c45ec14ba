# `make coverage` runs the suites, or those in SUITES, and prints the share of each file's lines that
# ran. build/coverage/html/index.html shows the lines. A process that a signal kills is not counted.
# Nor is a script's runner, which is built like the workload.

COVERAGE := build/coverage

.PHONY: coverage

# Tests also run perf2json as nobody, who can add to a file of counts but cannot create one.
coverage:
	$(MAKE) $(JOBS) VARIANT=release all test-programs
	$(MAKE) $(JOBS) VARIANT=coverage test-programs
	find $(COVERAGE) -name '*.gcda' -delete
	find $(COVERAGE) -name '*.gcno' | sed 's/gcno$$/gcda/' | (umask 0 && xargs touch)
	mkdir -p $(COVERAGE)/html
	GCOV_ERROR_FILE=/dev/null tests/run-passes coverage; status=$$?; \
	find $(COVERAGE) -name '*.gcda' -empty -delete; \
	gcovr -j "$$(nproc)" --exclude tests/ --exclude docs/ --gcov-ignore-parse-errors --print-summary \
		--txt - --html-details $(COVERAGE)/html/index.html $(COVERAGE) && exit $$status

# gcov writes its counts at exit(), but a forked child ends with _exit(), so FLAGS_coverage renames
# that. gcov would also write them before the command's exec, where tests would trace its calls.
ifeq ($(VARIANT),coverage)
$(ARCHIVE): $(BUILD)/tests/programs/coverage_exit.o
$(BUILD)/lib/process/command.o: FLAGS_coverage += -fno-builtin-execvp
endif
