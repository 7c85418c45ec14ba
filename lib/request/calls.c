#include "lib/request/calls.h"

#include <string.h>

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static struct call_half syscall_half(const struct trace_format *format)
{
	const char *exit = after(format->name, "sys_exit"),
		   *name = exit ?: after(format->name, "sys_enter");
	bool is_raw = !strcmp(format->system, "raw_syscalls");

	if (!name || (!is_raw && strcmp(format->system, "syscalls")))
		return (struct call_half){ 0 };
	return (struct call_half){ mem_printf("%s:%s", format->system, name), exit,
				   is_raw ? CALL_RAW_SYSCALL : CALL_SYSCALL };
}

/* In a recording, only its name shows a return probe: [uk]retprobe:..., or perf's ...__return. */
static struct call_half probe_half(const char *name)
{
	const char *suffix = strstr(name, "__return");

	if (*name && strchr("uk", *name) && after(name + 1, "retprobe:"))
		return (struct call_half){ mem_printf("%c%s", *name, name + strlen("uret")), true,
					   CALL_PROBE };
	if (suffix && !suffix[strlen("__return")])
		return (struct call_half){ mem_strndup(name, suffix - name), true, CALL_PROBE };
	return (struct call_half){ mem_strdup(name), false, CALL_PROBE };
}

struct call_half call_half_of(const char *name, const struct trace_format *format,
			      const char *probe_place, bool on_return)
{
	if (probe_place)
		return (struct call_half){ mem_strdup(probe_place), on_return, CALL_PROBE };

	struct call_half half = format ? syscall_half(format) : (struct call_half){ 0 };

	return half.place ? half : probe_half(name);
}

size_t call_half_index(json_t *places, struct call_half half, size_t index)
{
	AUTO_FREE char *place = half.place;

	if (!json_object_get(places, place))
		json_object_set_new_nocheck(places, place, json_integer((s64)index));
	return json_integer_value(json_object_get(places, place));
}

bool call_event_is_named(const char *typed, const char *name, const struct trace_format *format)
{
	AUTO_FREE char *tracepoint =
		format ? mem_printf("%s:%s", format->system, format->name) : NULL;

	/* A probe's arguments follow a space, and are no part of its name. */
	if (!strncmp(typed, name, strlen(name)) && typed[strlen(name)] == ' ')
		return true;
	return !strcmp(name, typed) || !strcmp(tracepoint ?: "", typed);
}
