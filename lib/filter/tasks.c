#include "lib/filter/tasks.h"

#include <ctype.h>
#include <errno.h>

#include "lib/filter/filter.h"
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

/* A filter sees global pids, which are unknown inside a pid namespace, so there it goes by name. */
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

struct error *filter_put_pids(const char *text, const struct strings *pids, char **filter)
{
	if (procfs_in_pid_namespace(PROCFS))
		return error_hint(error_new(ERROR_SYSTEM,
					    "filters take global pids, and in this pid "
					    "namespace the one for $PID is unknown"),
				  "filter on comm, or run outside the pid namespace");
	*filter =
		pids->count == 1 ? put_one_pid(text, pids->items[0]) : put_several_pids(text, pids);
	if (!strstr(*filter, "$PID") || strlen(*filter) >= FILTER_SIZE_MAX)
		return NULL;
	return error_hint(error_new(ERROR_REQUEST,
				    "$PID stands for %zu tasks, and so can follow only == or !=",
				    pids->count),
			  "write FIELD == $PID, or give one task");
}
