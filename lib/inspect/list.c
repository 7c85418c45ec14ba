#include "lib/inspect/list.h"

#include <fnmatch.h>
#include <math.h>

#include "lib/abi/generic.h"
#include "lib/base/utf8.h"
#include "lib/diagnose/diagnose.h"
#include "lib/host/pmu.h"
#include "lib/host/tracefs.h"
#include "lib/host/vendor.h"
#include "lib/output/console.h"
#include "lib/probe/site.h"
#include "lib/request/call_set.h"
#include "lib/trace/syscall_names.h"

/* The events of this machine, by where their names come from. */
enum origin {
	ORIGIN_GENERIC,
	ORIGIN_PMU,
	ORIGIN_VENDOR,
	ORIGIN_TRACEPOINT,
	ORIGIN_COUNT,
};

struct listing {
	struct output *output;
	bool text;
	struct tracefs *tracefs;
	struct strings names[ORIGIN_COUNT];
	struct strings descriptions; /* of the vendor's names */
	struct strings words;	     /* what the user looks for */
	bool *by_substring;	     /* for each word: match as a substring, as nothing else did */
};

static void listing_free(struct listing *listing)
{
	for (size_t i = 0; i < ORIGIN_COUNT; i++)
		strings_free(&listing->names[i]);
	strings_free(&listing->descriptions);
	strings_free(&listing->words);
	free(listing->by_substring);
	tracefs_free(listing->tracefs);
}

static const char *kind_of(enum origin origin, const char *name)
{
	struct attr attr = { 0 };

	if (origin != ORIGIN_GENERIC)
		return origin == ORIGIN_PMU	 ? "pmu"
		       : origin == ORIGIN_VENDOR ? "vendor"
						 : "tracepoint";
	generic_find(name, &attr);
	return attr.type == PERF_TYPE_SOFTWARE	 ? "software"
	       : attr.type == PERF_TYPE_HARDWARE ? "hardware"
						 : "cache";
}

/* The kind of events that @word stands for in `perf list`, or null. */
static const char *kind_named(const char *word)
{
	static const char *const kinds[][2] = {
		{ "hw", "hardware" }, { "sw", "software" },	      { "hwcache", "cache" },
		{ "pmu", "pmu" },     { "tracepoint", "tracepoint" },
	};

	/* "cache" is not taken as a kind, so that it also finds names such as cache-misses. */
	for (size_t i = 0; strcmp(word, "cache") && i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(word, kinds[i][0]) || !strcmp(word, kinds[i][1]))
			return kinds[i][1];
	return NULL;
}

/* A word without wildcards also finds the events of that system or PMU. */
static bool matches(const struct listing *listing, size_t index, enum origin origin,
		    const char *name)
{
	const char *word = listing->words.items[index];
	size_t length = strcspn(name, ":/");

	if (kind_named(word))
		return !strcmp(kind_named(word), kind_of(origin, name));
	if (listing->by_substring[index])
		return strcasestr(name, word);
	return !fnmatch(word, name, origin == ORIGIN_VENDOR ? FNM_CASEFOLD : 0) ||
	       (!strncmp(word, name, length) && !word[length]);
}

static bool finds_any(const struct listing *listing, size_t index)
{
	for (enum origin origin = 0; origin < ORIGIN_COUNT; origin++)
		for (size_t i = 0; i < listing->names[origin].count; i++)
			if (matches(listing, index, origin, listing->names[origin].items[i]))
				return true;
	return false;
}

static bool is_wanted(const struct listing *listing, enum origin origin, const char *name)
{
	for (size_t i = 0; i < listing->words.count; i++)
		if (matches(listing, i, origin, name))
			return true;
	return !listing->words.count;
}

