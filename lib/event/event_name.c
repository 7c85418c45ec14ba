#include "lib/event/event_name.h"

#include <errno.h>
#include <string.h>

#include "lib/abi/generic.h"
#include "lib/base/suggest.h"
#include "lib/host/perf_call.h"
#include "lib/host/pmu.h"

#define MODIFIERS "ukhpGHIDe"
#define DEFAULT_FREQUENCY 999

void event_name_sample_each(struct event *event, u64 sample_type)
{
	event->attr.sample_period = 1;
	event->attr.sample_type =
		PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | sample_type;
}

static void sample_by_frequency(struct event *event)
{
	event_name_sample_each(event, PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD);
	event->attr.sample_period = DEFAULT_FREQUENCY;
	event->attr.flags |= ATTR_FREQ;
}

static void set_defaults(struct event *event)
{
	struct attr *attr = &event->attr;

	if (attr->type == PERF_TYPE_TRACEPOINT) {
		event_name_sample_each(event, PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD);
	} else if (attr_is_dummy(attr)) {
		event_name_sample_each(event, 0);
		attr->sample_period = 0;
		attr->flags |= ATTR_MMAP | ATTR_MMAP2 | ATTR_COMM | ATTR_COMM_EXEC | ATTR_TASK |
			       ATTR_SAMPLE_ID_ALL;
	} else if (attr->type != PERF_TYPE_SOFTWARE || attr_is_clock(attr)) {
		sample_by_frequency(event);
	} else {
		bool faults = attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
			      (attr->config >= PERF_COUNT_SW_PAGE_FAULTS_MIN &&
			       attr->config <= PERF_COUNT_SW_EMULATION_FAULTS);

		event_name_sample_each(event, PERF_SAMPLE_IP | (faults ? PERF_SAMPLE_ADDR : 0));
	}
}

/* Naming any of @letters excludes those that are not named; @flags has their bits in order. */
static u64 exclusions(const char *modifiers, const char *letters, const u64 *flags)
{
	u64 excluded = 0;

	for (size_t i = 0; letters[i] && strpbrk(modifiers, letters); i++)
		if (!strchr(modifiers, letters[i]))
			excluded |= flags[i];
	return excluded;
}

struct error *event_name_modify(struct event *event, const char *modifiers)
{
	const u64 levels[] = { ATTR_EXCLUDE_USER, ATTR_EXCLUDE_KERNEL, ATTR_EXCLUDE_HV };
	const u64 machines[] = { ATTR_EXCLUDE_GUEST, ATTR_EXCLUDE_HOST };
	u64 precise = 0;

	if (!modifiers)
		return NULL;
	for (const char *letter = modifiers; *letter; letter++)
		precise += *letter == 'p';
	if (modifiers[strspn(modifiers, MODIFIERS)] || precise > 3)
		return error_hint(
			error_new(ERROR_REQUEST, "\"%s\" is not a list of modifiers", modifiers),
			"use u, k, h, G, H, I, D, e, and up to three p");

	event->attr.flags |= exclusions(modifiers, "ukh", levels) |
			     exclusions(modifiers, "GH", machines) | precise << ATTR_PRECISE_SHIFT |
			     (strchr(modifiers, 'I') ? ATTR_EXCLUDE_IDLE : 0) |
			     (strchr(modifiers, 'D') ? ATTR_PINNED : 0) |
			     (strchr(modifiers, 'e') ? ATTR_EXCLUSIVE : 0);

	/* Whoever asks for the kernel must not have it excluded for them later. */
	if (strchr(modifiers, 'k'))
		event->written.flags |= ATTR_EXCLUDE_KERNEL;
	return NULL;
}

/* @pattern is "SYSTEM:EVENT". */
static struct error *resolve_tracepoints(const char *pattern, const char *modifiers,
					 struct tracefs *tracefs, struct events *events)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct error *err = NULL;

	if (tracefs_is_glob(pattern))
		err = tracefs_match(tracefs, pattern, &names);
	else
		strings_add(&names, mem_strdup(pattern));
	if (!err && !names.count)
		return tracefs_unknown(tracefs, pattern);
	for (size_t i = 0; !err && i < names.count; i++) {
		struct event *event = events_add(events);

		event->tracepoint = TAKE(names.items[i]);
		event->name = mem_printf("%s%s%s", event->tracepoint, modifiers ? ":" : "",
					 modifiers ? modifiers : "");
		event->attr.type = PERF_TYPE_TRACEPOINT;
		set_defaults(event);
		err = tracefs_id(tracefs, event->tracepoint, &event->attr.config);
		if (!err)
			err = event_name_modify(event, modifiers);
	}
	return err;
}

