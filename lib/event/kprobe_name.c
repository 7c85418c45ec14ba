#include "lib/event/kprobe_name.h"

#include <ctype.h>
#include <string.h>

#include "lib/elf/search.h"
#include "lib/probe/args.h"
#include "lib/probe/convention.h"
#include "lib/probe/kernel.h"

/* Some kernels refuse MODULE:FUNCTION, and all take an address. */
static struct error *place_in_module(const struct probe_scope *scope, struct event *event)
{
	u64 address = 0;
	struct error *err = probe_kernel_address(scope->module, scope->function, &address);

	event->attr.config2 += address;
	if (!address)
		event->probe_text = mem_printf("%s:%s", scope->module, scope->function);
	return err;
}

/* Adds the event for one of the functions that a glob or a name has matched. */
static struct error *add_match(const struct probe_name *n, const char *module, bool by_glob,
			       const struct kernel_function *match, struct events *events)
{
	struct event *event = events_add(events);

	/* BTF is searched by name, so it cannot describe one of several namesakes. */
	struct probe_scope scope = { .function = match->is_unique ? match->name : "",
				     .module = match->module,
				     .at_entry = true,
				     .convention = convention_find(0, false) };

	event->name = mem_printf("%s:%s%s%s", n->prefix->name, module ?: "", module ? ":" : "",
				 by_glob ? match->name : n->place);
	if (match->is_unique || !match->address)
		event->probe_text = mem_strdup(match->name);
	else
		event->attr.config2 = match->address;
	return probe_parts_fill_event(n, &scope, event);
}

/*
 * Adds an event for each function that a glob matches, or for each copy of a named function. Adds
 * none for a name that has a single copy. Nor does it if the probe has arguments, which the copies
 * need not share.
 */
static struct error *add_matches(const struct probe_name *n, const char *module,
				 struct events *events)
{
	AUTO(kernel_functions_free) struct kernel_functions found = { 0 };
	bool by_glob = search_is_glob(n->place);
	bool has_args = *n->words || json_object_size(n->options->args) || n->options->describe;
	struct error *err = NULL;

	if (!by_glob && n->options->exact)
		return NULL;
	probe_kernel_match(module, n->place, &found);
	if (by_glob && !found.count)
		return error_hint(
			error_kernel_lacks(search_failed(error_new(
				ERROR_REQUEST, "no kernel function matches %s", n->place))),
			"/proc/kallsyms lists them");

	bool has_own_name = found.count && !strcmp(found.items->name, n->place);

	if (!by_glob && has_args && has_own_name && found.items->is_unique && found.count > 1)
		probe_warn(
			n->options->warnings,
			error_hint(error_new(ERROR_NONE,
					     "calls of %s that go to its clone %s are missed, "
					     "since a clone has other arguments",
					     n->place, found.items[1].name),
				   "probe the clone by its own name, or leave out the arguments"));
	if (!by_glob && (has_args || (has_own_name && found.count == 1)))
		return NULL;
	for (size_t i = 0; !err && i < found.count; i++)
		err = add_match(n, module, by_glob, &found.items[i], events);
	return err;
}

struct error *kprobe_name_resolve(const struct prefix *prefix, char *rest,
				  const struct name_sources *sources, struct events *events)
{
	struct probe_name n = { prefix, sources->pmu_root, &sources->probes,
				.words = probe_args_split(rest) };
	struct probe_scope scope = { .function = "", .convention = convention_find(0, false) };
	AUTO_FREE char *name = mem_printf("%s:%s", prefix->name, rest);
	size_t first = events->count;
	struct error *err = NULL;
	u64 number = 0;

	if (strchr(rest, ' '))
		return probe_parts_malformed(prefix,
					     "a probe's first argument must start with $ or NAME=");
	scope.module = strchr(rest, ':') ? strsep(&rest, ":") : NULL;
	n.place = strsep(&rest, "+");

	bool is_address = isdigit((u8)*n.place);

	if (is_address ? rest || scope.module || !number_parse(n.place, &number)
		       : !*n.place || (rest && !number_parse(rest, &number)))
		return probe_parts_malformed(prefix, "a kprobe needs a function or an address");
	if (rest && search_is_glob(n.place))
		return probe_parts_malformed(prefix, "a glob takes no offset");
	if (!is_address && !rest)
		err = add_matches(&n, scope.module, events);
	if (err || events->count > first)
		return err;

	struct event *event = events_add(events);

	event->name = TAKE(name);
	event->attr.config2 = number;
	scope.at_entry = is_address || !number;
	if (!is_address)
		scope.function = n.place;
	if (scope.module)
		err = place_in_module(&scope, event);
	else if (*scope.function)
		event->probe_text = mem_strdup(n.place);
	if (scope.module && !strcmp(scope.module, "vmlinux"))
		scope.module = "";
	return err ? err : probe_parts_fill_event(&n, &scope, event);
}
