/*
 * A setting is one thing that an attr can ask for: a bit, a constant, or a field that is not zero.
 * The settings are made from the tables of lib/abi, so the survey picks up a new row there
 * automatically.
 */
#pragma once

#include "lib/abi/fields.h"

struct setting {
	const char *name; /* the constant's, or else the field's */
	const struct attr_field *field;
	u64 value;
	bool is_paired; /* it is also tried with every other setting that is paired */
};

struct settings {
	struct setting *items;
	size_t count;
};

/* The caller frees ->items. */
struct settings settings_list(void);

/*
 * Adds @first and @second, which may be the same setting, to @attr. Returns false if an attr of
 * this type cannot have both.
 */
bool settings_apply(const struct setting *first, const struct setting *second, struct attr *attr);
