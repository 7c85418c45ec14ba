#include "lib/filter/tasks.h"

#include <ctype.h>
#include <errno.h>

#include "lib/host/procfs.h"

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

/* A filter sees global pids, which are unknown inside a pid namespace, so there it goes by name. */
char *filter_hiding(const struct numbers *tids)
{
	char *filter = NULL;

	if (procfs_in_pid_namespace(PROCFS)) {
		AUTO_FREE char *own = procfs_comm(PROCFS, PROCFS_SELF);

		filter = filter_without_comm(own ?: program_invocation_short_name);
		for (size_t i = 0; i < tids->count; i++) {
			AUTO_FREE char *comm = procfs_comm(PROCFS, tids->items[i]);
			AUTO_FREE char *test = comm ? filter_without_comm(comm) : NULL;

			if (test && !strstr(filter, test))
				mem_append(&filter, " && %s", test);
		}
		return filter;
	}
	for (size_t i = 0; i < tids->count; i++)
		mem_append(&filter, "%scommon_pid != %d", i ? " && " : "", tids->items[i]);
	return filter;
}

bool filter_has_pid(const char *text)
{
	AUTO_FILTER struct filter filter = { 0 };

	filter_parse(text, &filter);
	for (size_t i = 0; i < filter.count; i++)
		if (filter_test_is_pid(&filter.tests[i]))
			return true;

	/* Let a filter with a fault get as far as the message about that fault. */
	return filter.fault && strstr(text, "$PID");
}

static struct error *check_pid_test(const struct filter_test *test, const struct numbers *pids)
{
	if (!pids->count)
		return error_hint(
			error_new(ERROR_REQUEST,
				  "the filter has $PID, but there is no command or --pid"),
			"give one of them, or write the pid as a number");
	if (procfs_in_pid_namespace(PROCFS))
		return error_hint(error_new(ERROR_SYSTEM,
					    "filters take global pids, and in this pid "
					    "namespace the one for $PID is unknown"),
				  "filter on comm, or run outside the pid namespace");
	if (pids->count == 1 || filter_test_is_equality(test))
		return NULL;
	return error_hint(error_new(ERROR_REQUEST,
				    "$PID stands for %zu tasks, and so can follow only == or !=",
				    pids->count),
			  "write FIELD == $PID, or give one task");
}

struct error *filter_check_pids(const struct filter *filter, const struct numbers *pids)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < filter->count; i++)
		if (filter_test_is_pid(&filter->tests[i]))
			err = check_pid_test(&filter->tests[i], pids);
	return err;
}

bool filter_test_is_own_pid(const struct filter_test *test)
{
	return !strcmp(test->field, "common_pid") && filter_test_is_equality(test) &&
	       filter_test_is_pid(test);
}

/* Whether @node can have the outcome @wanted only where "common_pid == $PID" is true. */
static bool requires_own_pid(const struct filter *filter, const struct filter_node *node,
			     bool wanted)
{
	size_t children = 0, requiring = 0;

	wanted ^= node->negated;
	if (node->kind == FILTER_TEST)
		return filter_test_is_own_pid(&filter->tests[node->test]) &&
		       (filter->tests[node->test].op == FILTER_EQ) == wanted;
	for (const struct filter_node *child = node->children; child;
	     child = child->next, children++)
		requiring += requires_own_pid(filter, child, wanted);
	return (node->kind == FILTER_ALL) == wanted ? requiring > 0 : requiring == children;
}

bool filter_requires_own_pid(const char *text)
{
	AUTO_FILTER struct filter filter = { 0 };

	filter_parse(text, &filter);
	return filter.root && requires_own_pid(&filter, filter.root, true);
}

struct error *filter_later_thread_error(int tid)
{
	struct error *err = FILTER_FAULT("$PID has started thread %d, which the kernel's test of "
					 "common_pid cannot cover here, so the run ends",
					 tid);

	return error_hint(error_stage(err, STAGE_FILTER),
			  "test pid in --where instead, or filter on comm; or open the event "
			  "on that process, outside any group, with common_pid == $PID && ...");
}
