#include "lib/live/filter.h"

#include "lib/filter/kernel_text.h"
#include "lib/host/procfs.h"

/* $PID is the command, or else the tasks that the event or the run is attached to. */
static void find_pids(const struct event *event, const struct filter_facts *facts,
		      struct numbers *pids)
{
	const struct target *target =
		event->target->kind == TARGET_TASKS ? event->target : facts->target;
	const struct numbers *lists[] = { &target->pids, &target->tids };

	if (facts->command_pid) {
		numbers_add(pids, facts->command_pid);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (size_t n = 0; n < lists[i]->count; n++)
			if (lists[i]->items[n] > 0)
				numbers_add(pids, lists[i]->items[n]);
	numbers_sort(pids);
}

static struct error *write_own_filter(const struct planned *p, const struct filter_facts *facts,
				      enum filter_rewrite rewrite, char **text)
{
	AUTO_FILTER struct filter filter = { 0 };
	AUTO_NUMBERS struct numbers pids = { 0 };
	struct filter_scope scope = { p->event->format, &pids };

	if (!p->event->filter)
		return NULL;
	filter_parse(p->event->filter, &filter);
	find_pids(p->event, facts, &pids);

	struct error *err = filter_check_pids(&filter, &pids);

	if (!err)
		*text = filter_kernel_text(&filter, &scope, rewrite);
	return err;
}

static enum filter_rewrite rewrite_of(const struct planned *p)
{
	return p->event->filter_is_exact ? FILTER_REWRITE_NAMES : FILTER_REWRITE_ALL;
}

/* Joins the test that hides perf2json to @own, which may be null. */
static char *with_self_filter(const struct planned *p, const struct filter_facts *facts,
			      const char *own)
{
	if (own && p->hides_self)
		return filter_join(own, facts->self_filter);
	return own || p->hides_self ? mem_strdup(own ?: facts->self_filter) : NULL;
}

struct error *filter_build(struct planned *p, const struct filter_facts *facts)
{
	AUTO_FREE char *own = NULL;
	struct error *err = write_own_filter(p, facts, rewrite_of(p), &own);

	free(p->filter);
	p->filter = with_self_filter(p, facts, own);
	return error_stage(err, STAGE_FILTER);
}

char *filter_added(const struct planned *p, const struct filter_facts *facts)
{
	AUTO_FREE char *own = NULL;
	AUTO_FREE char *with_pid = NULL;

	/* Filling in the command's pid, which differs in every run, is not shown as a rewrite. */
	error_free(write_own_filter(p, facts, rewrite_of(p), &own));
	if (facts->command_pid)
		error_free(write_own_filter(p, facts, FILTER_REWRITE_PID, &with_pid));
	return with_self_filter(p, facts,
				own && strcmp(own, with_pid ?: p->event->filter) ? own : NULL);
}
