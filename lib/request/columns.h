/* The lists of --fields and --by: each entry is a field's path, perhaps after "KEY=". */
#pragma once

#include "lib/base/error.h"

#define COLUMNS_MAX 256

struct column {
	char *key; /* what the output calls it */
	char *path;
	char *hex_key;
};

struct columns {
	struct column *items;
	size_t count;
};

/* Free @columns even after an error. */
struct error *columns_parse(struct columns *columns, const struct strings *entries);
void columns_free(struct columns *columns);

#define AUTO_COLUMNS AUTO(columns_free)

/* Refuses a column that has @key, which the output needs for a column of its own. */
struct error *columns_spare(const struct columns *columns, const char *key);
