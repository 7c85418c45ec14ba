#include "lib/event/probe_name.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "lib/abi/arch.h"
#include "lib/elf/search.h"
#include "lib/event/defaults.h"
#include "lib/event/event_name.h"
#include "lib/event/modifiers.h"
#include "lib/event/uprobe_events.h"
#include "lib/host/pmu.h"
#include "lib/host/pmu_terms.h"
#include "lib/probe/args.h"
#include "lib/probe/convention.h"
#include "lib/probe/file.h"
#include "lib/probe/function_copies.h"
#include "lib/probe/kernel.h"
#include "lib/probe/scope.h"
#include "lib/record/source.h"

struct prefix {
	const char *name, *usage;
	struct error *(*resolve)(const struct prefix *prefix, char *rest,
				 const struct name_sources *sources, struct events *events);
	bool on_return, is_usdt;
};

static struct error *malformed(const struct prefix *prefix, const char *cause)
{
	return error_hint(error_new(ERROR_REQUEST, "%s", cause), "write %s:%s", prefix->name,
			  prefix->usage);
}

static bool parse_access(const char *letters, u32 *type)
{
	for (*type = 0; *letters; letters++) {
		const char *known = strchr("rwx", tolower((u8)*letters));

		if (!known)
			return false;
		*type |= *known == 'r'	 ? HW_BREAKPOINT_R
			 : *known == 'w' ? HW_BREAKPOINT_W
					 : HW_BREAKPOINT_X;
	}
	return *type;
}

/* Cuts @text at its first single colon, and returns what follows. "::" is part of a C++ name. */
static char *cut_at_colon(char *text)
{
	for (; *text; text += text[0] == ':' ? 2 : 1) {
		if (text[0] == ':' && text[1] != ':') {
			*text = '\0';
			return text + 1;
		}
	}
	return NULL;
}

static struct error *resolve_breakpoint(const struct prefix *prefix, char *rest,
					const struct name_sources *sources, struct events *events)
{
	struct event *event = events_add(events);
	struct attr *attr = &event->attr;
	char *modifiers = cut_at_colon(rest), *access = strsep(&modifiers, ":");
	char *length = rest, *offset = strsep(&length, "/"), *place = strsep(&offset, "+");

	(void)sources;
	if (access && !modifiers && modifiers_are_valid(access))
		modifiers = TAKE(access);

	/* perf allows the modifiers to follow the access letters without a colon, as in "wu". */
	char *joined = access && !modifiers ? access + strspn(access, "rwx") : NULL;
	AUTO_FREE char *own = joined && modifiers_are_valid(joined) ? mem_strdup(joined) : NULL;

	if (own) {
		modifiers = own;
		*joined = '\0';
	}
	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_type = HW_BREAKPOINT_R | HW_BREAKPOINT_W;
	defaults_sample_each(event, PERF_SAMPLE_IP | PERF_SAMPLE_ADDR);
	if (access && !parse_access(access, &attr->bp_type))
		return malformed(prefix, "a breakpoint's access is made of r, w and x");
	if (length && (!number_parse(length, &attr->config2) || !attr->config2))
		return malformed(prefix, "a breakpoint's length is a number of bytes");
	if (isdigit((u8)*place)
		    ? offset || !number_parse(place, &attr->config1)
		    : !*place || (offset && !number_parse(offset, &event->variable_offset)))
		return malformed(prefix, "a breakpoint needs an address or a symbol");
	if (!isdigit((u8)*place))
		event->variable = mem_strdup(place);

	/* A variable's length stays 0 until its size is known. */
	if (!length && attr->bp_type & HW_BREAKPOINT_X)
		attr->config2 = sizeof(long);
	else if (!length && !event->variable)
		attr->config2 = 4;
	return modifiers_apply(event, modifiers);
}

/* A probe's name, cut into its parts. ->words is the list of its arguments. */
struct probe_name {
	const struct prefix *prefix;
	const char *pmu_root;
	const struct probe_options *options;
	const char *file, *place, *words;
	bool is_go_call; /* the site that is being added starts a Go function */
};

