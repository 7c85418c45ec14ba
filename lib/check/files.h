/* The files that a command line names, and the checks in each. */
#pragma once

#include <jansson.h>

#include "lib/base/error.h"

struct check_file {
	char *path;
	json_t *checks;	   /* an array that is not empty, or null */
	struct error *err; /* why ->checks is null */
};

struct check_files {
	struct check_file *items;
	size_t count;
};

/* Reads the files in @operands, and those below its directories. A bad file sets its own ->err. */
struct error *check_files_read(struct check_files *files, const struct strings *operands,
			       struct warnings *warnings);
void check_files_free(struct check_files *files);
