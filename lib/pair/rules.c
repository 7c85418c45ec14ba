#include "lib/pair/rules.h"

#include <assert.h>

#include "lib/abi/names.h"
#include "lib/json/jsonw.h"
#include "lib/pair/call_rules.h"
#include "lib/request/call_filters.h"
#include "lib/request/calls.h"
#include "lib/request/pairs.h"

struct error *pair_rules_need(const struct source *source, u64 fields)
{
	u64 missing = fields & ~source->attr.sample_type;

	if (!missing)
		return NULL;

	const char *bit = names_name(&sample_names, missing & -missing);
	struct error *err =
		error_new(ERROR_REQUEST, "its samples lack %s, so they cannot be paired", bit);

	return error_event(error_field(error_hint(err, "add it to sample_type"), "sample_type"),
			   source->name);
}

bool pair_rules_sees_every_hit(const struct source *source)
{
	return !(source->attr.flags & ATTR_FREQ) && source->attr.sample_period == 1;
}

struct error *pair_rules_need_every_hit(const struct source *source, const char *what)
{
	if (pair_rules_sees_every_hit(source))
		return NULL;
	return error_event(
		error_hint(error_new(ERROR_REQUEST, "%s cannot be measured from some of its hits",
				     what),
			   "leave out -c and -F, or give it the period 1"),
		source->name);
}

bool pair_rules_loses_threads(const struct source *source)
{
	for (size_t i = 0; source->is_on_some_cpus && i < source->catalog->count; i++)
		if (source->catalog->sources[i]->marks_unwatched)
			return false;
	return source->is_on_some_cpus;
}

struct pair_role *pair_rules_add_role(struct pair_rules *rules, const struct source *source,
				      struct pair_role role)
{
	struct source_roles *roles = &rules->sources[source->index];
	struct pair_role *added = MEM_PUSH(roles->items, roles->count);

	/* Exits go first, so a sample ends one pair before it begins another. */
	if (role.is_exit) {
		added = roles->items;
		memmove(added + 1, added, (roles->count - 1) * sizeof(*added));
	}
	*added = role;
	added->rules = rules;
	return added;
}

bool pair_role_involves(const struct pair_role *role, const struct source *source)
{
	if (source->index >= role->rules->source_count)
		return false;

	const struct source_roles *roles = &role->rules->sources[source->index];

	for (size_t i = 0; i < roles->count; i++)
		if (roles->items[i].kind == role->kind && roles->items[i].call == role->call)
			return true;
	return false;
}

bool pair_rules_names(const struct source *source, const char *typed)
{
	return source_is_listed(source) && call_event_is_named(typed, source->name, source->format);
}

static struct error *add_key(struct pair_role *role, const struct source *source, const json_t *by)
{
	const json_t *to;
	const char *from;

	json_object_foreach((json_t *)by, from, to) {
		const char *path = role->is_exit ? json_string_value(to) : from;
		struct selector *selector = *MEM_PUSH(role->by, role->by_count) =
			selector_new(path);

		if (!selector_fits(selector, source))
			return error_hint(error_new(ERROR_REQUEST, "%s has no field \"%s\"",
						    source->name, path),
					  "`perf2json describe` lists a tracepoint's fields, which "
					  "are raw.NAME here");
	}
	return pair_rules_need(source, PERF_SAMPLE_TIME | (role->by_count ? 0 : PERF_SAMPLE_TID));
}

/* Gives a role to each event that one half of @custom names. Sets *@first to one of the events. */
static struct error *add_half(struct pair_rules *rules, const struct catalog *catalog,
			      const struct custom_pair *custom, struct pair_role role,
			      const struct source **first)
{
	struct suggestion nearest = { .typed = role.is_exit ? custom->to : custom->from };

	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];

		if (source_is_listed(source))
			suggest_offer(&nearest, source->name);
		if (!pair_rules_names(source, nearest.typed))
			continue;

		struct error *err =
			add_key(pair_rules_add_role(rules, source, role), source, custom->by)
				?: pair_rules_need_every_hit(source, "pairs");

		if (err)
			return err;
		*first = *first ?: source;
	}
	if (*first)
		return NULL;
	return error_in_key(
		suggest_hint(&nearest,
			     error_new(ERROR_REQUEST, "the run has no event \"%s\"", nearest.typed),
			     "add it to the run's events"),
		role.is_exit ? "to" : "from");
}

/* Whether a hit of @source, as a half of @custom, can go unseen on a CPU that is not watched. */
static bool misses_cpus(const struct custom_pair *custom, const struct source *source)
{
	if (!json_object_size(custom->by))
		return pair_rules_loses_threads(source);
	return source->is_on_some_cpus &&
	       strcmp(json_string_value(json_object_get(custom->by, "cpu")) ?: "", "cpu");
}

