/* Where in a file a probe goes. */
#pragma once

#include "lib/base/error.h"

struct probe_site {
	char *name;	 /* a function, or "PROVIDER:NAME" */
	u64 offset;	 /* in the file */
	u64 semaphore;	 /* the file offset of a USDT probe's counter, or 0 */
	char *arguments; /* of a USDT probe, as its note has them */
};

struct probe_sites {
	char *path; /* absolute */
	struct probe_site *items;
	size_t count;
};

/*
 * In each, @file is a path, a program on PATH, or a library such as libc.so.6.
 * A name or glob that matches nothing is ERROR_REQUEST with code ENOENT.
 */

/* @place is SYMBOL, SYMBOL+OFFSET, a file offset, or a glob over function names. */
struct error *probe_find_functions(const char *file, const char *place, struct probe_sites *sites);

/* The same, but only where a return probe is safe: with a return address on top of the stack. */
struct error *probe_find_returns(const char *file, const char *place, struct probe_sites *sites);

/* @pattern is PROVIDER:NAME or a glob over that. One name may have several sites. */
struct error *probe_find_usdt(const char *file, const char *pattern, struct probe_sites *sites);

void probe_sites_free(struct probe_sites *sites);
