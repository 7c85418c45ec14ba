/* The names that --names prints for one field, each with the value that it stands for. */
#pragma once

#include "lib/trace/expr.h"

struct constant {
	char *name;
	u64 value; /* as the output shows the field, so widened with its sign */
};

struct constants {
	struct constant *items;
	size_t count;
	bool are_bits; /* several may be joined with | */
};

/* Each adds to @list. Where a name is already there, its first value stays. */
void constants_add(struct constants *list, const char *name, u64 value);
void constants_add_string_arg(struct constants *list, const struct expr *arg,
			      const struct trace_field *field);
void constants_add_errnos(struct constants *list);
void constants_add_open_flags(struct constants *list, const struct arch *arch);
void constants_add_indexed(struct constants *list, const struct strings *names);

/* Null if there is no such name. */
const struct constant *constants_find(const struct constants *list, const char *name);

void constants_free(struct constants *list);

#define AUTO_CONSTANTS AUTO(constants_free)
