/* Which events begin and end which pairs. */
#pragma once

#include "lib/select/selector.h"
#include "options.h"

/* A part that an event's samples play in one kind of pair. */
struct pair_role {
	size_t kind; /* counts from PAIR_KIND_FIRST; an entry and its exit have the same */
	bool is_exit;
	bool nests;	  /* a second entry is a recursive call, not the end of the first */
	const char *call; /* where a kind has many calls: an entry pairs only with its own call's
			     exit */
	struct selector **by; /* the fields that are the key; with none it is the thread */
	size_t by_count;
	bool goes_by_stack; /* a uprobe, whose stack pointer tells its calls apart */
};

/* Kinds 0 and 1 are runq and offcpu; see waits.c. */
#define PAIR_KIND_FIRST 2

struct pair_rules {
	struct source_roles {
		struct pair_role *items; /* the exits first */
		size_t count;
	} * sources;
	size_t source_count;
	size_t kind_count;
};

/* Free @rules even after an error. */
struct error *pair_rules_make(struct pair_rules *rules, const struct catalog *catalog,
			      const struct options *options, struct warnings *warnings);
void pair_rules_free(struct pair_rules *rules);

/* Refuses an event whose samples lack one of the @fields. */
struct error *pair_rules_need(const struct source *source, u64 fields);

/* Whether every hit of the event is a sample. */
bool pair_rules_sees_all(const struct source *source);
