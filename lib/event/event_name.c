#include "lib/event/event_name.h"

#include <errno.h>
#include <string.h>

#include "lib/abi/generic.h"
#include "lib/event/defaults.h"
#include "lib/event/modifiers.h"
#include "lib/event/pmu_name.h"
#include "lib/event/terms.h"
#include "lib/event/unknown_name.h"
#include "lib/host/pmu.h"
#include "lib/host/vendor.h"

/* A name in its parts: "HEAD/TERMS/MODIFIERS" or "HEAD:MODIFIERS". */
struct parts {
	const char *typed;
	char *head;
	struct strings terms;
	const char *modifiers; /* null if there are none */
	bool has_terms;
};

static struct event *add_named(struct events *events, const struct parts *parts)
{
	struct event *event = events_add(events);

	event->name = mem_strdup(parts->typed);
	return event;
}

static struct error *apply_suffix(struct event *event, const struct parts *parts)
{
	return terms_apply(event, &parts->terms) ?: modifiers_apply(event, parts->modifiers);
}

/* @parts->head is "SYSTEM:EVENT". Each match of a glob is named as if it had been typed. */
static struct error *resolve_tracepoints(const struct parts *parts, struct tracefs *tracefs,
					 struct events *events)
{
	AUTO_STRINGS struct strings names = { 0 };
	const char *pattern = parts->head, *start = strstr(parts->typed, pattern);
	const char *suffix = start ? start + strlen(pattern) : parts->typed + strlen(pattern);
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
		event->name = mem_printf("%.*s%s%s", start ? (int)(start - parts->typed) : 0,
					 parts->typed, event->tracepoint, suffix);
		event->attr.type = PERF_TYPE_TRACEPOINT;
		defaults_set(event);
		err = tracefs_id(tracefs, event->tracepoint, &event->attr.config)
			      ?: apply_suffix(event, parts);
	}
	return err;
}

/* Resolves a vendor's "NAME/TERMS/" as "PMU/NAME,TERMS/", so that the PMU's own terms work. */
static struct error *resolve_vendor_terms(const struct parts *parts, const char *root,
					  const char *pmu, const char *name, struct event *event)
{
	AUTO_STRINGS struct strings terms = { 0 };

	strings_add(&terms, mem_strdup(name));
	for (size_t i = 0; i < parts->terms.count; i++)
		strings_add(&terms, mem_strdup(parts->terms.items[i]));
	return pmu_name_resolve(root, pmu, &terms, event)
		       ?: modifiers_apply(event, parts->modifiers);
}

/* A generic name, a name in sysfs or a vendor's, in that order. */
static struct error *resolve_word(const struct parts *parts, const struct name_sources *sources,
				  struct event *event)
{
	AUTO_STRINGS struct strings pmus = { 0 };
	const char *word = terms_unquote(parts->head);

	if (generic_find(word, &event->attr)) {
		defaults_set(event);
		return apply_suffix(event, parts);
	}
	pmu_name_find_alias(sources->pmu_root, word, &pmus);
	if (pmus.count)
		return pmu_name_resolve_alias(sources->pmu_root, &pmus, word, &parts->terms, event)
			       ?: modifiers_apply(event, parts->modifiers);

	AUTO_FREE char *pmu =
		parts->terms.count ? pmu_name_of_vendor_event(sources->pmu_root, word) : NULL;

	if (pmu)
		return resolve_vendor_terms(parts, sources->pmu_root, pmu, word, event);

	AUTO_ERROR struct error *err = pmu_name_resolve_vendor(sources->pmu_root, word, event);

	if (!err)
		return apply_suffix(event, parts);

	/* A name with a dot is a vendor's. If libpfm4 is missing, say so. */
	if (err->code != ENOENT || (strchr(word, '.') && !vendor_load()))
		return TAKE(err);
	if (!parts->has_terms)
		return unknown_name_error(word, sources);
	return pmu_unknown(sources->pmu_root, word);
}

static struct error *resolve_pmu(const struct parts *parts, const char *root, struct event *event)
{
	return pmu_name_resolve(root, parts->head, &parts->terms, event)
		       ?: modifiers_apply(event, parts->modifiers);
}

/* Whether @parts->head is "TYPE:CONFIG" in numbers, which then go into @attr. */
static bool parse_numeric(const struct parts *parts, struct attr *attr)
{
	AUTO_FREE char *copy = mem_strdup(parts->head);
	char *config = copy;
	u64 type;

	if (!number_parse(strsep(&config, ":"), &type) || type > UINT32_MAX ||
	    !number_parse(config, &attr->config))
		return false;
	attr->type = type;
	return true;
}

/* Resolves "TYPE:CONFIG" in numbers, or else the tracepoint "SYSTEM:EVENT". */
static struct error *resolve_two_words(const struct parts *parts,
				       const struct name_sources *sources, struct events *events)
{
	struct attr numbers = { 0 };

	if (!parse_numeric(parts, &numbers))
		return resolve_tracepoints(parts, sources->tracefs, events);

	struct event *event = add_named(events, parts);

	event->attr.type = numbers.type;
	event->attr.config = numbers.config;
	pmu_name_set_defaults(event, sources->pmu_root);
	return apply_suffix(event, parts);
}

