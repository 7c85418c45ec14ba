/*
 * The globs of the operator ~, which have *, ?, [...] and \ as in a shell. All but * match one
 * byte. Call the other functions only for a glob for which filter_glob_unsupported() returns null.
 */
#pragma once

#include "lib/base/mem.h"

/* Null, or a description of a part of @glob that the kernel has no way to match. */
const char *filter_glob_unsupported(const char *glob);

/* The fewest bytes that a text needs to match. */
size_t filter_glob_shortest_match(const char *glob);

/* Ends @glob after the part that matches the first @size bytes, if that part has no *. */
void filter_glob_cut(char *glob, size_t size);

/* @glob in a form that every kernel matches as a shell would. The caller frees it. */
char *filter_glob_for_kernel(const char *glob);
