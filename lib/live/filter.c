#include "lib/live/filter.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "lib/filter/value.h"
#include "lib/host/procfs.h"

/* No kernel takes a filter this long, since the limit is a page. */
#define FILTER_SIZE_MAX 65536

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

static char *put_one_pid(const char *text, const char *pid)
{
	char *filter = NULL;

	for (const char *at; (at = strstr(text, "$PID")); text = at + strlen("$PID"))
		mem_append(&filter, "%.*s%s", (int)(at - text), text, pid);
	mem_append(&filter, "%s", text);
	return filter;
}

/* Each test with == or != is written once for each pid. Any other $PID is left as it is. */
static char *put_several_pids(const char *text, const struct strings *pids)
{
	AUTO_FILTER struct filter filter = { 0 };
	struct buffer out = { 0 };

	filter_parse(text, &filter);
	for (size_t i = 0; i < filter.count && buffer_size(&out) < FILTER_SIZE_MAX; i++) {
		const struct filter_test *test = &filter.tests[i];

		if (test->literal != FILTER_BARE || strcmp(test->value, "$PID") ||
		    !filter_test_is_equality(test))
			continue;
		buffer_add(&out, text, test->start - text);
		filter_write_test(&out, test, pids);
		text = test->end;
	}
	buffer_puts(&out, text);
	return buffer_take_string(&out);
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
	if (procfs_in_pid_namespace(PROCFS))
		return error_hint(error_new(ERROR_SYSTEM,
					    "filters take global pids, and in this pid "
					    "namespace the one for $PID is unknown"),
				  "filter on comm, or run outside the pid namespace");
	*filter = pids.count == 1 ? put_one_pid(event->filter, pids.items[0])
				  : put_several_pids(event->filter, &pids);
	if (!strstr(*filter, "$PID") || strlen(*filter) >= FILTER_SIZE_MAX)
		return NULL;
	return error_hint(
		error_new(ERROR_REQUEST,
			  "$PID stands for %zu tasks, and so can follow only == or !=", pids.count),
		"write FIELD == $PID, or give one task");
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
