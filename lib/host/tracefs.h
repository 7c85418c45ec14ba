/*
 * Tracepoint ids and format files. tracefs is opened only when it is first needed.
 *
 * Names are "system:event" and cannot reach outside the root. A tracefs that is missing or
 * unreadable is ERROR_SYSTEM; a name that it lacks is ERROR_REQUEST with code ENOENT.
 */
#pragma once

#include "lib/host/tracefs_root.h"

struct tracefs;

/* @root is a saved copy (a directory that holds events/), or null for the running kernel's. */
struct tracefs *tracefs_new(const char *root);
void tracefs_free(struct tracefs *fs);

static inline void tracefs_release(struct tracefs **fs)
{
	tracefs_free(*fs);
}

#define AUTO_TRACEFS AUTO(tracefs_release)

/* Sets *@where to the place where tracefs was found, in words for a message. */
struct error *tracefs_locate(struct tracefs *fs, const char **where);

static inline bool tracefs_is_glob(const char *pattern)
{
	return __builtin_strpbrk(pattern, "*?[");
}

/* Adds the names, if any, that match "SYSTEM:EVENT", both shell globs, in sorted order. */
struct error *tracefs_match(struct tracefs *fs, const char *pattern, struct strings *names);

/* The error for a name or glob that matches nothing, with the nearest name as its hint. */
struct error *tracefs_unknown(struct tracefs *fs, const char *name);

struct error *tracefs_id(struct tracefs *fs, const char *name, u64 *id);

/* Sets *@name to the tracepoint that has @id, or to null. The string belongs to @fs. */
struct error *tracefs_name(struct tracefs *fs, u64 id, const char **name);

/* The text of @file, such as "dynamic_events", in the root of tracefs. The caller frees it. */
struct error *tracefs_read(struct tracefs *fs, const char *file, char **text);

/* The text of the format file. The caller frees it. */
struct error *tracefs_format(struct tracefs *fs, const char *name, char **text);

/* As tracefs_format(), but a name that tracefs lacks is no error, and sets *@text to null. */
struct error *tracefs_format_if_any(struct tracefs *fs, const char *name, char **text);
