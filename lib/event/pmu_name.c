#include "lib/event/pmu_name.h"

#include <errno.h>
#include <string.h>

#include "lib/event/defaults.h"
#include "lib/event/event_pmu.h"
#include "lib/event/modifiers.h"
#include "lib/event/terms.h"
#include "lib/host/pmu.h"
#include "lib/host/pmu_terms.h"
#include "lib/host/vendor.h"

/* Whether @term is for @pmu. A PMU's own term or event hides a common term of the same name. */
static bool is_for_pmu(const char *root, const char *pmu, const char *term)
{
	if (!terms_is_common(term) || !strncmp(term, "config", 6))
		return true;

	AUTO_FREE char *name = mem_strndup(term, strcspn(term, "= "));
	AUTO_FREE char *format = pmu_read(root, pmu, "format", name);
	AUTO_FREE char *event = strchr(term, '=') ? NULL : pmu_read(root, pmu, "events", name);

	return format || event;
}

static void read_unit(const char *root, const char *pmu, const char *alias, struct event *event)
{
	AUTO_FREE char *unit_file = mem_printf("%s.unit", alias);
	AUTO_FREE char *scale_file = mem_printf("%s.scale", alias);
	AUTO_FREE char *scale = pmu_read(root, pmu, "events", scale_file);
	double factor = scale ? strtod(scale, NULL) : 0;

	event->unit = pmu_read(root, pmu, "events", unit_file);
	event->scale = factor > 0 && __builtin_isfinite(factor) ? factor : 0;
}

/* Applies @terms on each of @pmus. A PMU that lacks the event is skipped, unless all lack it. */
static struct error *configure_each(const char *root, const struct strings *pmus, const char *terms,
				    struct event *event)
{
	AUTO_ERROR struct error *missing = NULL;

	for (size_t i = 0; i < pmus->count; i++) {
		struct attr attr = event->attr;
		AUTO_FREE char *alias = NULL;
		AUTO_ERROR struct error *err =
			pmu_configure_event(root, pmus->items[i], terms, &attr, &alias);

		if (err && err->code != ENOENT)
			return TAKE(err);
		if (err) {
			missing = missing ?: TAKE(err);
			continue;
		}
		if (alias && !event->pmu_count)
			read_unit(root, pmus->items[i], alias, event);
		event_pmu_add(event, root, pmus->items[i], &attr);
	}
	if (!event->pmu_count)
		return TAKE(missing);
	event->attr = event->pmus[0].attr;
	return NULL;
}

/* Sysfs does not say whether a PMU can sample, so this asks the kernel. */
static bool can_sample(const struct event *event)
{
	int code = event->attr.type < PERF_TYPE_MAX ? 0 : event_pmu_try(event, &event->attr);

	return code != EINVAL && code != EOPNOTSUPP;
}

void pmu_name_set_defaults(struct event *event, const char *root)
{
	event->asked.one_pmu = true;
	event_pmu_find(event, root, false);
	defaults_set(event);
	if (!can_sample(event))
		defaults_count_only(event);
}

static struct error *resolve_on(const char *root, const struct strings *pmus, const char *alias,
				const struct strings *terms, struct event *event)
{
	AUTO_STRINGS struct strings common = { 0 };
	AUTO_FREE char *own = mem_strdup(alias);

	for (size_t i = 0; i < terms->count; i++) {
		if (is_for_pmu(root, pmus->items[0], terms->items[i]))
			mem_append(&own, ",%s", terms->items[i]);
		else
			strings_add(&common, mem_strdup(terms->items[i]));
	}

	struct error *err = configure_each(root, pmus, own, event);
	struct attr given = event->attr;

	if (err)
		return err;
	defaults_set(event);
	if (given.sample_period)
		terms_set_rate(event, given.sample_period, given.flags & ATTR_FREQ);
	else if (!can_sample(event))
		defaults_count_only(event);
	return terms_apply(event, &common);
}

/*
 * If one of @terms is a vendor's name for an event of @pmu, puts that event's configs in @attr and
 * returns true. The remaining terms are added to @others.
 */
static bool take_vendor_term(const char *root, const char *pmu, const struct strings *terms,
			     struct attr *attr, struct strings *others)
{
	bool taken = false;
	u32 type;

