/*
 * What the kernel's return probe could harm. It replaces the function's return address with an
 * address of its own. So the program must not read the return address, as Go does when it grows a
 * stack and C++ does when it throws, and must keep to one stack.
 */
#pragma once

#include "lib/base/number.h"
#include "lib/probe/site.h"

/* The addresses that hold Go code. The range is empty in a file that has none. */
struct go_code {
	u64 start, end;
};

struct go_code probe_go_code(const struct probe_sites *sites);

static inline bool probe_is_go(struct go_code go, const struct probe_site *site)
{
	return site->address >= go.start && site->address < go.end;
}

/* Whether @binary is a shared library, and so may run in any program. */
bool probe_file_is_library(const struct binary *binary);

/* Whose calls a probe sees. */
struct probe_audience {
	const char *program;	     /* that the command runs, or null */
	const struct numbers *tasks; /* the running tasks */
	bool is_everyone;	     /* a CPU-wide probe */
};

/*
 * Each of these says how a return probe could do harm, in words that follow "a return probe", or
 * returns null. The caller frees the text. The first is quick; the second reads every file of the
 * @audience.
 */
char *return_harm_to_function(struct go_code go, const struct probe_site *site);
char *return_harm_to_programs(const struct probe_sites *sites,
			      const struct probe_audience *audience);

/* Whether a return probe on @site kills the program, whatever the program does. */
bool return_is_fatal(struct go_code go, const struct probe_site *site);
