/* What a run, and explain, need to know in order to take a check's file as a request. */
#pragma once

#include <jansson.h>

#include "lib/base/error.h"

/* Whether @document must not run on a machine that anyone uses, as it may hang or change it. */
bool check_file_needs_guest(const json_t *document);

/* If the relative command of @request is a program beside the file @path, names it in full. */
void check_file_find_command(json_t *request, const char *path);

/*
 * If @values, which come from the file @path or from stdin for null, are one check, takes the
 * check's own keys out, which leaves its request. @will_run is false for explain.
 */
struct error *check_file_to_request(const json_t *values, const char *path, bool will_run,
				    struct warnings *warnings);