/*
 * If the name has no arguments, `describe` shows all of the function's parameters, or its result.
 */
static const char *argument_words(const struct probe_name *n, const struct probe_scope *scope)
{
	if (!n->options->describe || *n->words || (scope->site && scope->site->arguments))
		return n->words;
	return scope->on_return ? "$retval" : "$params";
}

static void add_go_field(struct probe *probe, const char *name, const char *fetch)
{
	*MEM_PUSH(probe->args, probe->arg_count) =
		(struct probe_arg){ mem_strdup(name), .fetch = mem_printf("%s:x64", fetch),
				    .type = mem_strdup("unsigned long"), .size = 8, .width = 8 };
}

/* Go keeps the running goroutine's struct g in a register, and g starts with the stack's bounds. */
static void add_go_fields(struct probe *probe, const struct probe_scope *scope)
{
	bool is_x86 = scope->file->binary->header.e_machine == EM_X86_64;

	add_go_field(probe, PROBE_FIELD_GOROUTINE, is_x86 ? "%r14" : "%x28");
	add_go_field(probe, PROBE_FIELD_STACK_TOP, is_x86 ? "+8(%r14)" : "+8(%x28)");
}

static struct error *add_arguments(const struct probe_name *n, struct probe_scope *scope,
				   struct event *event)
{
	const struct probe_options *options = n->options;

	if (options->exact && (*n->words || json_object_size(options->args)))
		return error_hint(error_new(ERROR_REQUEST, "--exact and steps send a probe to the "
							   "probe PMU, which takes no arguments"),
				  "remove them, and read the registers in the sample");
	if (options->exact)
		return NULL;
	event->spec = mem_alloc(sizeof(*event->spec));
	scope->on_return = n->prefix->on_return;
	scope->warnings = options->warnings;

	struct error *err =
		probe_args_add(event->spec, scope, argument_words(n, scope), options->args);

	if (event->spec->arg_count || event->spec->needs_args)
		event->attr.sample_type |= PERF_SAMPLE_RAW;
	if (n->is_go_call && scope->convention && !options->describe)
		add_go_fields(event->spec, scope);
	if (!err && (event->spec->arg_count || event->spec->needs_args))
		err = probe_format(event->spec, scope->on_return, NULL, &event->format);
	if (options->target && target_inherits(options->target))
		event->attr.flags |= ATTR_INHERIT;
	return err;
}

/*
 * The arguments are parsed before the PMU is looked up, so that their errors are reported even on a
 * kernel without that PMU.
 */
static struct error *add_probe(const struct probe_name *n, struct probe_scope *scope,
			       struct event *event)
{
	const struct arch *arch = arch_host();
	const struct probe_site *site = scope->site;
	AUTO_FREE char *terms = mem_strdup(n->prefix->on_return ? "retprobe" : "");
	u64 regs = n->prefix->on_return ? arch->return_regs : arch->argument_regs;

	if (!site) {
		defaults_sample_each(event, PERF_SAMPLE_IP | (regs ? PERF_SAMPLE_REGS_INTR : 0));
		event->attr.sample_regs_intr = regs;
	} else {
		/* The compiler leaves a USDT probe's arguments in whatever registers it likes. */
		defaults_sample_each(event, PERF_SAMPLE_IP | (regs ? PERF_SAMPLE_REGS_USER : 0));
		event->attr.sample_regs_user = site->arguments ? arch->general_regs : regs;
	}
	if (site && site->semaphore)
		mem_append(&terms, ",ref_ctr_offset=%llu", site->semaphore);

	struct error *err = add_arguments(n, scope, event);

