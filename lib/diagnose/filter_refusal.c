#include "lib/diagnose/filter_refusal.h"

#include <errno.h>
#include <string.h>

#include "lib/event/event_probe.h"
#include "lib/host/limits.h"

/* How many bytes of the filter a message quotes from the place of the fault on. */
#define EXCERPT_SIZE 24

static bool continues_character(char byte)
{
	return ((u8)byte & 0xc0) == 0x80;
}

static struct error *at_place(struct error *err, const char *text, const char *at)
{
	size_t column = 1, size = strnlen(at, EXCERPT_SIZE);

	if (!*at)
		return error_context(err, "the kernel cannot parse the filter at its end");
	for (; text < at; text++)
		column += !continues_character(*text);
	while (size && continues_character(at[size]))
		size--;
	return error_context(err, "the kernel cannot parse the filter at column %zu, `%.*s%s`",
			     column, (int)size, at, at[size] ? "..." : "");
}

struct error *filter_find_fault(const char *text, const struct trace_format *format)
{
	AUTO_FILTER struct filter filter = { 0 };

	filter_parse(text, &filter);
	for (size_t i = 0; format && i < filter.count; i++) {
		const struct filter_test *test = &filter.tests[i];

		/* A slip in the syntax that touches a value has cut it short, so the slip is the
		 * cause. */
		if (filter.fault && filter.fault_at == test->end)
			break;

		struct error *err = filter_explain_test(test, format);

		if (err)
			return at_place(err, text, test->start);
	}
	return filter.fault ? at_place(filter_explain_syntax(&filter), text, filter.fault_at)
			    : NULL;
}

struct error *filter_find_doubt(const char *text, const struct trace_format *format)
{
	AUTO_FILTER struct filter filter = { 0 };
	struct error *err = NULL;

	filter_parse(text, &filter);
	for (const struct filter_test *test = filter.tests;
	     !err && test && test < filter.tests + filter.count; test++) {
		if (test->function || (format && filter_test_names_function(test, format)))
			err = error_hint(
				FILTER_FAULT("the kernel has no function %s, or no .function, "
					     "which came with Linux 6.4",
					     test->value),
				"take a name from /proc/kallsyms, and put a space before any )");
		else if (test->literal == FILTER_CPUS)
			err = error_hint(FILTER_FAULT("the kernel has no CPUs %s, or no CPUS{}, "
						      "which came with Linux 6.6",
						      test->value),
					 "compare %s with each CPU's number, joined by ||",
					 test->field);
		else if (format)
			err = filter_explain_range(test, format);
		if (err)
			at_place(err, text, test->start);
	}
	return err;
}

static struct error *explain_text(const struct event *event, const char *text)
{
	AUTO_TRACE_FORMAT struct trace_format *bare = NULL;

	/* A probe without arguments has no format of its own, but it does have a few fields. */
	if (event->probe && !event->format)
		error_free(probe_format(&(struct probe){ 0 }, probe_is_return(event), NULL, &bare));

	const struct trace_format *format = event->format ?: bare;

	if (!text[strspn(text, FILTER_SPACES)])
		return error_hint(FILTER_FAULT("the filter is empty"), "remove the key");
	if (format && !filter_format_is_usual(format) && filter_is_balanced(text))
		return error_hint(
			FILTER_FAULT("ftrace:function takes only tests of ip against names of "
				     "functions"),
			"write ip == \"vfs_*\", with names from available_filter_functions");

	struct error *err = filter_find_fault(text, format) ?: filter_find_doubt(text, format);

	if (err)
		return err;
	return error_hint(FILTER_FAULT("the kernel cannot parse the filter, for a reason that "
				       "perf2json does not know"),
			  "take out one test at a time, to find the one that it refuses");
}

static struct error *too_long(const struct event *event, const char *written, const char *sent,
			      u64 page_size)
{
	size_t size = strlen(sent), own = strlen(written);
	bool hides_self = size > own && event_is_syscall(event) && !target_is_task(event->target);
	AUTO_FREE char *share =
		size > own ? mem_printf(", %zu of them perf2json's", size - own) : NULL;

	return error_hint(
		FILTER_FAULT("the filter has %zu bytes%s, and the kernel takes at most %llu", size,
			     share ?: "", page_size - 1),
		"shorten it by %llu, or share its tests among several events%s",
		size - page_size + 1,
		hides_self ? "; --include-self leaves out the test that hides perf2json" : "");
}

struct error *filter_explain(const struct event *event, const char *written, const char *sent,
			     int code)
{
	const struct limits *limits = limits_of_host();

	if (code == EACCES)
		return error_hint(
			FILTER_FAULT("perf_event_paranoid is %lld, and at that level this kernel "
				     "lets only privileged users set a filter",
				     limits->paranoid),
			"select with jq instead; or run as root or with CAP_PERFMON");
	if (code == EEXIST)
		return error_hint(FILTER_FAULT("the event has a filter already, and the kernel "
					       "never replaces one"),
				  "join the two with &&, or open the event again");
	if (!written)
		return error_hint(
			FILTER_FAULT(
				"the kernel refuses the filter that hides perf2json's own calls"),
			"pass --include-self");
	if (event->attr.type != PERF_TYPE_TRACEPOINT && !event->probe)
		return error_hint(error_field(FILTER_FAULT("only tracepoints and probes take a "
							   "filter on fields, and type is %u",
							   event->attr.type),
					      "type"),
				  "remove the filter, and select with jq instead");
	if (strlen(sent) >= limits->page_size)
		return too_long(event, written, sent, limits->page_size);
	return explain_text(event, written);
}
