/*
 * The fields of perf_event_attr. This one table drives parsing, printing,
 * suggestions, union conflicts, the search for a refusal's culprit, the schema
 * and the reference. Rows whose bits overlap are the members of a union.
 */
#pragma once

#include "lib/abi/names.h"
#include "lib/abi/perf.h"

enum attr_kind {
	ATTR_BIT,
	ATTR_UINT,
	ATTR_HEX,      /* an integer that reads best in hex */
	ATTR_CONSTANT, /* one of ->names */
	ATTR_MASK,     /* any of ->names */
	ATTR_REGS,     /* any of the architecture's registers */
	ATTR_TYPE,     /* a constant, or a PMU */
	ATTR_CONFIG,   /* an integer, or the name of an event */
	ATTR_STRING,   /* a pointer to text */
};

/* The condition under which a field is the member of its union that is in use, and is printed. */
enum attr_view {
	VIEW_ALWAYS,
	VIEW_NEVER,   /* another name for bits that other rows print */
	VIEW_IMPLIED, /* when ->implies is set */
	VIEW_PERIOD,
	VIEW_WAKEUP_EVENTS,
	VIEW_BREAKPOINT,
	VIEW_NOT_BREAKPOINT,
};

struct attr_field {
	const char *name;
	u16 bit, width; /* the position, counted from the attr's first bit */
	enum attr_kind kind;
	const char *doc;
	const struct names *names;
	u64 implies; /* the flag that giving this key sets */
	enum attr_view view;
	const char *since; /* the first kernel that has it, if after 4.4 */
};

extern const struct attr_field attr_fields[];
extern const size_t attr_field_count;

const struct attr_field *attr_field_find(const char *name);

u64 attr_field_get(const struct attr_field *field, const struct attr *attr);
void attr_field_set(const struct attr_field *field, struct attr *attr, u64 value);

/* Whether @field is the union member that @attr uses. Each bit is in exactly one such field. */
bool attr_field_in_view(const struct attr_field *field, const struct attr *attr);

/* Whether @field lies within attr.size, so that the kernel reads it. */
bool attr_field_in_size(const struct attr_field *field, const struct attr *attr);