	for (size_t i = 0; pmu_type(root, pmu, &type) && i < terms->count; i++) {
		const char *term = terms->items[i];
		struct vendor_event found = { .type = ~type };

		if (!taken && !strchr(term, '=') && !terms_is_common(term))
			error_free(vendor_encode(term, &found));
		if (found.type != type) {
			strings_add(others, mem_strdup(term));
			continue;
		}
		attr->config = found.config;
		attr->config1 = found.config1;
		attr->config2 = found.config2;
		taken = true;
	}
	return taken;
}

struct error *pmu_name_resolve(const char *root, const char *pmu, const struct strings *terms,
			       struct event *event)
{
	AUTO_STRINGS struct strings pmus = { 0 };
	AUTO_STRINGS struct strings others = { 0 };

	pmu_match(root, pmu, &pmus);
	if (!pmus.count)
		return pmu_unknown(root, pmu);

	AUTO_ERROR struct error *err = resolve_on(root, &pmus, "", terms, event);

	if (err && !event->pmu_count &&
	    take_vendor_term(root, pmus.items[0], terms, &event->attr, &others))
		return resolve_on(root, &pmus, "", &others, event);
	return TAKE(err);
}

static void keep_those_with(const char *root, const char *alias, struct strings *candidates,
			    struct strings *pmus)
{
	for (size_t i = 0; i < candidates->count; i++) {
		AUTO_FREE char *found = pmu_find_event(root, candidates->items[i], alias);

		if (found)
			strings_add(pmus, TAKE(candidates->items[i]));
	}
}

void pmu_name_find_alias(const char *root, const char *alias, struct strings *pmus)
{
	AUTO_STRINGS struct strings cores = { 0 };
	AUTO_STRINGS struct strings all = { 0 };

	pmu_list_cores(root, &cores);
	keep_those_with(root, alias, &cores, pmus);
	if (pmus->count)
		return;
	pmu_list(root, &all);
	keep_those_with(root, alias, &all, pmus);
}

/*
 * A PMU in @pmus that is unrelated to the first, and so may mean something else by the same event
 * name; or null. Core PMUs are all related, as are the numbered instances of one unit.
 */
static const char *find_stranger(const char *root, const struct strings *pmus)
{
	AUTO_NUMBERS struct numbers core_cpus = { 0 };
	size_t stem = pmu_stem_length(pmus->items[0]);

	pmu_core_cpus(root, pmus->items[0], &core_cpus);
	for (size_t i = 1; !core_cpus.count && i < pmus->count; i++)
		if (pmu_stem_length(pmus->items[i]) != stem ||
		    strncmp(pmus->items[0], pmus->items[i], stem))
			return pmus->items[i];
	return NULL;
}

struct error *pmu_name_resolve_alias(const char *root, const struct strings *pmus,
				     const char *alias, const struct strings *terms,
				     struct event *event)
{
	const char *first = pmus->items[0], *other = find_stranger(root, pmus);

	if (!other)
		return resolve_on(root, pmus, alias, terms, event);
	return error_hint(
		error_new(ERROR_REQUEST, "several kinds of PMU have an event \"%s\"", alias),
		"choose one, as in %.*s/%s/ or %.*s/%s/", (int)pmu_stem_length(first), first, alias,
		(int)pmu_stem_length(other), other, alias);
}

char *pmu_name_of_vendor_event(const char *root, const char *name)
{
	struct vendor_event found;
	AUTO_ERROR struct error *err = vendor_encode(name, &found);

	return err ? NULL : pmu_name(root, found.type);
}

struct error *pmu_name_resolve_vendor(const char *root, const char *name, struct event *event)
{
	struct attr *attr = &event->attr;
	struct vendor_event found;
	struct error *err = vendor_encode(name, &found);

	if (err)
		return err;
	attr->type = found.type;
	attr->config = found.config;
	attr->config1 = found.config1;
	attr->config2 = found.config2;
	attr->flags |= (u64)found.precise << ATTR_PRECISE_SHIFT;
	pmu_name_set_defaults(event, root);
	if (found.period)
		terms_set_rate(event, found.period, found.is_frequency);
	return modifiers_apply(event, *found.modifiers ? found.modifiers : NULL);
}