/* Takes ownership of @details. */
static void print_event(struct listing *listing, const char *name, const char *kind,
			json_t *details)
{
	AUTO_JSON json_t *line = json_pack("{so ss}", "event", json_text(name), "kind", kind);
	AUTO_FREE char *printable = utf8_printable(bytes_of(name));
	const char *description = json_string_value(json_object_get(details, "description"));
	struct buffer *w = &listing->output->w;

	json_object_update(line, details);
	if (!listing->text)
		jsonw_line(w, line);
	else if (description)
		buffer_printf(w, "%-11s %-44s  %s\n", kind, printable, description);
	else
		buffer_printf(w, "%-11s %s\n", kind, printable);
	json_decref(details);
	output_line_done(listing->output);
}

/* Hardware events are listed only if they open, since many machines have no counters. */
static void print_generic(struct listing *listing, const char *name, size_t index)
{
	struct perf_call call = perf_dummy_call();

	(void)index;
	generic_find(name, &call.attr);
	if (call.attr.type == PERF_TYPE_SOFTWARE || !diagnose_try_counter(&call))
		print_event(listing, name, kind_of(ORIGIN_GENERIC, name),
			    json_pack("{sI}", "config", (s64)call.attr.config));
}

/* @name is "PMU/EVENT/". */
static void print_pmu_event(struct listing *listing, const char *name, size_t index)
{
	AUTO_FREE char *copy = mem_strdup(name);
	char *rest = copy, *pmu = strsep(&rest, "/"), *event = strsep(&rest, "/");
	AUTO_FREE char *unit_file = mem_printf("%s.unit", event);
	AUTO_FREE char *scale_file = mem_printf("%s.scale", event);
	AUTO_FREE char *unit = pmu_read(PMU_ROOT, pmu, "events", unit_file);
	AUTO_FREE char *scale = pmu_read(PMU_ROOT, pmu, "events", scale_file);
	double factor = scale ? strtod(scale, NULL) : 0;

	(void)index;
	print_event(listing, name, "pmu",
		    json_pack("{so so* so*}", "pmu", json_text(pmu), "unit",
			      unit ? json_text(unit) : NULL, "scale",
			      isnormal(factor) ? json_real(factor) : NULL));
}

static void print_vendor_event(struct listing *listing, const char *name, size_t index)
{
	print_event(
		listing, name, "vendor",
		json_pack("{so}", "description", json_text(listing->descriptions.items[index])));
}

static void print_tracepoint(struct listing *listing, const char *name, size_t index)
{
	u64 id = 0;
	AUTO_ERROR struct error *no_id = tracefs_id(listing->tracefs, name, &id);

	(void)index;
	print_event(listing, name, "tracepoint",
		    no_id ? json_object() : json_pack("{sI}", "id", (s64)id));
}

static void (*const printers[ORIGIN_COUNT])(struct listing *, const char *name, size_t index) = {
	[ORIGIN_GENERIC] = print_generic,
	[ORIGIN_PMU] = print_pmu_event,
	[ORIGIN_VENDOR] = print_vendor_event,
	[ORIGIN_TRACEPOINT] = print_tracepoint,
};

/* Fills in @listing->names. An error means only that the tracepoints are missing. */
static struct error *collect_names(struct listing *listing)
{
	AUTO_STRINGS struct strings pmus = { 0 };

	generic_list(&listing->names[ORIGIN_GENERIC], false);
	pmu_list(PMU_ROOT, &pmus);
	for (size_t i = 0; i < pmus.count; i++) {
		AUTO_STRINGS struct strings events = { 0 };

		pmu_list_events(PMU_ROOT, pmus.items[i], &events);
		for (size_t j = 0; j < events.count; j++)
			strings_add(&listing->names[ORIGIN_PMU],
				    mem_printf("%s/%s/", pmus.items[i], events.items[j]));
	}
	vendor_list(&listing->names[ORIGIN_VENDOR], &listing->descriptions);
	return tracefs_match(listing->tracefs, "*:*", &listing->names[ORIGIN_TRACEPOINT]);
}

static bool is_probe_glob(const char *glob)
{
	return !fnmatch("uprobe:*", glob, 0) || !fnmatch("uretprobe:*", glob, 0) ||
	       !fnmatch("usdt:*", glob, 0);
}

