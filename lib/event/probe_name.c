#include "lib/event/probe_name.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "lib/abi/arch.h"
#include "lib/event/defaults.h"
#include "lib/event/event_name.h"
#include "lib/event/modifiers.h"
#include "lib/host/pmu.h"
#include "lib/host/pmu_terms.h"
#include "lib/probe/args.h"
#include "lib/probe/convention.h"
#include "lib/probe/file.h"
#include "lib/probe/kernel.h"
#include "lib/probe/return_safety.h"
#include "lib/probe/scope.h"

struct prefix {
	const char *name, *usage;
	struct error *(*resolve)(const struct prefix *prefix, char *rest,
				 const struct name_sources *sources, struct events *events);
	struct error *(*add_sites)(struct probe_sites *sites, const char *place);
	bool on_return;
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

	if (!err && (event->spec->arg_count || event->spec->needs_args)) {
		event->attr.sample_type |= PERF_SAMPLE_RAW;
		err = probe_format(event->spec, scope->on_return, NULL, &event->format);
	}
	if ((event->format || options->follow) && options->target &&
	    target_inherits(options->target))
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

static void warn_of_exceptions(const struct probe_name *n, const struct probe_sites *sites)
{
	struct error *warning = error_new(
		ERROR_NONE,
		"%s has C++ or Rust code, and an exception or panic that passes through a "
		"function with a return probe aborts the program",
		sites->path);

	probe_warn(n->options->warnings,
		   error_hint(warning, "probe the return only of functions that never throw"));
}

static void warn_of_loader_calls(const struct probe_name *n, const struct probe_sites *sites)
{
	for (size_t i = 0; i < sites->count; i++)
		if (probe_reads_caller(&sites->items[i]))
			probe_warn(n->options->warnings,
				   error_hint(error_new(ERROR_NONE,
							"a return probe hides the caller of %s "
							"from it, so RTLD_NEXT "
							"and the caller's run path stop working",
							sites->items[i].name),
					      "probe its entry, with uprobe:"));
}

static struct error *add_file(const struct probe_name *n, const struct probe_file *file,
			      struct events *events)
{
	AUTO(probe_sites_free) struct probe_sites sites = { 0 };
	struct error *err = probe_sites_open(&sites, file->path, file->pid);

	if (err || (err = n->prefix->add_sites(&sites, n->place)))
		return err;
	if (n->prefix->on_return && probe_may_unwind(&sites))
		warn_of_exceptions(n, &sites);
	if (n->prefix->on_return)
		warn_of_loader_calls(n, &sites);

	struct go_code go = probe_go_code(&sites);
	bool is_64_bit = binary_is_64_bit(sites.binary);

	for (const struct probe_site *site = sites.items; !err && site < sites.items + sites.count;
	     site++) {
		struct event *event = events_add(events);
		struct probe_scope scope = {
			.function = site->name,
			.file = &sites,
			.site = site,
			.at_entry = site->is_called,
			.convention = is_64_bit ? convention_find(sites.binary->header.e_machine,
								  probe_is_go(go, site))
						: NULL,
		};

		event->name = mem_printf("%s:%s:%s", n->prefix->name, n->file,
					 sites.by_glob ? site->name : n->place);
		event->probe_text = mem_strdup(sites.path);
		event->attr.config2 = site->offset;
		err = add_probe(n, &scope, event);
	}
	return err;
}

static struct error *find_files(const char *name, const struct probe_options *options,
				struct probe_files *files)
{
	const struct target *target = options->target;
	bool is_running = target && target->kind == TARGET_TASKS;
	AUTO_NUMBERS struct numbers tasks = { 0 };

	for (size_t i = 0; is_running && i < target->pids.count; i++)
		numbers_add(&tasks, target->pids.items[i]);
	for (size_t i = 0; is_running && i < target->tids.count; i++)
		numbers_add(&tasks, target->tids.items[i]);
	return probe_files_find(name, is_running ? NULL : options->program, &tasks,
				options->warnings, files);
}

static struct error *resolve_uprobe(const struct prefix *prefix, char *rest,
				    const struct name_sources *sources, struct events *events)
{
	AUTO(probe_files_free) struct probe_files files = { 0 };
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

	struct error *err = find_files(n.file, n.options, &files);

	for (size_t i = 0; !err && i < files.count; i++)
		err = add_file(&n, &files.items[i], events);
	return err;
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

static struct error *resolve_kprobe(const struct prefix *prefix, char *rest,
				    const struct name_sources *sources, struct events *events)
{
	struct probe_name n = { prefix, sources->pmu_root, &sources->probes,
				.words = probe_args_split(rest) };
	struct probe_scope scope = { .function = "", .convention = convention_find(0, false) };
	struct event *event = events_add(events);
	struct error *err = NULL;

	event->name = mem_printf("%s:%s", prefix->name, rest);
	if (strchr(rest, ' '))
		return malformed(prefix, "a probe's first argument must start with $ or NAME=");
	scope.module = strchr(rest, ':') ? strsep(&rest, ":") : NULL;

	const char *place = strsep(&rest, "+");

	if (isdigit((u8)*place) ? rest || scope.module || !number_parse(place, &event->attr.config2)
				: !*place || (rest && !number_parse(rest, &event->attr.config2)))
		return malformed(prefix, "a kprobe needs a function or an address");
	scope.at_entry = isdigit((u8)*place) || !event->attr.config2;
	if (!isdigit((u8)*place))
		scope.function = place;
	if (scope.module)
		err = place_in_module(&scope, event);
	else if (*scope.function)
		event->probe_text = mem_strdup(place);
	if (scope.module && !strcmp(scope.module, "vmlinux"))
		scope.module = "";
	return err ? err : add_probe(&n, &scope, event);
}

static const struct prefix prefixes[] = {
	{ "mem", "ADDRESS[/LENGTH][:rwx] or mem:SYMBOL[/LENGTH][:rwx]", resolve_breakpoint },
	{ "uprobe", "PATH:SYMBOL[+OFFSET] or uprobe:PATH:OFFSET", resolve_uprobe,
	  probe_add_functions },
	{ "uretprobe", "PATH:SYMBOL", resolve_uprobe, probe_add_returns, .on_return = true },
	{ "usdt", "PATH:PROVIDER:NAME", resolve_uprobe, probe_add_usdt },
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
