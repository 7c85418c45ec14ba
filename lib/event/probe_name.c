/* The event names that have a prefix: breakpoints, uprobes, USDT probes and kprobes. */
#include <ctype.h>
#include <string.h>

#include "lib/abi/arch.h"
#include "lib/elf/probe.h"
#include "lib/event/event_name.h"
#include "lib/host/pmu.h"

struct prefix {
	const char *name, *usage;
	struct error *(*resolve)(const struct prefix *prefix, char *rest, const char *pmu_root,
				 struct events *events);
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

/* Ends @text at its first lone colon, and returns what follows; C++ names have double ones. */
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
					const char *pmu_root, struct events *events)
{
	struct event *event = events_add(events);
	struct attr *attr = &event->attr;
	char *modifiers = cut_at_colon(rest), *access = strsep(&modifiers, ":");
	char *length = rest, *offset = strsep(&length, "/"), *place = strsep(&offset, "+");

	(void)pmu_root;
	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_type = HW_BREAKPOINT_R | HW_BREAKPOINT_W;
	event_name_sample_each(event, PERF_SAMPLE_IP | PERF_SAMPLE_ADDR);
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
	return event_name_modify(event, modifiers);
}

static struct error *add_probe(const struct prefix *prefix, const char *pmu_root, const char *pmu,
			       u64 semaphore, struct event *event)
{
	AUTO_FREE char *terms = mem_strdup(prefix->on_return ? "retprobe" : "");
	u64 regs = prefix->on_return ? arch_host()->return_regs : arch_host()->argument_regs;

	if (*pmu == 'k') {
		event_name_sample_each(event, PERF_SAMPLE_IP | (regs ? PERF_SAMPLE_REGS_INTR : 0));
		event->attr.sample_regs_intr = regs;
	} else {
		event_name_sample_each(event, PERF_SAMPLE_IP | (regs ? PERF_SAMPLE_REGS_USER : 0));
		event->attr.sample_regs_user = regs;
	}
	if (semaphore)
		mem_append(&terms, ",ref_ctr_offset=%llu", semaphore);
	return pmu_configure(pmu_root, pmu, terms, &event->attr);
}

static struct error *resolve_uprobe(const struct prefix *prefix, char *rest, const char *pmu_root,
				    struct events *events)
{
	AUTO(probe_sites_free) struct probe_sites sites = { 0 };
	const char *file = strsep(&rest, ":");
	bool usdt = !strcmp(prefix->name, "usdt");

	if (!*file || !rest || !*rest)
		return malformed(prefix, "a probe needs a file and a place in it");

	/* It would take whatever is on top of the stack there for the return address. */
	const char *plus = strrchr(rest, '+');
	u64 offset;

	if (prefix->on_return && plus && number_parse(plus + 1, &offset) && offset)
		return malformed(prefix,
				 "a return probe inside a function would corrupt its stack");

	struct error *err = usdt		? probe_find_usdt(file, rest, &sites)
			    : prefix->on_return ? probe_find_returns(file, rest, &sites)
						: probe_find_functions(file, rest, &sites);

	for (size_t i = 0; !err && i < sites.count; i++) {
		struct event *event = events_add(events);

		event->name = mem_printf("%s:%s:%s", prefix->name, file,
					 event_name_is_glob(rest) ? sites.items[i].name : rest);
		event->probe_text = mem_strdup(sites.path);
		event->attr.config2 = sites.items[i].offset;
		err = add_probe(prefix, pmu_root, "uprobe", sites.items[i].semaphore, event);

		/* The compiler leaves a USDT probe's arguments in whatever registers it likes. */
		if (usdt)
			event->attr.sample_regs_user = arch_host()->general_regs;
	}
	return err;
}

static struct error *resolve_kprobe(const struct prefix *prefix, char *rest, const char *pmu_root,
				    struct events *events)
{
	struct event *event = events_add(events);
	const char *place = strsep(&rest, "+");

	if (isdigit((u8)*place) ? rest || !number_parse(place, &event->attr.config2)
				: !*place || (rest && !number_parse(rest, &event->attr.config2)))
		return malformed(prefix, "a kprobe needs a function or an address");
	if (!isdigit((u8)*place))
		event->probe_text = mem_strdup(place);
	return add_probe(prefix, pmu_root, "kprobe", 0, event);
}

static const struct prefix prefixes[] = {
	{ "mem", "ADDRESS[/LENGTH][:rwx] or mem:SYMBOL[/LENGTH][:rwx]", resolve_breakpoint },
	{ "uprobe", "PATH:SYMBOL[+OFFSET] or uprobe:PATH:OFFSET", resolve_uprobe },
	{ "uretprobe", "PATH:SYMBOL", resolve_uprobe, .on_return = true },
	{ "usdt", "PATH:PROVIDER:NAME", resolve_uprobe },
	{ "kprobe", "FUNCTION[+OFFSET]", resolve_kprobe },
	{ "kretprobe", "FUNCTION", resolve_kprobe, .on_return = true },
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
	AUTO_FREE char *rest = mem_strdup(name + strlen(prefix->name) + 1);
	size_t first = events->count;
	struct error *err = prefix->resolve(prefix, rest, sources->pmu_root, events);

	if (first < events->count && !events->items[first]->name)
		events->items[first]->name = mem_strdup(name);
	return err;
}
