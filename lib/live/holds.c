#include "lib/live/holds.h"

#include "lib/host/perf_call.h"

/* The held fds come out of those that a run keeps spare. */
#define HOLDS_MAX 256

void holds_add(struct holds *holds, const struct event *event)
{
	struct perf_call call = perf_dummy_call();
	int id = (int)event->attr.config;

	/* A probe's definition could not be removed while it was held. */
	if (event->attr.type != PERF_TYPE_TRACEPOINT || event->probe ||
	    holds->ids.count == HOLDS_MAX || numbers_contain(&holds->ids, id))
		return;
	call.attr.type = PERF_TYPE_TRACEPOINT;
	call.attr.config = event->attr.config;

	int fd = perf_open(&call);

	if (fd < 0)
		return;
	numbers_add(&holds->fds, fd);
	numbers_add(&holds->ids, id);
	numbers_sort(&holds->ids);
}

void holds_free(struct holds *holds)
{
	for (size_t i = 0; i < holds->fds.count; i++)
		close(holds->fds.items[i]);
	numbers_free(&holds->fds);
	numbers_free(&holds->ids);
}
