#include "lib/live/filter.h"

#include "lib/filter/kernel_text.h"
#include "lib/host/procfs.h"
#include "lib/live/probe_misses.h"
#include "lib/where/kernel_part.h"

/* The tasks that $PID stands for. */
struct pid_tasks {
	struct numbers ids;
	struct numbers threads;	  /* ->ids, and the other threads that their processes have now */
	struct numbers processes; /* those of ->ids that stand for a whole process */
};

static void pid_tasks_free(struct pid_tasks *tasks)
{
	numbers_free(&tasks->ids);
	numbers_free(&tasks->threads);
	numbers_free(&tasks->processes);
}

/* $PID is the command, or else the tasks that the event or the run is attached to. */
static void find_pid_tasks(const struct event *event, const struct filter_facts *facts,
			   struct pid_tasks *tasks)
{
	const struct target *target =
		event->target->kind == TARGET_TASKS ? event->target : &facts->options->target;

	if (facts->command_pid)
		numbers_add(&tasks->ids, facts->command_pid);
	for (size_t i = 0; !facts->command_pid && i < target->pids.count; i++) {
		if (target->pids.items[i] <= 0)
			continue;
		numbers_add(&tasks->ids, target->pids.items[i]);
		error_free(procfs_threads(PROCFS, target->pids.items[i], &tasks->threads));
	}
	numbers_copy(&tasks->processes, &tasks->ids);
	for (size_t i = 0; !facts->command_pid && i < target->tids.count; i++)
		if (target->tids.items[i] > 0)
			numbers_add(&tasks->ids, target->tids.items[i]);
	for (size_t i = 0; i < tasks->ids.count; i++)
		numbers_add(&tasks->threads, tasks->ids.items[i]);
	numbers_sort(&tasks->ids);
	numbers_sort(&tasks->threads);
}

static bool tests_own_pid(const struct filter *filter)
{
	for (size_t i = 0; i < filter->count; i++)
		if (filter_test_is_own_pid(&filter->tests[i]))
			return true;
	return false;
}

void filter_list_unfollowed(const struct event *event, const struct filter_facts *facts,
			    struct numbers *pids)
{
	AUTO_FILTER struct filter filter = { 0 };
	AUTO(pid_tasks_free) struct pid_tasks tasks = { 0 };

	if (!event->filter || event->added.flags & ATTR_INHERIT_THREAD ||
	    (target_is_task(event->target) && !(event->attr.flags & ATTR_INHERIT)))
		return;
	filter_parse(event->filter, &filter);
	if (tests_own_pid(&filter))
		find_pid_tasks(event, facts, &tasks);
	numbers_copy(pids, &tasks.processes);
	numbers_sort(pids);
}

/* Sets *@text to the user's filter as the kernel is to get it, if the event has one. */
static struct error *write_own_filter(const struct planned *p, const struct filter_facts *facts,
				      enum filter_rewrite rewrite, char **text)
{
	const struct event *event = p->event;
	AUTO_FILTER struct filter filter = { 0 };
	AUTO(pid_tasks_free) struct pid_tasks tasks = { 0 };

	/* See lib/request/pid_filter.h. */
	struct filter_scope scope = { event->format, &tasks.ids,
				      event->filter_is_exact ? NULL : &tasks.threads,
				      event->added.flags & ATTR_INHERIT_THREAD };

	if (!event->filter)
		return NULL;
	if (event->has_aux) {
		*text = mem_strdup(event->filter); /* it has addresses, and no field */
		return NULL;
	}
	filter_parse(event->filter, &filter);
	if (filter_has_pid(event->filter))
		find_pid_tasks(event, facts, &tasks);

	struct error *err = filter_check_pids(&filter, &tasks.ids);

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

	AUTO_FREE char *part =
		probe_misses_reads_count(p->event)
			? NULL
			: kernel_part_find(p->event, facts->options, facts->command_pid);

	free(p->narrowed_filter);
	p->narrowed_filter = part && p->filter ? filter_join(p->filter, part) : TAKE(part);
	return error_stage(err, STAGE_FILTER);
}

char *filter_added(const struct planned *p, const struct filter_facts *facts)
{
	AUTO_FREE char *own = NULL;
	AUTO_FREE char *with_pid = NULL;

	if (p->narrowed_filter)
		return mem_strdup(p->narrowed_filter);

	/* Filling in the command's pid, which differs in every run, is not shown as a rewrite. */
	error_free(write_own_filter(p, facts, rewrite_of(p), &own));
	if (facts->command_pid)
		error_free(write_own_filter(p, facts, FILTER_REWRITE_PID, &with_pid));
	return with_self_filter(p, facts,
				own && strcmp(own, with_pid ?: p->event->filter) ? own : NULL);
}
