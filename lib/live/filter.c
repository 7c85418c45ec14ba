#include "lib/live/filter.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "lib/host/procfs.h"
#include "lib/trace/filter.h"

/* A filter's strings have no escapes, so a name with both kinds of quote must be a pattern. */
char *filter_without_comm(const char *comm)
{
	if (!strchr(comm, '"'))
		return mem_printf("comm != \"%s\"", comm);
	if (!strchr(comm, '\''))
		return mem_printf("comm != '%s'", comm);

	AUTO_FREE char *pattern = mem_strdup(comm);

	for (char *c = pattern; *c; c++)
		if (strchr("\"*[\\!", *c) || (c == pattern && isdigit((u8)*c)))
			*c = '?';
	return mem_printf("!(comm ~ \"%s\")", pattern);
}

/* Filters see global pids, which a process in a pid namespace cannot know; its name must do. */
char *filter_hiding(const struct numbers *tids)
{
	char *filter = NULL;

	if (procfs_in_pid_namespace(PROCFS)) {
		AUTO_FREE char *comm = procfs_comm(PROCFS, PROCFS_SELF);

		return filter_without_comm(comm ? comm : program_invocation_short_name);
	}
	for (size_t i = 0; i < tids->count; i++)
		mem_append(&filter, "%scommon_pid != %d", i ? " && " : "", tids->items[i]);
	return filter;
}

/* $PID is the command, or else the one task that the event or the run is attached to. */
static struct error *find_pid(const struct event *event, const struct filter_facts *facts, int *pid)
{
	const struct target *target =
		event->target->kind == TARGET_TASKS ? event->target : facts->target;
	const struct numbers *ids = target->pids.count ? &target->pids : &target->tids;
	size_t count = target->pids.count + target->tids.count;

	*pid = facts->command_pid ? facts->command_pid : count ? ids->items[0] : 0;
	if (*pid <= 0)
		return error_hint(
			error_new(ERROR_REQUEST,
				  "the filter has $PID, but there is no command or --pid"),
			"give one of them, or write the pid as a number");
	if (!facts->command_pid && count > 1)
		return error_hint(error_new(ERROR_REQUEST,
					    "the filter has $PID, but %zu tasks are given", count),
				  "give one, or write the pids as numbers");
	if (procfs_in_pid_namespace(PROCFS))
		return error_hint(error_new(ERROR_SYSTEM,
					    "filters take global pids, and in this pid "
					    "namespace the one for $PID is unknown"),
				  "filter on comm, or run outside the pid namespace");
	return NULL;
}

static struct error *fill_in_pid(const struct event *event, const struct filter_facts *facts,
				 char **filter)
{
	const char *text = event->filter;
	int pid = 0;
	struct error *err = strstr(text, "$PID") ? find_pid(event, facts, &pid) : NULL;

	if (err)
		return err;
	for (const char *at; (at = strstr(text, "$PID")); text = at + strlen("$PID"))
		mem_append(filter, "%.*s%d", (int)(at - text), text, pid);
	mem_append(filter, "%s", text);
	return NULL;
}

struct error *filter_build(struct planned *p, const struct filter_facts *facts)
{
	AUTO_FREE char *own = NULL;
	struct error *err = p->event->filter ? fill_in_pid(p->event, facts, &own) : NULL;

	if (err)
		return error_stage(err, STAGE_FILTER);

	/* Parentheses would not hold an unbalanced filter. Given alone, it is refused. */
	if (!p->hides_self || (own && !filter_is_balanced(own)))
		p->filter = TAKE(own);
	else if (own)
		p->filter = mem_printf("(%s) && %s", own, facts->self_filter);
	else
		p->filter = mem_strdup(facts->self_filter);
	return NULL;
}
