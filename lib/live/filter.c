#include "lib/live/filter.h"

#include <string.h>

#include "lib/filter/value.h"

/* $PID is the command, or else the tasks that the event or the run is attached to. */
static void find_pids(const struct event *event, const struct filter_facts *facts,
		      struct strings *pids)
{
	const struct target *target =
		event->target->kind == TARGET_TASKS ? event->target : facts->target;
	const struct numbers *lists[] = { &target->pids, &target->tids };

	if (facts->command_pid) {
		strings_add(pids, mem_printf("%d", facts->command_pid));
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (size_t n = 0; n < lists[i]->count; n++)
			if (lists[i]->items[n] > 0)
				strings_add(pids, mem_printf("%d", lists[i]->items[n]));
}

static struct error *fill_in_pid(const struct event *event, const struct filter_facts *facts,
				 char **filter)
{
	AUTO_STRINGS struct strings pids = { 0 };

	if (!strstr(event->filter, "$PID")) {
		*filter = mem_strdup(event->filter);
		return NULL;
	}
	find_pids(event, facts, &pids);
	if (!pids.count)
		return error_hint(
			error_new(ERROR_REQUEST,
				  "the filter has $PID, but there is no command or --pid"),
			"give one of them, or write the pid as a number");
	return filter_put_pids(event->filter, &pids, filter);
}

/* After ".function", the kernel would take a ) as part of the function's name. */
static char *join(const char *own, const char *self_filter)
{
	return mem_printf("(%s%s) && %s", own, strstr(own, ".function") ? " " : "", self_filter);
}

struct error *filter_build(struct planned *p, const struct filter_facts *facts)
{
	AUTO_FREE char *written = NULL;
	struct error *err = p->event->filter ? fill_in_pid(p->event, facts, &written) : NULL;

	if (err)
		return error_stage(err, STAGE_FILTER);

	AUTO_FREE char *translated = written ? filter_translate(written, p->event->format) : NULL;
	const char *own = translated ?: written;

	free(p->filter);

	/* Parentheses would not hold an unbalanced filter. Given alone, it is refused. */
	if (!p->hides_self || (own && !filter_is_balanced(own)))
		p->filter = own ? mem_strdup(own) : NULL;
	else
		p->filter = own ? join(own, facts->self_filter) : mem_strdup(facts->self_filter);
	return NULL;
}

char *filter_added(const struct planned *p, const struct filter_facts *facts)
{
	const char *text = p->event->filter ?: "";
	AUTO_FREE char *translated = filter_translate(text, p->event->format);
	struct planned copy = *p;

	if (!translated && (facts->command_pid || !strstr(text, "$PID")))
		return p->hides_self ? mem_strdup(facts->self_filter) : NULL;
	copy.filter = NULL;
	error_free(filter_build(&copy, facts));
	return copy.filter;
}