/* sysfs does not say whether a PMU can sample, so this asks the kernel. */
static bool pmu_can_sample(const char *root, const char *pmu, const struct attr *attr)
{
	struct perf_call call = { .attr = *attr, .cpu = -1, .group_fd = -1 };
	AUTO_NUMBERS struct numbers cpus = { 0 };

	pmu_cpus(root, pmu, &cpus);
	if (cpus.count) {
		call.pid = -1;
		call.cpu = cpus.items[0];
	}
	call.attr.flags |= ATTR_DISABLED | (perf_may_see_kernel() ? 0 : ATTR_EXCLUDE_KERNEL);

	int code = attr->type < PERF_TYPE_MAX ? 0 : perf_try(&call);

	return code != EINVAL && code != EOPNOTSUPP;
}

/* "PMU/TERMS/MODIFIERS" */
static struct error *resolve_pmu(char *text, const char *root, struct event *event)
{
	const char *pmu = strsep(&text, "/"), *terms = strsep(&text, "/");
	struct error *err = pmu_configure(root, pmu, terms, &event->attr);
	struct attr given = event->attr;

	if (err)
		return err;
	set_defaults(event);
	if (given.sample_period) {
		event->attr.sample_period = given.sample_period;
		event->attr.flags = (event->attr.flags & ~ATTR_FREQ) | given.flags;
		if (given.type < PERF_TYPE_HW_CACHE && given.type && !(given.flags & ATTR_FREQ))
			event->attr.sample_type &= ~PERF_SAMPLE_PERIOD;
	} else if (!pmu_can_sample(root, pmu, &event->attr)) {
		event->attr = given;
	}
	return event_name_modify(event, text + (*text == ':'));
}

static struct error *unknown_name(const char *name, struct tracefs *tracefs)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct suggestion nearest = { .typed = name };
	struct error *err = error_new(ERROR_REQUEST, "no event is named \"%s\"", name);

	generic_list(&names, true);

	size_t generic = names.count;

	error_free(tracefs_match(tracefs, "*:*", &names));
	for (size_t i = 0; i < names.count; i++) {
		const char *known = names.items[i];

		suggest_offer_as(&nearest, i < generic ? known : strchr(known, ':') + 1, known);
	}
	error_set_errno(err, ENOENT);
	if (tracefs_is_glob(name))
		return error_hint(err, "a glob matches tracepoints, and has the form SYSTEM:EVENT");
	return suggest_hint(&nearest, err, "`perf2json list` shows the events of this machine");
}

static struct event *add_named(struct events *events, const char *name)
{
	struct event *event = events_add(events);

	event->name = mem_strdup(name);
	return event;
}

struct error *event_name_resolve(const char *name, const struct name_sources *sources,
				 struct events *events)
{
	AUTO_FREE char *copy = mem_strdup(name);
	char *slash = strchr(copy, '/'), *rest = copy;
	struct attr generic;

	if (event_name_is_probe(name))
		return event_name_resolve_probe(name, sources, events);
	if (slash && strchr(slash + 1, '/'))
		return resolve_pmu(copy, sources->pmu_root, add_named(events, name));
	if (strchr(name, ','))
		return error_hint(error_new(ERROR_REQUEST, "\"%s\" is more than one event", name),
				  "repeat -e, or list them in \"events\"");
	if (slash)
		*slash = ':';

	const char *first = strsep(&rest, ":");

	if (generic_find(first, &generic)) {
		struct event *event = add_named(events, name);

		event->attr.type = generic.type;
		event->attr.config = generic.config;
		set_defaults(event);
		return event_name_modify(event, rest);
	}
	if (!rest || (strlen(rest) < 4 && !rest[strspn(rest, MODIFIERS)]))
		return unknown_name(first, sources->tracefs);

	AUTO_FREE char *pattern = mem_printf("%s:%s", first, strsep(&rest, ":"));

	return resolve_tracepoints(pattern, rest, sources->tracefs, events);
}

bool event_name_is_glob(const char *name)
{
	return tracefs_is_glob(name);
}
