/* What selector.c, which reads fields, shares with selector_check.c, which judges their names. */
#pragma once

#include "lib/record/sample_fields.h"
#include "lib/select/selector.h"

/* Where a name leads, for the records of one event. */
enum selector_place {
	PLACE_UNKNOWN_YET,
	PLACE_NUMBER, /* a sample field that is one */
	PLACE_SAMPLE, /* any other */
	PLACE_PAYLOAD,
	PLACE_NAME, /* the readable form of a payload field */
	PLACE_ENTRY,
	PLACE_BODY, /* a member of "record", if the record's type has one of that name */
	PLACE_TYPE,
	PLACE_MISC,
	PLACE_EVENT,
	PLACE_WALL,
	PLACE_CGROUP_PATH,
};

struct binding {
	enum selector_place place;
	const struct sample_field *sample;
	const struct trace_field *payload;
	size_t used; /* how many keys of the path lead there; the rest go into the value */
};

struct selector {
	char *path;
	struct strings keys;	  /* the path, cut at its dots */
	struct selector *inner;	  /* for what follows "entry." */
	struct binding *bindings; /* by source */
	size_t binding_count;
	s64 wall_offset; /* from the records' clock to the wall clock */
	bool has_wall;

	struct value result;
	struct values values;
	char text[64];
	time_t text_second; /* the second that ->text has the date and time of */
};

/* The fields that lines of @source show, with all that options may add. */
u64 selector_fields_of(const struct source *source);

/* Looks the selector's name up for @source. */
struct binding selector_bind(const struct selector *selector, const struct source *source);
