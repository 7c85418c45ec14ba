/*
 * Where a return probe is safe. The kernel replaces the function's return address with an address
 * of its own. So the function must have a return address, and the program must not read it, as Go
 * does when it grows a stack and C++ does when it throws.
 */
#pragma once

#include "lib/probe/site.h"

/* Like probe_add_functions(), but keeps only the sites where a return probe is safe. */
struct error *probe_add_returns(struct probe_sites *sites, const char *place);

/* The addresses that hold Go code. The range is empty in a file that has none. */
struct go_code {
	u64 start, end;
};

struct go_code probe_go_code(const struct probe_sites *sites);

static inline bool probe_is_go(struct go_code go, const struct probe_site *site)
{
	return site->address >= go.start && site->address < go.end;
}

/* Whether C++ exceptions or Rust panics may pass through the file's functions. */
bool probe_may_unwind(const struct probe_sites *sites);

/* Whether the function finds its caller's library by its return address, as dlsym() does. */
bool probe_reads_caller(const struct probe_site *site);
