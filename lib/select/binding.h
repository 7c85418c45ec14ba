/*
 * The inside of a selector. A binding says where the selector's field lies in the records of one
 * source. Code that compiles a fast path for a field, or checks its name, reads the binding.
 */
#pragma once

#include <time.h>

#include "lib/base/suggest.h"
#include "lib/record/sample_fields.h"
#include "lib/select/selector.h"

/* Where a name leads, for the records of one event. */
enum selector_place {
	PLACE_UNKNOWN_YET,
	PLACE_NUMBER, /* a sample field that is one integer */
	PLACE_SAMPLE, /* any other sample field */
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
	size_t used;  /* how many keys of the path lead to ->place; the rest index the value */
	bool is_word; /* the field is one number, at ->offset in every payload */
	u32 offset;
};

struct selector {
	char *path;
	struct strings keys;	  /* the path, cut at its dots */
	struct selector *inner;	  /* for what follows "entry." */
	struct binding *bindings; /* by source index + 1; slot 0 is for records without a source */
	size_t binding_count;
	s64 wall_offset; /* from the records' clock to the wall clock */
	bool has_wall;

	struct value result;
	struct values values;
	char text[64];
	time_t text_second; /* for "wall": the second whose date and time ->text holds */
};

/* The PERF_SAMPLE_* and SAMPLE_* bits that a line of @source can show, under any options. */
u64 selector_fields_of(const struct source *source);

/* Whether some type of record has the member @name. Offers each member's name to @nearest. */
bool selector_any_body_has(const char *name, struct suggestion *nearest);

/* Looks the selector's name up for @source. */
struct binding selector_bind(const struct selector *selector, const struct source *source);
