#include "lib/diagnose/filter_refusal.h"

#include <errno.h>
#include <string.h>

#include "lib/event/event_probe.h"
#include "lib/filter/fault.h"
#include "lib/filter/kernel_text.h"
#include "lib/host/limits.h"
#include "lib/trace/field.h"

/*
 * The format of @event. A probe without arguments has none, so one with the fields that every probe
 * has is made in *@bare.
 */
static const struct trace_format *format_of(const struct event *event, struct trace_format **bare)
{
	if (event->probe && !event->format)
		error_free(probe_format(&(struct probe){ 0 }, probe_is_return(event), NULL, bare));
	return event->format ?: *bare;
}

/* Under --exact, the kernel can refuse a test that perf2json would otherwise have rewritten. */
static struct error *needs_rewriting(const struct filter *filter, const struct trace_format *format)
{
	struct filter_scope scope = { format };
	AUTO_FREE char *sent = filter_kernel_text(filter, &scope, FILTER_REWRITE_NAMES);
	AUTO_FREE char *rewritten = filter_kernel_text(filter, &scope, FILTER_REWRITE_ALL);

	if (!strcmp(sent, rewritten))
		return NULL;
	return error_hint(
		FILTER_FAULT("the kernel does not take the filter as it is written, and "
			     "under --exact or in a script perf2json does not rewrite it"),
		"write %s", rewritten);
}

/* The kernel registers no fields for an event of a probe PMU. */
static struct error *needs_definition(const struct event *event, const struct filter *filter)
{
	if (!event->probe || (event->spec && event->spec->definition))
		return NULL;
	for (size_t i = 0; i < filter->count; i++) {
		const char *field = filter->tests[i].field;

		if (field && field_name_has_probe_prefix(field))
			return error_hint(
				FILTER_FAULT("the probe PMU has no field %s, only the common_* "
					     "fields, comm and cpu",
					     field),
				"name the probe, without --exact and with tracefs writable; or "
				"select with --where");
	}
	return NULL;
}

static struct error *explain_text(const struct event *event, const char *text)
{
	AUTO_TRACE_FORMAT struct trace_format *bare = NULL;
	AUTO_FILTER struct filter filter = { 0 };
	const struct trace_format *format = format_of(event, &bare);

	filter_parse(text, &filter);
	if (!text[strspn(text, FILTER_SPACES)])
		return error_hint(FILTER_FAULT("the filter is empty"), "remove the key");
	if (format && !filter_format_is_usual(format) && filter.fault != FILTER_UNPAIRED)
		return error_hint(
			FILTER_FAULT("ftrace:function takes only tests of ip against names of "
				     "functions"),
			"write ip == \"vfs_*\", with names from available_filter_functions");

	struct error *err =
		filter_find_fault(&filter, format) ?: filter_find_unportable(&filter, format);

	if (!err)
		err = needs_definition(event, &filter);
	if (!err && event->filter_is_exact)
		err = needs_rewriting(&filter, format);
	if (err)
		return err;
	return error_hint(FILTER_FAULT("the kernel refuses the filter, for a reason that "
				       "perf2json does not know"),
			  "take out one test at a time, to find the one that it refuses");
}

struct error *filter_find_misread(const struct event *event)
{
	AUTO_FILTER struct filter filter = { 0 };

	if (!event->filter || event->filter_is_exact || event->has_aux ||
	    (event->format && !filter_format_is_usual(event->format)))
		return NULL;
	filter_parse(event->filter, &filter);
	return filter_find_fault(&filter, event->format);
}

static struct error *too_long(const struct event *event, const char *written, const char *sent,
			      u64 page_size)
{
	size_t size = strlen(sent), own = strlen(written);
	bool hides_self = size > own && event_is_syscall(event) && !target_is_task(event->target);
	bool is_rewritten = !event->filter_is_exact && !strstr(sent, written);
	AUTO_FREE char *share =
		size > own ? mem_printf(", %zu of them perf2json's", size - own) : NULL;

	return error_hint(
		FILTER_FAULT("the filter has %zu bytes%s, and the kernel takes at most %llu", size,
			     share ?: "", page_size - 1),
		"shorten it by %llu, or share its tests among several events%s%s",
		size - page_size + 1,
		hides_self ? "; --include-self leaves out the test that hides perf2json" : "",
		is_rewritten ? "; --exact sends it as written, with the kernel's own meaning" : "");
}

static struct error *explain_addresses(const struct event *event, const char *text, int code)
{
	bool names_file = strchr(text, '@');

	if (code == EOPNOTSUPP && names_file && !target_is_task(event->target))
		return error_hint(FILTER_FAULT("a file's addresses can be filtered only in a task"),
				  "trace a command or --pid, or give a kernel address");
	if (code == EOPNOTSUPP)
		return error_hint(
			FILTER_FAULT("the PMU lacks this kind of address filter, or so many"),
			"see nr_addr_filters in the PMU's folder of sysfs");
	if (names_file && (code == ENOENT || code == ENOTDIR || code == ELOOP))
		return error_hint(FILTER_FAULT("the file of an address filter cannot be found"),
				  "give its path after the @, with no space or comma in it");
	return error_hint(
		FILTER_FAULT("the PMU takes only address filters, and refuses this text"),
		"write \"filter START/SIZE\", \"start ADDRESS\" or \"stop ADDRESS\", with "
		"numbers; add @FILE for offsets in a regular file");
}

struct error *filter_explain(const struct event *event, const char *written, const char *sent,
			     int code)
{
	const struct limits *limits = limits_of_host();

	if (event->has_aux && written && code != EACCES)
		return explain_addresses(event, written, code);
	if (code == EACCES)
		return error_hint(
			FILTER_FAULT("perf_event_paranoid is %lld, and at that level this kernel "
				     "lets only privileged users set a filter",
				     limits->paranoid),
			"select with jq instead; or run as root or with CAP_PERFMON");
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