/* @glob is "KIND:PATH[:PATTERN]". */
static struct error *list_probes(struct listing *listing, const char *glob)
{
	AUTO(probe_sites_free) struct probe_sites sites = { 0 };
	AUTO_FREE char *copy = mem_strdup(glob);
	char *pattern = copy, *kind = strsep(&pattern, ":"), *file = strsep(&pattern, ":");
	bool usdt = !strcmp(kind, "usdt");
	struct error *err = (usdt ? probe_find_usdt
				  : probe_find_functions)(file, pattern ? pattern : "*", &sites);

	for (size_t i = 0; !err && i < sites.count; i++) {
		const struct probe_site *site = &sites.items[i];
		AUTO_FREE char *name = mem_printf("%s:%s:%s", kind, file, site->name);
		json_t *details = json_pack("{so sI}", "path", json_text(sites.path), "offset",
					    (s64)site->offset);

		/*
		 * List each name once. A name opens all its sites, so a user who passed it twice
		 * would get every sample twice.
		 */
		if (i && !strcmp(site->name, site[-1].name)) {
			json_decref(details);
			continue;
		}
		if (usdt) {
			json_object_set_new(details, "semaphore", json_boolean(site->semaphore));
			json_object_set_new(details, "arguments",
					    json_text(site->arguments ? site->arguments : ""));
		}
		print_event(listing, name, kind, details);
	}
	return err;
}

/* The system calls of a class of `trace -e`, such as "%file". */
static struct error *list_calls(struct listing *listing, char *class)
{
	AUTO(call_set_free) struct call_set set = { 0 };
	AUTO_STRINGS struct strings calls = { 0 };
	struct error *err =
		call_set_parse(&set, &(struct strings){ .items = &class, .count = 1 }, arch_host());

	syscall_names_load(arch_host(), &calls);
	for (size_t i = 0; !err && i < calls.count; i++)
		if (*calls.items[i] && call_set_has(&set, calls.items[i]))
			print_event(listing, calls.items[i], "syscall",
				    json_pack("{sI}", "number", (s64)i));
	return err;
}

static struct error *list_machine(struct listing *listing, const struct options *options)
{
	const struct strings *words = &listing->words;
	AUTO_ERROR struct error *err = collect_names(listing);

	listing->by_substring = mem_array(words->count, sizeof(bool));
	for (size_t i = 0; i < words->count; i++)
		listing->by_substring[i] = *words->items[i] && !finds_any(listing, i);
	for (enum origin origin = 0; origin < ORIGIN_COUNT; origin++)
		for (size_t i = 0; i < listing->names[origin].count; i++)
			if (is_wanted(listing, origin, listing->names[origin].items[i]))
				printers[origin](listing, listing->names[origin].items[i], i);

	bool is_partial = !words->count;

	for (size_t i = 0; i < words->count; i++) {
		if (!finds_any(listing, i) && (err || !kind_named(words->items[i])))
			return err ? TAKE(err) : tracefs_unknown(listing->tracefs, words->items[i]);
		is_partial |= listing->by_substring[i];
	}
	if (err && options->tracefs)
		return TAKE(err);
	if (err && is_partial && !options->quiet) {
		err->kind = ERROR_NONE;
		console_report(error_context(err, "tracepoints are left out"));
	}
	return NULL;
}

struct error *list_events(const struct strings *patterns, const struct options *options,
			  struct output *out)
{
	AUTO(listing_free)
	struct listing listing = { out, options->text, tracefs_new(options->tracefs) };
	struct error *err = NULL;

	for (size_t i = 0; !err && i < patterns->count; i++) {
		if (is_probe_glob(patterns->items[i]))
			err = list_probes(&listing, patterns->items[i]);
		else if (*patterns->items[i] == '%')
			err = list_calls(&listing, patterns->items[i]);
		else
			strings_add(&listing.words, mem_strdup(patterns->items[i]));
	}
	if (!err && (listing.words.count || !patterns->count))
		err = list_machine(&listing, options);
	return err;
}
