#include "lib/run/cache.h"

#include "lib/host/perf_call.h"
#include "lib/process/closer.h"

/* The cached fds must fit in SPARE_FDS of lib/live/fds.c. */
#define CACHED_EVENTS_MAX 256

/* With fewer tracepoints than this, closing them is quick enough to wait for. */
#define SLOW_TO_CLOSE 3

/* A probe cannot be removed while an event is open on it, so no event on a probe is cached. */
static bool may_outlive_run(const struct event *event)
{
	const struct trace_format *format = event->format;

	if (event->attr.type != PERF_TYPE_TRACEPOINT)
		return event->attr.type == PERF_TYPE_SOFTWARE;
	return !event->probe && (!format || (!trace_format_field(format, "__probe_ip") &&
					     !trace_format_field(format, "__probe_func")));
}

static void add_event(struct run_cache *cache, const struct event *event)
{
	struct perf_call call = perf_dummy_call();
	bool is_tracepoint = event->attr.type == PERF_TYPE_TRACEPOINT;
	int id = (u16)event->attr.config * 2 + is_tracepoint;

	if (!may_outlive_run(event) || numbers_contain(&cache->ids, id))
		return;
	call.attr.type = event->attr.type;
	call.attr.config = event->attr.config;

	int fd = perf_open(&call);

	if (fd < 0)
		return;
	numbers_add(&cache->fds, fd);
	numbers_add(&cache->ids, id);
	numbers_sort(&cache->ids);
	cache->tracepoint_count += is_tracepoint;
}

void run_cache_add(struct run_cache *cache, const struct event *event)
{
	if (cache->ids.count < CACHED_EVENTS_MAX)
		add_event(cache, event);
}

void run_cache_add_for_closing(struct run_cache *cache, const struct session *s)
{
	const struct plan *plan = &s->plan;
	size_t count = 0;

	plan_for_each(p, plan)
		count += p->attr.type == PERF_TYPE_TRACEPOINT;
	plan_for_each(p, plan)
		plan_for_each_slot(slot, p)
			if (count >= SLOW_TO_CLOSE && p->attr.type == PERF_TYPE_TRACEPOINT &&
			    slot->index < s->fds.count && fds_at(&s->fds, slot)->fd >= 0)
				add_event(cache, p->event);
}

static void drop_command(struct run_cache *cache)
{
	command_free(&cache->command);
	free(TAKE(cache->command_name));
}

struct error *run_cache_lend(struct run_cache *cache, struct session *s)
{
	const struct strings *words = &s->options->command;

	s->rings.known_sizes = &cache->ring_sizes;
	if (!words->count || !cache->command_name || strcmp(cache->command_name, words->items[0]))
		return session_fork(s);
	s->command = cache->command;
	cache->command = (struct command){ 0 };
	return NULL;
}

void run_cache_take_back(struct run_cache *cache, struct session *s)
{
	if (!s->command.pid)
		return;
	drop_command(cache);
	cache->command = s->command;
	cache->command_name = mem_strdup(s->options->command.items[0]);
	s->command = (struct command){ 0 };
}

void run_cache_free(struct run_cache *cache)
{
	drop_command(cache);
	numbers_free(&cache->ring_sizes);
	if (cache->tracepoint_count >= SLOW_TO_CLOSE)
		closer_close(&cache->fds);
	for (size_t i = 0; i < cache->fds.count; i++)
		close(cache->fds.items[i]);
	numbers_free(&cache->fds);
	numbers_free(&cache->ids);
}
