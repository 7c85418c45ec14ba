#include "lib/inspect/list.h"

#include <fnmatch.h>

#include "lib/abi/generic.h"
#include "lib/base/utf8.h"
#include "lib/elf/probe.h"
#include "lib/host/perf_call.h"
#include "lib/host/pmu.h"
#include "lib/host/tracefs.h"
#include "lib/output/console.h"

struct listing {
	struct output *output;
	bool text;
	struct strings globs;
	bool *matched; /* by glob */
};

/* A word without wildcards also finds the events of that system or PMU. */
static bool is_wanted(struct listing *listing, const char *name)
{
	bool wanted = !listing->globs.count;

	for (size_t i = 0; i < listing->globs.count; i++) {
		const char *glob = listing->globs.items[i];
		size_t length = strcspn(name, ":/");

		if (!fnmatch(glob, name, 0) || (!strncmp(glob, name, length) && !glob[length]))
			wanted = listing->matched[i] = true;
	}
	return wanted;
}

/* Takes ownership of @details. */
static void print_event(struct listing *listing, const char *name, const char *kind,
			json_t *details)
{
	AUTO_JSON json_t *line = json_pack("{so ss}", "event", json_text(name), "kind", kind);
	AUTO_FREE char *printable = utf8_printable(bytes_of(name));
	struct buffer *w = &listing->output->w;

	json_object_update(line, details);
	json_decref(details);
	if (listing->text)
		buffer_printf(w, "%-11s %s\n", kind, printable);
	else
		jsonw_line(w, line);
	output_line_done(listing->output);
}

/* Hardware events are listed only if they open, since many machines have no counters. */
static void list_generic(struct listing *listing)
{
	AUTO_STRINGS struct strings names = { 0 };

	generic_list(&names, false);
	for (size_t i = 0; i < names.count; i++) {
		struct perf_call call = perf_dummy_call();

		generic_find(names.items[i], &call.attr);
		if (!is_wanted(listing, names.items[i]))
			continue;
		if (call.attr.type == PERF_TYPE_SOFTWARE || !perf_try(&call))
			print_event(listing, names.items[i],
				    call.attr.type == PERF_TYPE_SOFTWARE   ? "software"
				    : call.attr.type == PERF_TYPE_HARDWARE ? "hardware"
									   : "cache",
				    json_pack("{sI}", "config", (s64)call.attr.config));
	}
}

static void list_pmus(struct listing *listing)
{
	AUTO_STRINGS struct strings pmus = { 0 };

	pmu_list(PMU_ROOT, &pmus);
	for (size_t i = 0; i < pmus.count; i++) {
		AUTO_STRINGS struct strings events = { 0 };

		pmu_list_events(PMU_ROOT, pmus.items[i], &events);
		for (size_t j = 0; j < events.count; j++) {
			AUTO_FREE char *name = mem_printf("%s/%s/", pmus.items[i], events.items[j]);

			if (is_wanted(listing, name))
				print_event(listing, name, "pmu",
					    json_pack("{so}", "pmu", json_text(pmus.items[i])));
		}
	}
}

static struct error *list_tracepoints(struct listing *listing, struct tracefs *tracefs)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct error *err = tracefs_match(tracefs, "*:*", &names);

	for (size_t i = 0; i < names.count; i++) {
		u64 id = 0;

		if (!is_wanted(listing, names.items[i]))
			continue;

		AUTO_ERROR struct error *no_id = tracefs_id(tracefs, names.items[i], &id);

		print_event(listing, names.items[i], "tracepoint",
			    no_id ? json_object() : json_pack("{sI}", "id", (s64)id));
	}
	return err;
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

		/* One name opens all its sites, so listing it twice would double its samples. */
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

static struct error *list_machine(struct listing *listing, const struct options *options)
{
	AUTO_TRACEFS struct tracefs *tracefs = tracefs_new(options->tracefs);
	AUTO_FREE bool *matched = listing->matched = mem_array(listing->globs.count, sizeof(bool));

	list_generic(listing);
	list_pmus(listing);

	AUTO_ERROR struct error *err = list_tracepoints(listing, tracefs);

	for (size_t i = 0; i < listing->globs.count; i++)
		if (!matched[i])
			return err ? TAKE(err) : tracefs_unknown(tracefs, listing->globs.items[i]);
	if (err && options->tracefs)
		return TAKE(err);
	if (err && !listing->globs.count && !options->quiet) {
		err->kind = ERROR_NONE;
		console_report(error_context(err, "tracepoints are left out"));
	}
	return NULL;
}

struct error *list_events(const struct strings *patterns, const struct options *options,
			  struct output *out)
{
	struct listing listing = { out, options->text };
	struct error *err = NULL;

	for (size_t i = 0; !err && i < patterns->count; i++) {
		if (is_probe_glob(patterns->items[i]))
			err = list_probes(&listing, patterns->items[i]);
		else
			strings_add(&listing.globs, mem_strdup(patterns->items[i]));
	}
	if (!err && (listing.globs.count || !patterns->count))
		err = list_machine(&listing, options);
	strings_free(&listing.globs);
	return err;
}
