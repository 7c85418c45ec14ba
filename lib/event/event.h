/* An event of a request, with every name resolved, and nothing of perf2json's added yet. */
#pragma once

#include "lib/abi/perf.h"
#include "lib/event/target.h"
#include "lib/trace/format.h"

#define EVENTS_MAX 16384
#define EVENT_FDS_MAX (1 << 20) /* for all the events of a run together */

/* All but the first are perf2json's own dummy events; see own_events.h. */
enum event_role {
	ROLE_REQUESTED,
	ROLE_MAPPINGS,
	ROLE_FORKS,
	ROLE_LIFETIME,
};

enum probe_kind {
	PROBE_NONE,
	PROBE_USER,
	PROBE_KERNEL
};

struct event {
	char *name;  /* its label in the output */
	char *where; /* its JSON Pointer in the request; null if it came from -e */
	enum event_role role;

	struct attr attr;
	struct attr written; /* a mask: the bits that keys of "attr" gave, even as zero */

	char *tracepoint;	     /* "system:event", if it is one and the name is known */
	struct trace_format *format; /* likewise */
	enum probe_kind probe;
	char *probe_text; /* what config1 must point to */
	char *variable;	  /* of mem:SYMBOL; see variable.h */
	u64 variable_offset;

	char *filter, *group;
	struct target *target; /* not owned */
	bool stays_disabled;   /* "enable": false */
	size_t glob;	       /* shared by the matches of one glob; 0 for a named event */
	struct event *fallback;
};

struct events {
	struct event **items;
	size_t count;
};

/* An event with a zeroed attr of the full size. */
struct event *event_new(void);
void event_free(struct event *event);

/* Adds a new event, which @list owns. */
struct event *events_add(struct events *list);
void events_free(struct events *list);

#define AUTO_EVENTS AUTO(events_free)

/* Says in @err which event it is about, and where the request has it. */
struct error *event_blame(const struct event *event, struct error *err);

/* Puts the fallback in the place of *@event, with a warning that gives @reason. */
void event_fall_back(struct event **event, const struct error *reason, struct warnings *warnings);

/* Whether it is one of the tracepoints that every system call hits. */
bool event_is_syscall(const struct event *event);