/* Takes "/TERMS/MODIFIERS" off the head, given the first of the two slashes. */
static void cut_terms(struct parts *parts, char *open)
{
	char *close = strchr(open + 1, '/');

	*open = *close = '\0';
	terms_split(open + 1, &parts->terms);
	parts->has_terms = true;
	parts->modifiers = close[1] ? close + 1 + (close[1] == ':') : NULL;
}

/*
 * Resolves a probe or a "pfm:" name. Such a name may have slashes of its own, so a final "/.../" is
 * taken for terms only if it starts with a known term.
 */
static struct error *resolve_prefixed(struct parts *parts, const struct name_sources *sources,
				      struct events *events)
{
	char *close = strrchr(parts->head, '/');
	char *open = close ? memrchr(parts->head, '/', close - parts->head) : NULL;
	size_t first = events->count;
	struct error *err;

	if (open && terms_is_common(open + 1) && modifiers_are_valid(close + 1 + (close[1] == ':')))
		cut_terms(parts, open);
	if (event_name_is_probe(parts->head))
		err = event_name_resolve_probe(parts->head, sources, events);
	else
		err = pmu_name_resolve_vendor(sources->pmu_root, parts->head + strlen("pfm:"),
					      add_named(events, parts));
	for (size_t i = first; !err && i < events->count; i++) {
		struct event *event = events->items[i];

		if (event_name_is_probe(parts->head))
			mem_append(&event->name, "%s", parts->typed + strlen(parts->head));
		err = apply_suffix(event, parts);
	}
	return err;
}

/* Whether "@word:@rest" is a name with modifiers, as opposed to a tracepoint. */
static bool is_word(const char *word, const char *rest, const struct name_sources *sources)
{
	AUTO_FREE char *tracepoint = mem_printf("%s:%.*s", word, (int)strcspn(rest, ":"), rest);
	struct attr generic;
	bool is_generic = generic_find(word, &generic), has_modifiers = modifiers_are_valid(rest);

	if (is_generic == has_modifiers)
		return is_generic;
	return !event_name_is_tracepoint(tracepoint, sources);
}

/* A name without terms, where a colon may start modifiers or the second half of a tracepoint. */
static struct error *resolve_plain(struct parts *parts, const struct name_sources *sources,
				   struct events *events)
{
	char *colon = strpbrk(parts->head, ":/");

	if (strchr(parts->head, ','))
		return error_hint(
			error_new(ERROR_REQUEST, "\"%s\" is more than one event", parts->typed),
			"give that list to -e, or list them in \"events\"");
	if (!colon)
		return resolve_word(parts, sources, add_named(events, parts));
	*colon = '\0';
	if (is_word(parts->head, colon + 1, sources)) {
		parts->modifiers = colon + 1;
		return resolve_word(parts, sources, add_named(events, parts));
	}
	*colon = ':';
	colon = strchr(colon + 1, ':');
	if (colon) {
		*colon = '\0';
		parts->modifiers = colon + 1;
	}
	return resolve_two_words(parts, sources, events);
}

/* bpftrace writes "tracepoint:SYSTEM:EVENT", or "t:" for short. */
static size_t bpftrace_prefix_length(const char *name)
{
	size_t length = strcspn(name, ":") + 1;
	bool has_prefix = !strncmp(name, "tracepoint:", length) || !strncmp(name, "t:", length);

	return has_prefix && strchr(name + length, ':') ? length : 0;
}

static struct error *resolve_parts(struct parts *parts, const struct name_sources *sources,
				   struct events *events)
{
	AUTO_STRINGS struct strings pmus = { 0 };

	if (event_name_is_probe(parts->head) || !strncmp(parts->head, "pfm:", 4))
		return resolve_prefixed(parts, sources, events);
	parts->head += bpftrace_prefix_length(parts->head);

	char *slash = strchr(parts->head, '/');

	if (!slash || !strchr(slash + 1, '/'))
		return resolve_plain(parts, sources, events);
	cut_terms(parts, slash);
	parts->head = terms_unquote(parts->head);
	if (strchr(parts->head, ':') && !parts->modifiers)
		return resolve_plain(parts, sources, events);
	if (strchr(parts->head, ':'))
		return resolve_two_words(parts, sources, events);
	pmu_match(sources->pmu_root, parts->head, &pmus);
	if (pmus.count)
		return resolve_pmu(parts, sources->pmu_root, add_named(events, parts));
	return resolve_word(parts, sources, add_named(events, parts));
}

struct error *event_name_resolve(const char *name, const struct name_sources *sources,
				 struct events *events)
{
	AUTO_FREE char *copy = mem_strdup(name);
	struct parts parts = { .typed = name, .head = copy };
	struct error *err = resolve_parts(&parts, sources, events);

	strings_free(&parts.terms);
	return err;
}

bool event_name_is_glob(const char *name)
{
	return tracefs_is_glob(name);
}

bool event_name_is_tracepoint(const char *name, const struct name_sources *sources)
{
	u64 id;
	AUTO_ERROR struct error *err = tracefs_id(sources->tracefs, name, &id);

	return !err;
}
