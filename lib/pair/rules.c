#include "lib/pair/rules.h"

#include "lib/abi/names.h"
#include "lib/json/jsonw.h"
#include "lib/request/pairs.h"

enum {
	KIND_SYSCALL = PAIR_KIND_FIRST,
	KIND_RAW_SYSCALL,
	KIND_OTHERS
};

/* Whether an event is the entry or exit of a call. Both halves have the same ->place. */
struct call {
	char *place; /* null if it is neither */
	bool is_exit;
	size_t kind; /* 0 for a probe, which gets one for each place */
};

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

static struct pair_role *add_role(struct pair_rules *rules, const struct source *source,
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
	return added;
}

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static struct call syscall_of(const struct trace_format *format)
{
	const char *exit = after(format->name, "sys_exit"),
		   *name = exit ?: after(format->name, "sys_enter");
	bool is_raw = !strcmp(format->system, "raw_syscalls");

	if (!name || (!is_raw && strcmp(format->system, "syscalls")))
		return (struct call){ 0 };
	return (struct call){ mem_printf("%s:%s", format->system, name), exit,
			      is_raw ? KIND_RAW_SYSCALL : KIND_SYSCALL };
}

/* In a recording, only its name shows a return probe: [uk]retprobe:..., or perf's ...__return. */
static struct call probe_of(const struct source *source)
{
	const char *name = source->name, *suffix = strstr(name, "__return");

	if (source->probe_place)
		return (struct call){ mem_strdup(source->probe_place), source->on_return };
	if (*name && strchr("uk", *name) && after(name + 1, "retprobe:"))
		return (struct call){ mem_printf("%c%s", *name, name + strlen("uret")), true };
	if (suffix && !suffix[strlen("__return")])
		return (struct call){ mem_strndup(name, suffix - name), true };
	return (struct call){ mem_strdup(name) };
}

static struct call call_of(const struct source *source)
{
	if (!source_is_listed(source) || !attr_samples(&source->attr))
		return (struct call){ 0 };

	struct call call = source->format ? syscall_of(source->format) : (struct call){ 0 };

	return call.place ? call : probe_of(source);
}

bool pair_rules_sees_all(const struct source *source)
{
	return !(source->attr.flags & ATTR_FREQ) && source->attr.sample_period == 1;
}

/*
 * Whether the two halves of a call can be paired. With hits of both missing, an entry could meet
 * the exit of a later call. A filter that they share keeps or drops both.
 */
static bool can_pair(const struct source *entry, const struct source *exit,
		     struct warnings *warnings)
{
	if (!pair_rules_sees_all(entry) || !pair_rules_sees_all(exit)) {
		error_hint(error_event(warnings_add(warnings,
						    "it is not paired with %s, since only some of "
						    "their hits are sampled",
						    entry->name),
				       exit->name),
			   "leave out -c and -F, or give both the period 1");
		return false;
	}
	if (entry->filter && exit->filter && strcmp(entry->filter, exit->filter))
		error_hint(error_event(warnings_add(warnings,
						    "it and %s have different filters, so an entry "
						    "may be paired with the exit of a later call",
						    entry->name),
				       exit->name),
			   "filter one half, and select the rest with jq");
	return true;
}

/* Only an event whose other half is in the run too gets a role. */
static struct error *add_calls(struct pair_rules *rules, const struct catalog *catalog, bool *any,
			       struct warnings *warnings)
{
	AUTO_FREE struct call *calls = mem_array(catalog->count, sizeof(*calls));
	AUTO_JSON json_t *entries = json_object();
	AUTO_JSON json_t *exits = json_object();
	struct error *err = NULL;

	for (size_t i = 0; i < catalog->count; i++) {
		calls[i] = call_of(catalog->sources[i]);
		if (calls[i].place)
			json_object_set_new_nocheck(calls[i].is_exit ? exits : entries,
						    calls[i].place, json_integer((s64)i));
	}
	for (size_t i = 0; i < catalog->count; i++) {
		const json_t *entry =
			calls[i].place ? json_object_get(entries, calls[i].place) : NULL;
		const json_t *exit = entry ? json_object_get(exits, calls[i].place) : NULL;

		if (err || !exit)
			continue;

		struct source *source = catalog->sources[i];
		struct call *first = &calls[json_integer_value(entry)];
		AUTO(warnings_free) struct warnings repeated = { 0 };

		*any = true;
		if (!can_pair(catalog->sources[first - calls],
			      catalog->sources[json_integer_value(exit)],
			      i == (size_t)json_integer_value(exit) ? warnings : &repeated))
			continue;

		bool is_probe = !first->kind || first->kind >= KIND_OTHERS;

		first->kind = first->kind ?: rules->kind_count++;
		add_role(rules, source,
			 (struct pair_role){ first->kind, calls[i].is_exit, is_probe,
					     catalog->sources[first - calls]->name,
					     .goes_by_stack = source->is_uprobe });
		err = pair_rules_need(source, PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
	}
	for (size_t i = 0; i < catalog->count; i++)
		free(calls[i].place);
	return err;
}

static bool is_called(const struct source *source, const char *name)
{
	AUTO_FREE char *tracepoint =
		source->format ? mem_printf("%s:%s", source->format->system, source->format->name)
			       : NULL;

	return source_is_listed(source) &&
	       (!strcmp(source->name, name) || !strcmp(tracepoint ?: "", name));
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

static struct error *add_half(struct pair_rules *rules, const struct catalog *catalog,
			      const struct custom_pair *custom, bool is_exit)
{
	struct suggestion nearest = { .typed = is_exit ? custom->to : custom->from };
	bool found = false;

	for (size_t i = 0; i < catalog->count; i++) {
		const struct source *source = catalog->sources[i];

		if (source_is_listed(source))
			suggest_offer(&nearest, source->name);
		if (!is_called(source, nearest.typed))
			continue;

		struct error *err = add_key(
			add_role(rules, source, (struct pair_role){ rules->kind_count, is_exit }),
			source, custom->by);

		if (err)
			return err;
		found = true;
	}
	if (found)
		return NULL;
	return error_in_key(
		suggest_hint(&nearest,
			     error_new(ERROR_REQUEST, "the run has no event \"%s\"", nearest.typed),
			     "add it to the run's events"),
		is_exit ? "to" : "from");
}

struct error *pair_rules_make(struct pair_rules *rules, const struct catalog *catalog,
			      const struct options *options, struct warnings *warnings)
{
	struct custom_pair custom;
	bool any = false;

	rules->source_count = catalog->count;
	rules->sources = mem_array(catalog->count, sizeof(*rules->sources));
	rules->kind_count = KIND_OTHERS;

	struct error *err = options->pairs_calls ? add_calls(rules, catalog, &any, warnings) : NULL;

	if (!err && options->pairs_calls && !any &&
	    !format_has(options->format, FORMAT_NEEDS_PAIRS))
		error_hint(
			warnings_add(warnings, "no two events of the run make a pair"),
			"give a sys_enter_* with its sys_exit_*, or a probe with its return probe");
	for (size_t i = 0; !err && i < json_array_size(options->pair); i++) {
		if (!pairs_read_custom(json_array_get(options->pair, i), &custom))
			continue;
		err = add_half(rules, catalog, &custom, false)
			      ?: add_half(rules, catalog, &custom, true);
		err = error_in_key(error_in_index(err, i), "pair");
		rules->kind_count++;
	}
	for (size_t i = 0; i < catalog->count; i++)
		catalog->sources[i]->only_enters =
			rules->sources[i].count && !rules->sources[i].items[0].is_exit;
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
	}
	free(rules->sources);
}
