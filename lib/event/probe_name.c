#include "lib/event/probe_name.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "lib/event/defaults.h"
#include "lib/event/kprobe_name.h"
#include "lib/event/modifiers.h"
#include "lib/event/uprobe_name.h"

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
		return probe_parts_malformed(prefix, "a breakpoint's access is made of r, w and x");
	if (length && (!number_parse(length, &attr->config2) || !attr->config2))
		return probe_parts_malformed(prefix, "a breakpoint's length is a number of bytes");
	if (isdigit((u8)*place)
		    ? offset || !number_parse(place, &attr->config1)
		    : !*place || (offset && !number_parse(offset, &event->variable_offset)))
		return probe_parts_malformed(prefix, "a breakpoint needs an address or a symbol");
	if (!isdigit((u8)*place))
		event->variable = mem_strdup(place);

	/* A variable's length stays 0 until its size is known. */
	if (!length && attr->bp_type & HW_BREAKPOINT_X)
		attr->config2 = sizeof(long);
	else if (!length && !event->variable)
		attr->config2 = 4;
	return modifiers_apply(event, modifiers);
}

static const struct prefix prefixes[] = {
	{ "mem", "ADDRESS[/LENGTH][:rwx] or mem:SYMBOL[/LENGTH][:rwx]", resolve_breakpoint },
	{ "uprobe", "PATH:SYMBOL[+OFFSET] or uprobe:PATH:OFFSET", uprobe_name_resolve },
	{ "uretprobe", "PATH:SYMBOL", uprobe_name_resolve, .on_return = true },
	{ "usdt", "PATH:PROVIDER:NAME", uprobe_name_resolve, .is_usdt = true },
	{ "kprobe", "[MODULE:]FUNCTION[+OFFSET]", kprobe_name_resolve },
	{ "kretprobe", "[MODULE:]FUNCTION", kprobe_name_resolve, .on_return = true },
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
