#include "lib/event/uprobe_name.h"

#include <string.h>

#include "lib/event/uprobe_events.h"
#include "lib/probe/args.h"
#include "lib/probe/convention.h"
#include "lib/probe/file.h"
#include "lib/probe/function_copies.h"

static struct error *find_sites(const struct probe_name *n, const struct probe_file *file,
				struct probe_sites *sites)
{
	struct error *err = probe_sites_open(sites, file->path, file->pid);

	sites->is_exact = n->options->exact;
	if (err || n->prefix->is_usdt)
		return err ?: probe_add_usdt(sites, n->place);
	return sites->is_exact ? probe_add_functions(sites, n->place)
			       : function_copies_add(sites, n->place, n->options->warnings);
}

static struct error *add_site(struct probe_name *n, struct uprobe_file *file,
			      const struct probe_site *site, struct events *events)
{
	struct probe_sites *sites = &file->sites;
	struct event *event = events_add(events);
	bool is_go = probe_is_go(file->go, site);
	struct probe_scope scope = {
		.function = site->name,
		.file = sites,
		.site = site,
		.at_entry = site->is_called || site->is_inlined,
		.convention = binary_is_64_bit(sites->binary)
				      ? convention_find(sites->binary->header.e_machine, is_go)
				      : NULL,
	};

	n->is_go_call = is_go && scope.at_entry;
	event->name = mem_printf("%s:%s:%s", n->prefix->name, n->file,
				 sites->by_glob ? site->name : n->place);
	event->probe_text = mem_strdup(sites->path);
	event->attr.config2 = site->offset;

	struct error *err = probe_parts_fill_event(n, &scope, event);

	if (err || !event->spec)
		return err;
	event->spec->points.is_recorded = n->options->is_recording && scope.convention;
	return uprobe_finish_event(file, site, events);
}

static struct error *add_file(struct probe_name *n, const struct probe_file *found,
			      const struct probe_audience *audience, struct events *events)
{
	AUTO(uprobe_file_free)
	struct uprobe_file file = { .on_return = n->prefix->on_return,
				    .first_event = events->count,
				    .warnings = n->options->warnings };
	struct error *err = find_sites(n, found, &file.sites);

	if (err)
		return err;
	file.go = probe_go_code(&file.sites);
	if (file.on_return && (err = uprobe_keep_returns(&file, n->place)))
		return err;
	if (!file.on_return && !n->options->exact && !n->options->describe &&
	    (err = uprobe_keep_countable(&file)))
		return err;
	if (file.on_return && !n->options->describe)
		file.harm = return_harm_to_programs(&file.sites, audience);
	if (file.harm && n->options->exact)
		probe_warn(file.warnings,
			   error_new(ERROR_NONE, "the kernel's return probe %s", file.harm));
	for (size_t i = 0; !err && i < file.sites.count; i++)
		err = add_site(n, &file, &file.sites.items[i], events);
	if (err || events->count > file.first_event)
		return err;
	return error_hint(error_new(ERROR_REQUEST, "no function that matches %s has %s", n->place,
				    file.on_return ? "a return that can be probed safely"
						   : "calls that can be counted"),
			  "name one of them, to see why");
}

static struct error *add_files(struct probe_name *n, struct events *events)
{
	const struct target *target = n->options->target;
	bool is_running = target && target->kind == TARGET_TASKS;
	AUTO(probe_files_free) struct probe_files files = { 0 };
	AUTO_NUMBERS struct numbers tasks = { 0 };
	struct probe_audience audience = { is_running ? NULL : n->options->program, &tasks,
					   target && !target_is_task(target) };

	for (size_t i = 0; is_running && i < target->pids.count; i++)
		numbers_add(&tasks, target->pids.items[i]);
	for (size_t i = 0; is_running && i < target->tids.count; i++)
		numbers_add(&tasks, target->tids.items[i]);

	struct error *err =
		probe_files_find(n->file, audience.program, &tasks, n->options->warnings, &files);

	for (size_t i = 0; !err && i < files.count; i++)
		err = add_file(n, &files.items[i], &audience, events);
	return err;
}

struct error *uprobe_name_resolve(const struct prefix *prefix, char *rest,
				  const struct name_sources *sources, struct events *events)
{
	struct probe_name n = { prefix, sources->pmu_root, &sources->probes, strsep(&rest, ":") };

	n.words = rest ? probe_args_split(rest) : "";
	n.place = rest;
	if (!*n.file || !rest || !*rest)
		return probe_parts_malformed(prefix, "a probe needs a file and a place in it");

	/*
	 * Past a function's start, the kernel would take whatever is on top of the stack for the
	 * return address.
	 */
	const char *plus = strrchr(rest, '+');
	u64 offset;

	if (prefix->on_return && plus && number_parse(plus + 1, &offset) && offset)
		return probe_parts_malformed(
			prefix, "a return probe inside a function would corrupt its stack");
	return add_files(&n, events);
}
