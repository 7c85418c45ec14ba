#include "lib/run/holds.h"

#include "lib/host/perf_call.h"

/* The held fds come out of those that a run keeps spare. */
#define HOLDS_MAX 256

void holds_add(struct holds *holds, const struct event *event)
{
	struct perf_call call = perf_dummy_call();
	bool is_tracepoint = event->attr.type == PERF_TYPE_TRACEPOINT;
	int id = (u16)event->attr.config * 2 + is_tracepoint;

	/* A probe's definition could not be removed while it was held. */
	if ((!is_tracepoint && event->attr.type != PERF_TYPE_SOFTWARE) || event->probe ||
	    holds->ids.count == HOLDS_MAX || numbers_contain(&holds->ids, id))
		return;
	call.attr.type = event->attr.type;
	call.attr.config = event->attr.config;

	int fd = perf_open(&call);

	if (fd < 0)
		return;
	numbers_add(&holds->fds, fd);
	numbers_add(&holds->ids, id);
	numbers_sort(&holds->ids);
}

static void drop_command(struct holds *holds)
{
	command_free(&holds->command);
	free(TAKE(holds->command_name));
}

struct error *holds_lend(struct holds *holds, struct session *s)
{
	const struct strings *words = &s->options->command;

	s->rings.known_sizes = &holds->ring_sizes;
	if (!words->count || !holds->command_name || strcmp(holds->command_name, words->items[0]))
		return session_fork(s);
	s->command = holds->command;
	holds->command = (struct command){ 0 };
	return NULL;
}

void holds_take_back(struct holds *holds, struct session *s)
{
	if (!s->command.pid)
		return;
	drop_command(holds);
	holds->command = s->command;
	holds->command_name = mem_strdup(s->options->command.items[0]);
	s->command = (struct command){ 0 };
}

void holds_free(struct holds *holds)
{
	drop_command(holds);
	numbers_free(&holds->ring_sizes);
	for (size_t i = 0; i < holds->fds.count; i++)
		close(holds->fds.items[i]);
	numbers_free(&holds->fds);
	numbers_free(&holds->ids);
}