	if (err || n->options->describe)
		return error_event(err, event->name);
	if (site && event->spec)
		event->spec->semaphore = site->hidden_semaphore;
	return pmu_configure(n->pmu_root, site ? "uprobe" : "kprobe", terms, &event->attr);
}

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

	struct error *err = add_probe(n, &scope, event);

	return err || !event->spec ? err : uprobe_finish_event(file, site, events);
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
	if (file.on_return && !n->options->describe)
		file.harm = return_harm_to_programs(&file.sites, audience);
	if (file.harm && n->options->exact)
		probe_warn(file.warnings,
			   error_new(ERROR_NONE, "the kernel's return probe %s", file.harm));
	for (size_t i = 0; !err && i < file.sites.count; i++)
		err = add_site(n, &file, &file.sites.items[i], events);
	if (err || events->count > file.first_event)
		return err;
	return error_hint(
		error_new(ERROR_REQUEST,
			  "no function that matches %s has a return that can be probed safely",
			  n->place),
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

static struct error *resolve_uprobe(const struct prefix *prefix, char *rest,
				    const struct name_sources *sources, struct events *events)
{
	struct probe_name n = { prefix, sources->pmu_root, &sources->probes, strsep(&rest, ":") };

	n.words = rest ? probe_args_split(rest) : "";
	n.place = rest;
	if (!*n.file || !rest || !*rest)
		return malformed(prefix, "a probe needs a file and a place in it");

	/*
	 * Past a function's start, the kernel would take whatever is on top of the stack for the
	 * return address.
	 */
	const char *plus = strrchr(rest, '+');
	u64 offset;

	if (prefix->on_return && plus && number_parse(plus + 1, &offset) && offset)
		return malformed(prefix,
				 "a return probe inside a function would corrupt its stack");
	return add_files(&n, events);
}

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
	return add_probe(n, &scope, event);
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

static struct error *resolve_kprobe(const struct prefix *prefix, char *rest,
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
		return malformed(prefix, "a probe's first argument must start with $ or NAME=");
	scope.module = strchr(rest, ':') ? strsep(&rest, ":") : NULL;
	n.place = strsep(&rest, "+");

	bool is_address = isdigit((u8)*n.place);

	if (is_address ? rest || scope.module || !number_parse(n.place, &number)
		       : !*n.place || (rest && !number_parse(rest, &number)))
		return malformed(prefix, "a kprobe needs a function or an address");
	if (rest && search_is_glob(n.place))
		return malformed(prefix, "a glob takes no offset");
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
	return err ? err : add_probe(&n, &scope, event);
}

static const struct prefix prefixes[] = {
	{ "mem", "ADDRESS[/LENGTH][:rwx] or mem:SYMBOL[/LENGTH][:rwx]", resolve_breakpoint },
	{ "uprobe", "PATH:SYMBOL[+OFFSET] or uprobe:PATH:OFFSET", resolve_uprobe },
	{ "uretprobe", "PATH:SYMBOL", resolve_uprobe, .on_return = true },
	{ "usdt", "PATH:PROVIDER:NAME", resolve_uprobe, .is_usdt = true },
	{ "kprobe", "[MODULE:]FUNCTION[+OFFSET]", resolve_kprobe },
	{ "kretprobe", "[MODULE:]FUNCTION", resolve_kprobe, .on_return = true },
};

static const struct prefix *find_prefix(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size_t length = strlen(prefixes[i].name);

		if (!strncmp(name, prefixes[i].name, length) && name[length] == ':')
			return &prefixes[i];
	}
	return NULL;
}

bool event_name_is_probe(const char *name)
{
	return find_prefix(name);
}

struct error *event_name_resolve_probe(const char *name, const struct name_sources *sources,
				       struct events *events)
{
	const struct prefix *prefix = find_prefix(name);

	assert(prefix);

	AUTO_FREE char *rest = mem_strdup(name + strlen(prefix->name) + 1);
	size_t first = events->count;
	struct error *err = prefix->resolve(prefix, rest, sources, events);

	if (first < events->count && !events->items[first]->name)
		events->items[first]->name = mem_strdup(name);
	return err;
}
