/* Which events are the entry and the exit of one system call or probed function. */
#pragma once

#include "lib/json/json_value.h"
#include "lib/trace/format.h"

enum call_kind {
	CALL_SYSCALL,
	CALL_RAW_SYSCALL,
	CALL_PROBE
};

/* The half of a call that an event would be, if the run had the other half too. */
struct call_half {
	char *place; /* equal for both halves; see call_half_index() */
	bool is_exit;
	enum call_kind kind;
};

/* @format may be null. @probe_place is null unless the event is known to be a probe. */
struct call_half call_half_of(const char *name, const struct trace_format *format,
			      const char *probe_place, bool on_return);

/*
 * Numbers the calls of a run: returns the @index that the first half with the place of @half was
 * given. @places is an object that starts empty. Frees the place of @half.
 */
size_t call_half_index(json_t *places, struct call_half half, size_t index);

/* Whether a custom pair's "from" or "to", @typed, means the event with @name and @format. */
bool call_event_is_named(const char *typed, const char *name, const struct trace_format *format);
