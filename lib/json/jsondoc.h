/*
 * JSON as people save it. Encodings are forgiven: a byte-order mark, UTF-16,
 * CRLF. So are C's comments, trailing commas and a #! line. Any other fault
 * (ERROR_REQUEST) is given with its line, its column and, if common, its cause.
 */
#pragma once

#include <jansson.h>

#include "lib/base/error.h"

#define JSONDOC_MAX_SIZE (4 << 20)
#define JSONDOC_MAX_DEPTH 64
#define JSONDOC_MAX_VALUES 500000

/* Sets *@values to an array of the values that @bytes hold one after another; maybe none. */
struct error *jsondoc_parse(struct bytes bytes, json_t **values);

/* Like jsondoc_parse(), for the file at @path, or for stdin if @path is null. */
struct error *jsondoc_read(const char *path, json_t **values);
