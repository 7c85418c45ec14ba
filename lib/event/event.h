/* An event of a request, with every name resolved, and nothing of perf2json's added yet. */
#pragma once

#include "lib/abi/perf.h"
#include "lib/event/call_graph.h"
#include "lib/event/target.h"
#include "lib/record/source.h"
#include "lib/trace/format.h"

#define EVENTS_MAX 16384
#define EVENT_FDS_MAX (1 << 20) /* for all the events of a run together */

/* Every role but ROLE_REQUESTED is a dummy event of perf2json's own; see lib/plan/own_events.h. */
enum event_role {
	ROLE_REQUESTED,
	ROLE_MAPPINGS,
	ROLE_FORKS,
	ROLE_LIFETIME,
	ROLE_SWITCHES,
	ROLE_EXECS,
	ROLE_THREADS,
	ROLE_ADDRESSES,
};

enum probe_kind {
	PROBE_NONE,
	PROBE_USER,
	PROBE_KERNEL
};

/* One of the PMUs that an event opens on; see event_pmu.h. */
struct event_pmu {
	char *name;
	struct attr attr;    /* the type and configs for event_pmu_apply() */
	struct numbers cpus; /* where it may be opened; none means anywhere */
	bool shared;	     /* ->cpus is a cpumask: the PMU is outside the cores */
};

/* What the terms and modifiers of a name have asked for, where the attr cannot show it. */
struct asked {
	char *modifiers;
	struct call_graph call_graph;
	bool rate;    /* a period or frequency, which then wins over -c and -F */
	bool one_pmu; /* the config is valid for one kind of core only */
};

/* What the options need of an attr, beyond what the user wrote. These fields are not printed. */
struct attr_additions {
	u64 flags, sample_type, sample_regs_user;
	u32 sample_stack_user;
};

struct event {
	char *name;  /* its label in the output */
	char *where; /* its JSON Pointer in the request; null if it came from -e */
	char *title; /* for event_title(); null if the name is unique */
	enum event_role role;

	struct attr attr;
	struct attr written; /* a mask: the bits that keys of "attr" gave, even as zero */
	struct attr_additions added;
	struct asked asked;
	bool named; /* given by name, not as a bare attr, so has defaults */
	bool inherits_by_default;
	bool is_default; /* `record` chose it, as there was no -e; so it falls back in silence */

	struct event_pmu *pmus; /* none if ->attr opens unchanged on any CPU */
	size_t pmu_count;
	bool has_aux; /* its PMU has an AUX area, and the run is to map it */
	char *unit;   /* from sysfs, or null */
	double scale; /* from sysfs, or 0 */

	char *tracepoint;	     /* "system:event", if it is one and the name is known */
	struct trace_format *format; /* of that tracepoint, or null */
	enum probe_kind probe;
	char *probe_text;   /* what config1 must point to */
	struct probe *spec; /* of a named probe, unless the run is exact; see probe.h */
	char *variable;	    /* of mem:SYMBOL; see variable.h */
	u64 variable_offset;

	char *filter, *group;
	bool filter_is_exact; /* under --exact or in a script: only names and $PID are rewritten */
	struct half_filter half; /* under --pair; ->filter is then only what the kernel tests */
	struct target *target;	 /* not owned */
	bool serves_others;	 /* CPU-wide, but only for records about other events' targets */
	bool stays_disabled;	 /* "enable": false */
	size_t glob;		 /* shared by the matches of one glob; 0 for a named event */
	struct event *fallback;
};

struct events {
	struct event **items;
	size_t count;
};

/* An event with a zeroed attr of the full size. */
struct event *event_new(void);
void event_free(struct event *event);

void event_forget_pmus(struct event *event);

/* For a message: its name, and its place in the request if another has that name too. */
const char *event_title(const struct event *event);

/* Adds a new event, which @list owns. */
struct event *events_add(struct events *list);
void events_free(struct events *list);

/* Gives a title to each event that shares its name. */
void events_set_titles(const struct events *list);

#define AUTO_EVENTS AUTO(events_free)

/* Says in @err which event it is about, and where the request has it. */
struct error *event_blame(const struct event *event, struct error *err);

/* Warns that the fallback of @event is used, because of the error @reason. */
void event_warn_of_fallback(const struct event *event, const struct error *reason,
			    struct warnings *warnings);

/* Replaces *@event with its fallback, and warns as event_warn_of_fallback() does. */
void event_fall_back(struct event **event, const struct error *reason, struct warnings *warnings);

/* Whether @event is a tracepoint of the syscalls or raw_syscalls system. */
bool event_is_syscall(const struct event *event);
