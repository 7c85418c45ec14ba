/*
 * Many runs of one request in one process, into one output.
 *
 *   runs COUNT [OPTIONS] [-- COMMAND...] <REQUEST
 */
#include <malloc.h>

#include "lib/base/file.h"
#include "lib/host/signals.h"
#include "lib/request/arguments.h"
#include "lib/run/run.h"
#include "tests/unit/unit.h"

/* The C library fills its caches of thread stacks and small blocks during the first runs. */
#define WARM_UP_RUNS 10
#define HEAP_SLACK (64 << 10)

struct usage {
	size_t fds, rings, heap;
};

static struct usage measure(void)
{
	AUTO_STRINGS struct strings fds = { 0 };
	AUTO_FREE char *maps = NULL;
	struct usage usage = { .heap = mallinfo2().uordblks };

	CHECK_OK(file_list(AT_FDCWD, "/proc/self/fd", &fds));
	CHECK_OK(file_read(AT_FDCWD, "/proc/self/maps", 1 << 24, &maps, NULL));
	usage.fds = fds.count;
	for (const char *at = maps; (at = strstr(at, "[perf_event]")); at++)
		usage.rings++;
	return usage;
}

static void snapshot(const struct request *request, struct buffer *bytes)
{
	for (size_t i = 0; i < request->events.count; i++)
		for (const struct event *e = request->events.items[i]; e; e = e->fallback)
			buffer_add(bytes, e, sizeof(*e));
	for (size_t i = 0; i < request->targets.count; i++)
		buffer_add(bytes, request->targets.items[i], sizeof(struct target));
}

static void run_many(const struct run_setup *setup, u64 count)
{
	struct usage warm = { 0 };

	for (u64 i = 1; i <= count; i++) {
		struct run *run = run_new(setup);

		CHECK_OK(run_capture(run));
		CHECK_EQUAL(run_status(run), 0);
		run_free(run);
		if (i == WARM_UP_RUNS)
			warm = measure();
	}

	struct usage last = measure();

	CHECK_EQUAL(last.fds, warm.fds);
	CHECK_EQUAL(last.rings, 0);
	CHECK(last.heap <= warm.heap + HEAP_SLACK);
}

int main(int argc, char **argv)
{
	AUTO(options_free) struct options options;
	AUTO(request_free) struct request request = { 0 };
	AUTO(warnings_free) struct warnings warnings = { 0 };
	AUTO(run_cache_free) struct run_cache cache = { 0 };
	AUTO_STRINGS struct strings operands = { 0 };
	AUTO_BUFFER struct buffer before = { 0 }, after = { 0 };
	struct output output;
	u64 count;

	options_init(&options);
	CHECK(argc > 1 && number_parse(argv[1], &count) && count >= WARM_UP_RUNS);
	CHECK_OK(arguments_parse(&options, FOR_RUN, argv + 2, &operands));
	CHECK_OK(request_read(&request, &options, &warnings));
	CHECK_OK(output_open(&output, options.output, false));
	CHECK_OK(signals_take(&(struct signal_options){ .even_if_ignored = true }));

	snapshot(&request, &before);
	run_many(&(struct run_setup){ &options, &request, &output, &warnings, &cache }, count);
	snapshot(&request, &after);
	CHECK_EQUAL(buffer_size(&after), buffer_size(&before));
	CHECK(before.start && after.start &&
	      !memcmp(before.start, after.start, buffer_size(&before)));
	CHECK_OK(output_close(&output));
	return 0;
}