/* selector_check() warns where a key of the sample, such as "pid", hides a payload's field. */
static void warn_of_hidden(const char *path, const struct catalog *catalog,
			   struct warnings *warnings)
{
	struct selector *selector = selector_new(path);

	error_free(selector_check(selector, &(struct run_info){ catalog }, false, warnings));
	selector_free(selector);
}

static struct error *add_custom(struct pair_rules *rules, const struct catalog *catalog,
				const struct custom_pair *custom, struct warnings *warnings)
{
	struct pair_role entry = { .kind = rules->kind_count++ }, exit = entry;
	const struct source *from = NULL, *to = NULL;

	exit.is_exit = true;
	for (size_t i = 0; i < catalog->count; i++)
		entry.misses_exits |= pair_rules_names(catalog->sources[i], custom->to) &&
				      misses_cpus(custom, catalog->sources[i]);

	struct error *err = add_half(rules, catalog, custom, entry, &from)
				    ?: add_half(rules, catalog, custom, exit, &to);

	if (err)
		return err;
	assert(from && to);

	const json_t *to_path;
	const char *from_path;

	json_object_foreach((json_t *)custom->by, from_path, to_path) {
		warn_of_hidden(from_path, catalog, warnings);
		if (strcmp(from_path, json_string_value(to_path)))
			warn_of_hidden(json_string_value(to_path), catalog, warnings);
	}
	if (entry.misses_exits && misses_cpus(custom, from))
		return error_hint(error_new(ERROR_REQUEST,
					    "%s and %s are watched on some CPUs only, so an entry "
					    "could be paired with a later one's exit",
					    from->name, to->name),
				  "watch every CPU for one of them");
	if (call_filters_diverge(from->filter, to->filter))
		error_hint(error_event(warnings_add(warnings,
						    "it and %s have different filters, so a pair "
						    "runs on past the hits that they drop",
						    from->name),
				       to->name),
			   "to select whole pairs, drop the filters and select the lines with "
			   "--where");
	return NULL;
}

static struct error *add_pairs(struct pair_rules *rules, const struct catalog *catalog,
			       const struct options *options, struct warnings *warnings)
{
	struct call_rules *calls = call_rules_new(catalog, options);
	struct custom_pair custom;
	struct error *err = NULL;

	for (size_t i = 0; !err && i < json_array_size(options->pair); i++) {
		if (pairs_read_custom(json_array_get(options->pair, i), &custom) &&
		    !call_rules_take(calls, &custom))
			err = add_custom(rules, catalog, &custom, warnings);
		err = error_in_key(error_in_index(err, i), "pair");
	}
	if (!err)
		err = call_rules_add(calls, rules, warnings);
	call_rules_free(calls);
	return err;
}

struct error *pair_rules_make(struct pair_rules *rules, const struct catalog *catalog,
			      const struct options *options, struct warnings *warnings)
{
	rules->source_count = catalog->count;
	rules->sources = mem_array(catalog->count, sizeof(*rules->sources));
	rules->kind_count = PAIR_OTHERS;

	struct error *err = add_pairs(rules, catalog, options, warnings);

	for (size_t i = 0; i < catalog->count; i++) {
		struct source *source = catalog->sources[i];
		struct source_roles *roles = &rules->sources[i];

		rules->on_some_cpus |= roles->count && source->is_on_some_cpus;
		source->only_enters = roles->count && !roles->items[0].is_exit;
		rules->sees_tasks_end |= source->attr.flags & ATTR_SAMPLE_ID_ALL &&
					 source->attr.flags & (ATTR_TASK | ATTR_COMM | ATTR_MMAP);
		if (!source->half.deferred)
			continue;
		roles->filter = filter_evaluator_new(source->half.deferred,
						     &(struct filter_scope){ source->format });
		if (!roles->filter && !err)
			err = error_event(
				error_hint(error_new(ERROR_REQUEST,
						     "its samples lack the fields of the filter %s",
						     source->half.deferred),
					   "drop the filter"),
				source->name);
	}
	return err;
}

void pair_rules_free(struct pair_rules *rules)
{
	for (size_t i = 0; i < rules->source_count; i++) {
		struct source_roles *roles = &rules->sources[i];

		for (size_t r = 0; r < roles->count; r++) {
			const struct pair_role *role = &roles->items[r];

			for (size_t j = 0; j < role->by_count; j++)
				selector_free(role->by[j]);
			free(role->by);
		}
		free(roles->items);
		filter_evaluator_free(roles->filter);
	}
	free(rules->sources);
}
