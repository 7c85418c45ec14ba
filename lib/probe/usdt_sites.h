/* The sites of USDT probes, from the notes that <sys/sdt.h> leaves in a file. */
#pragma once

#include "lib/probe/site.h"

/*
 * Adds the sites of @pattern, which is PROVIDER:NAME or a glob, to the open @sites. One name may
 * have several sites. If nothing matches, the error is ERROR_REQUEST with code ENOENT.
 */
struct error *probe_add_usdt(struct probe_sites *sites, const char *pattern);

/* probe_sites_open(), then probe_add_usdt(). */
struct error *probe_find_usdt(const char *file, const char *pattern, struct probe_sites *sites);
