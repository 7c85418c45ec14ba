/* An entry is one element of a request's list of events, in whichever form it was written. */
#pragma once

#include "lib/event/target.h"
#include "lib/json/keys.h"

/* The strings and JSON values are borrowed from the request. */
struct entry {
	const json_t *object; /* null for a name or a bare attr */
	const char *name, *label, *filter, *group;
	const char *group_modifiers; /* what follows the braces of its group in -e */
	const json_t *attr, *args, *fallback;
	bool stays_disabled;
	struct target own_target; /* from its own pid, tid, cgroup and cpu */

	bool top_level;	       /* the object is the whole request, and has the run's keys too */
	struct target *target; /* where its events are opened */
	u64 excluded;	       /* a fallback inherits these ATTR_EXCLUDE_* bits */
};

/* The keys of an event object. */
extern const struct key event_keys[];

/* Fills in @entry from @json, which is a name, a bare attr or an event object. */
struct error *entry_read(struct entry *entry, const json_t *json);
void entry_free(struct entry *entry);

/* Whether @json has "event" or "attr". Any other object is a bare attr. */
bool entry_is_object(const json_t *json);

/*
 * The error for a @key that is unknown or in the wrong object. @event_keys_fit and @run_keys_fit
 * say which tables of keys are valid in that object, and so may be suggested.
 */
struct error *entry_misplaced_key(const char *key, bool event_keys_fit, bool run_keys_fit);
